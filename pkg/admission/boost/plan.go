package boost

import (
	"cmp"
	"math"
	"slices"
	"sort"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// Input is everything that decides one pod's boost.
type Input struct {
	// Pod is not boosted: see Base.
	Pod *corev1.Pod
	// Apps names the Revision's own containers. No other is boosted.
	Apps []string
	// Want has its Timeout set.
	Want   annotation.Boost
	Config Config

	LimitRanges []*corev1.LimitRange
	Quotas      []*corev1.ResourceQuota
	// Starting is how many pods the Revision is known to lack, this one included.
	Starting int64
}

// Grant is the boost that a pod gets. With no Changes it gets none.
type Grant struct {
	State
	// Why says what made it less than was wanted, or is empty.
	Why string
}

// steps is how finely a boost that does not fit is cut down.
const steps = 1000

// Plan returns as much of the wanted boost as leaves the pod admissible. It
// adds no key, lowers no value and keeps the QoS class.
func Plan(in Input) Grant {
	g := Grant{State: State{Version: version, Hold: metav1.Duration{Duration: in.Want.Hold}, Timeout: metav1.Duration{Duration: in.Want.Timeout}}}
	if g.Why = in.obstacle(); g.Why != "" {
		return g
	}
	limits := newLimits(&in)
	if g.Why = limits.refuse(in.Pod); g.Why != "" {
		return g
	}
	full, why := in.changes(limits.ceiling())
	refuse := func(step int) string {
		return limits.refuse(with(in.Pod, scale(full, step), func(c Change) int64 { return c.To }))
	}
	step := steps
	if refuse(steps) != "" {
		// The search ends next to a step that it saw refused, on one that it
		// saw pass or on 0. So it is safe although rounding may break the order.
		step = sort.Search(steps, func(i int) bool { return refuse(i+1) != "" })
		why = refuse(step + 1)
	}
	g.Changes, g.Why = scale(full, step), why
	if len(g.Changes) == 0 && why == "" {
		g.Why = "no app container has a CPU request or limit that can be resized in place"
	}
	return g
}

// obstacle says why the pod cannot be boosted at all.
func (in *Input) obstacle() string {
	spec := &in.Pod.Spec
	switch {
	case in.Config.Disabled:
		return ConfigName + " turns boosts off"
	case spec.Resources != nil && len(spec.Resources.Requests)+len(spec.Resources.Limits) > 0:
		return "a pod with pod-level resources cannot be resized"
	case spec.OS != nil && spec.OS.Name == corev1.Windows, spec.NodeSelector[corev1.LabelOSStable] == string(corev1.Windows):
		return "a Windows pod cannot be resized"
	case in.Config.SkipGuaranteed && guaranteed(spec):
		return ConfigName + " skips pods of the Guaranteed class"
	}
	return ""
}

// changes returns the wanted boost under a ceiling, and the ceiling's reason if it bit.
func (in *Input) changes(ceiling int64, reason string) (changes []Change, why string) {
	for _, c := range in.Pod.Spec.Containers {
		if !slices.Contains(in.Apps, c.Name) || restartsOnResize(&c) || stillRaised(in.Pod, &c) {
			continue
		}
		for _, field := range []Field{Requests, Limits} {
			from := field.CPU(&c.Resources)
			if from <= 0 || from >= most {
				continue
			}
			wanted := int64(math.Round(float64(from)*cmp.Or(in.Want.Factor, 1))) + in.Want.AddMilli
			if wanted > ceiling {
				why = reason
			}
			changes = append(changes, Change{Container: c.Name, Field: field, From: from, To: max(from, min(wanted, ceiling))})
		}
	}
	return changes, why
}

// scale cuts each rise to step/steps of itself, and drops those that vanish.
func scale(full []Change, step int) []Change {
	changes := slices.Clone(full)
	for i := range changes {
		c := &changes[i]
		c.To = c.From + (c.To-c.From)*int64(step)/steps
	}
	// A request that was below its limit stays below it. Were they to meet, a
	// Burstable pod could become Guaranteed, and no resize may change that back.
	for i := 1; i < len(changes); i++ {
		if request, limit := &changes[i-1], changes[i]; request.Container == limit.Container && request.From < limit.From {
			request.To = min(request.To, limit.To-1)
		}
	}
	return slices.DeleteFunc(changes, func(c Change) bool { return c.To <= c.From })
}

// stillRaised reports whether a container has a value from an earlier call of
// the webhook that Base could not undo. Raising that again would compound.
func stillRaised(base *corev1.Pod, container *corev1.Container) bool {
	earlier, _ := Read(base) // An unreadable record has no Changes.
	return slices.ContainsFunc(earlier.Changes, func(c Change) bool {
		return c.Container == container.Name && c.Field.CPU(&container.Resources) == c.To
	})
}

func restartsOnResize(c *corev1.Container) bool {
	return slices.Contains(c.ResizePolicy, corev1.ContainerResizePolicy{ResourceName: corev1.ResourceCPU, RestartPolicy: corev1.RestartContainer})
}

func guaranteed(spec *corev1.PodSpec) bool {
	for _, c := range slices.Concat(spec.InitContainers, spec.Containers) {
		for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
			if limit := c.Resources.Limits[name]; limit.IsZero() || !limit.Equal(c.Resources.Requests[name]) {
				return false
			}
		}
	}
	return true
}

// Apply returns the pod with the Grant's values. It shares memory with pod.
func (g Grant) Apply(pod *corev1.Pod) *corev1.Pod {
	return with(pod, g.Changes, func(c Change) int64 { return c.To })
}

func cpu(millicores int64) string {
	q := Quantity(millicores)
	return q.String() + " CPU"
}
