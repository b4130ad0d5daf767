package workload

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/headroom-autoscaler/headroom/pkg/internal/boost"
	"github.com/headroom-autoscaler/headroom/pkg/internal/load"
	"github.com/headroom-autoscaler/headroom/pkg/internal/podstate"
)

// sampleLife is how long a sample counts, and how long a pod may lack one. It
// is three rounds at metrics-server's default resolution.
const sampleLife = 3 * time.Minute

// App says which part of a pod's CPU use is the Revision's load.
type App struct {
	// Containers are the Revision's own, without queue-proxy or a mesh's sidecar.
	Containers []string
	// WarmUp is how long after Ready a pod still counts as starting.
	WarmUp time.Duration
}

// sample is one pod's CPU use, in percent of its request.
type sample struct {
	used           float64
	readyAt, began time.Time
}

// Usage sums the CPU use of the ready pods that have a sample to trust: one
// that began after they had finished starting.
func (a App) Usage(now time.Time, pods []*corev1.Pod, metrics []metricsv1beta1.PodMetrics) load.Usage {
	byPod := make(map[string]*metricsv1beta1.PodMetrics, len(metrics))
	for i := range metrics {
		byPod[metrics[i].Name] = &metrics[i]
	}
	var samples []sample
	var overdue bool
	for _, pod := range pods {
		if !podstate.Ready(pod) {
			continue
		}
		requested, ok := a.requested(pod)
		if !ok {
			return load.Usage{Fault: load.NoCPURequest}
		}
		readyAt := podstate.ReadySince(pod)
		settledAt := readyAt.Add(a.WarmUp)
		m := byPod[pod.Name]
		used, ok := a.used(m)
		if ok && now.Sub(m.Timestamp.Time) <= sampleLife && !m.Timestamp.Add(-m.Window.Duration).Before(settledAt) {
			samples = append(samples, sample{load.FullCPU * used / requested, readyAt, m.Timestamp.Add(-m.Window.Duration)})
		} else if now.Sub(settledAt) > sampleLife {
			overdue = true
		}
	}
	if len(samples) == 0 && overdue {
		return load.Usage{Fault: load.NoPodMetrics}
	}
	return sum(now, samples)
}

// sum leaves out a pod that joined after another's sample began: that sample
// includes work that has since moved to the newcomer, which would count twice.
func sum(now time.Time, samples []sample) (u load.Usage) {
	if len(samples) == 0 {
		return u
	}
	oldest := slices.MinFunc(samples, func(a, b sample) int { return a.began.Compare(b.began) }).began
	for _, s := range samples {
		if !s.readyAt.After(oldest) {
			u.Used += s.used
			u.Measured++
		}
	}
	u.Age = max(0, now.Sub(oldest))
	return u
}

// requested returns the cores that the app's containers request without a boost, if each does.
func (a App) requested(pod *corev1.Pod) (cores float64, ok bool) {
	millicores := boost.BaseRequests(pod)
	for _, name := range a.Containers {
		if millicores[name] <= 0 {
			return 0, false
		}
		cores += float64(millicores[name]) / 1000
	}
	return cores, cores > 0
}

// used returns the cores that the app's containers use, if m has each.
func (a App) used(m *metricsv1beta1.PodMetrics) (cores float64, ok bool) {
	if m == nil {
		return 0, false
	}
	found := 0
	for _, c := range m.Containers {
		if usage, has := c.Usage[corev1.ResourceCPU]; has && usage.Sign() >= 0 && slices.Contains(a.Containers, c.Name) {
			cores += usage.AsApproximateFloat64()
			found++
		}
	}
	return cores, found == len(a.Containers)
}
