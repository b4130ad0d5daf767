package boost

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-autoscaler/headroom/pkg/source/podstate"
)

// Cause is what ends a boost.
type Cause string

// The causes, as the end of the sentence "The boost ends because ...".
const (
	Started       Cause = "the pod has started"
	TimedOut      Cause = "it has reached its timeout"
	FitsNoNode    Cause = "the pod fits no node"
	SiblingWaits  Cause = "another pod of the Revision waits for CPU"
	QuotaRanShort Cause = "a pod of this namespace waits for CPU quota"
)

// siblingPatience is how long an unschedulable pod has to find a node by
// losing its own boost, before its siblings lose theirs.
const siblingPatience = 5 * time.Second

// Due returns when the boost ends, as things stand, and why. The zero time is
// now. siblings are the Revision's pods.
func (s State) Due(pod *corev1.Pod, siblings []*corev1.Pod) (time.Time, Cause) {
	if unschedulable(pod) != nil {
		return time.Time{}, FitsNoNode
	}
	due, cause := pod.CreationTimestamp.Add(s.Timeout.Duration), TimedOut
	consider := func(at time.Time, c Cause) {
		if at.Before(due) {
			due, cause = at, c
		}
	}
	if ready := podstate.Condition(pod, corev1.PodReady, corev1.ConditionTrue); ready != nil {
		// The node's clock stamps the condition. Without a hold, it is not needed.
		if s.Hold.Duration == 0 {
			return time.Time{}, Started
		}
		consider(ready.LastTransitionTime.Add(s.Hold.Duration), Started)
	}
	for _, sibling := range siblings {
		if WaitsForCPU(sibling) {
			consider(unschedulable(sibling).LastTransitionTime.Add(siblingPatience), SiblingWaits)
		}
	}
	return due, cause
}

// WaitsForCPU reports whether some node turns a pod away for want of CPU.
func WaitsForCPU(pod *corev1.Pod) bool {
	c := unschedulable(pod)
	return c != nil && pod.DeletionTimestamp == nil && strings.Contains(c.Message, "Insufficient cpu")
}

func unschedulable(pod *corev1.Pod) *corev1.PodCondition {
	c := podstate.Condition(pod, corev1.PodScheduled, corev1.ConditionFalse)
	if c == nil || c.Reason != corev1.PodReasonUnschedulable || pod.Spec.NodeName != "" {
		return nil
	}
	return c
}

// Undo returns the Changes that are still in the pod's spec and can be taken
// back. A value that something else has changed since is left, and so is its
// partner if lowering that alone would make request and limit meet, part or cross.
func (s State) Undo(pod *corev1.Pod) []Change {
	ours := slices.DeleteFunc(slices.Clone(s.Changes), func(c Change) bool { return c.Field.CPU(resources(pod, c.Container)) != c.To })
	undone := with(pod, ours, func(c Change) int64 { return c.From })
	return slices.DeleteFunc(ours, func(c Change) bool { return order(pod, c.Container) != order(undone, c.Container) })
}

func order(pod *corev1.Pod, container string) int {
	r := resources(pod, container)
	return cmp.Compare(Requests.CPU(r), Limits.CPU(r))
}

// Left returns the Changes whose value in the pod's spec is not the original.
func (s State) Left(pod *corev1.Pod) []Change {
	return slices.DeleteFunc(slices.Clone(s.Changes), func(c Change) bool { return c.Field.CPU(resources(pod, c.Container)) == c.From })
}

// Confirmed reports whether the containers' statuses have come down for every
// value that the spec has back at its original. A pod with no node has no
// container to wait for.
func (s State) Confirmed(pod *corev1.Pod) bool {
	if pod.Spec.NodeName == "" {
		return true
	}
	for _, c := range s.Changes {
		if c.Field.CPU(resources(pod, c.Container)) != c.From {
			continue
		}
		i := slices.IndexFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.Name == c.Container })
		if i < 0 || pod.Status.ContainerStatuses[i].Resources == nil {
			return false
		}
		// A status is read back from the runtime, which rounds. So it need only
		// be nearer the original than the boost, or at the kernel's least quota.
		if c.Field.CPU(pod.Status.ContainerStatuses[i].Resources) > max(c.From+(c.To-c.From)/2, leastQuota) {
			return false
		}
	}
	return true
}

const leastQuota = 10

// Stalled returns the kubelet's reason for not carrying out a resize, or "".
func Stalled(pod *corev1.Pod) string {
	if c := podstate.Condition(pod, corev1.PodResizePending, corev1.ConditionTrue); c != nil {
		return c.Reason + ": " + c.Message
	}
	if c := podstate.Condition(pod, corev1.PodResizeInProgress, corev1.ConditionTrue); c != nil && c.Reason == corev1.PodReasonError {
		return c.Reason + ": " + c.Message
	}
	return ""
}
