// Package boost works out how much CPU a starting pod may be lent, and when
// and how to take it back.
//
// It does no I/O and reads no clock. All that it knows of a boost is in a
// record on the pod. Amounts are millicores.
package boost

import (
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// Label is "true" on a pod from its creation until its boost is seen to have ended.
	Label = "scaling.headroom.dev/boosted"
	// Annotation holds the State of such a pod.
	Annotation = "scaling.headroom.dev/boost"

	version = 1
)

// Field is a key of a container's resources.
type Field string

// The fields that a boost raises.
const (
	Requests Field = "requests"
	Limits   Field = "limits"
)

func (f Field) in(r *corev1.ResourceRequirements) corev1.ResourceList {
	if f == Limits {
		return r.Limits
	}
	return r.Requests
}

// CPU returns the field's CPU, or 0 if it has none.
func (f Field) CPU(r *corev1.ResourceRequirements) int64 { return milli(f.in(r)[corev1.ResourceCPU]) }

// Change is one CPU value that a boost raises. 0 < From < To.
type Change struct {
	Container string `json:"container"`
	Field     Field  `json:"field"`
	From      int64  `json:"from"`
	To        int64  `json:"to"`
}

// State is the record of a boost.
type State struct {
	Version int `json:"version"`
	// Hold counts from when the pod is Ready, and Timeout from its creation.
	Hold    metav1.Duration `json:"hold"`
	Timeout metav1.Duration `json:"timeout"`
	Changes []Change        `json:"changes"`
}

// Marked reports whether a pod's boost has yet to be seen to end.
func Marked(pod metav1.Object) bool { return pod.GetLabels()[Label] != "" }

// Read returns a pod's record. One with no annotation has no Changes.
func Read(pod *corev1.Pod) (State, error) {
	var s State
	text, ok := pod.Annotations[Annotation]
	if !ok {
		return s, nil
	}
	if err := json.Unmarshal([]byte(text), &s); err != nil {
		return State{}, fmt.Errorf("annotation %s: %w", Annotation, err)
	}
	if s.Version != version {
		return State{}, fmt.Errorf("annotation %s has version %d, and this release reads version %d", Annotation, s.Version, version)
	}
	for _, c := range s.Changes {
		if c.From <= 0 || c.To <= c.From || c.Field != Requests && c.Field != Limits {
			return State{}, fmt.Errorf("annotation %s does not describe a boost", Annotation)
		}
	}
	return s, nil
}

// Encode returns the value of Annotation.
func (s State) Encode() string {
	text, _ := json.Marshal(s) // Every field can be marshalled.
	return string(text)
}

// BaseRequests returns each container's CPU request as it is without a boost,
// by name. A container with no request gives 0.
func BaseRequests(pod *corev1.Pod) map[string]int64 {
	millicores := make(map[string]int64, len(pod.Spec.Containers))
	for _, c := range Base(pod).Spec.Containers {
		millicores[c.Name] = Requests.CPU(&c.Resources)
	}
	return millicores
}

// Base returns the pod as it is without a boost. It shares memory with pod.
func Base(pod *corev1.Pod) *corev1.Pod {
	s, _ := Read(pod) // An unreadable record has no Changes.
	return with(pod, s.Undo(pod), func(c Change) int64 { return c.From })
}

// with returns the pod with a value for each Change. It shares memory with pod.
func with(pod *corev1.Pod, changes []Change, value func(Change) int64) *corev1.Pod {
	if len(changes) == 0 {
		return pod
	}
	changed := *pod
	changed.Spec.Containers = append([]corev1.Container(nil), pod.Spec.Containers...)
	for _, c := range changes {
		r := resources(&changed, c.Container)
		*r = *r.DeepCopy()
		c.Field.in(r)[corev1.ResourceCPU] = Quantity(value(c))
	}
	return &changed
}

// resources returns a container's, or empty ones if there is no such container.
func resources(pod *corev1.Pod, container string) *corev1.ResourceRequirements {
	for i := range pod.Spec.Containers {
		if c := &pod.Spec.Containers[i]; c.Name == container {
			return &c.Resources
		}
	}
	return &corev1.ResourceRequirements{}
}

// Quantity is millicores as Kubernetes writes them.
func Quantity(millicores int64) resource.Quantity {
	return *resource.NewMilliQuantity(millicores, resource.DecimalSI)
}

// most is more CPU than any cluster has. Saturating at it keeps sums in range.
const most = 1 << 40

func milli(q resource.Quantity) int64 {
	if q.CmpInt64(most/1000) > 0 {
		return most
	}
	return q.MilliValue()
}
