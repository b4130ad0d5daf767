// Package podstate reads where a pod is in its life.
package podstate

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

// Finished reports whether a pod has stopped for good, and holds no resources.
func Finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
}

// Ready reports whether a pod takes new requests. One that is terminating or
// has finished takes none, though its condition may still say so.
func Ready(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && !Finished(pod) && Condition(pod, corev1.PodReady, corev1.ConditionTrue) != nil
}

// ReadySince returns when a pod last turned ready, or zero if its condition is not true.
func ReadySince(pod *corev1.Pod) time.Time {
	if c := Condition(pod, corev1.PodReady, corev1.ConditionTrue); c != nil {
		return c.LastTransitionTime.Time
	}
	return time.Time{}
}

// Condition returns a pod's condition of a kind if it has this status, and otherwise nil.
func Condition(pod *corev1.Pod, kind corev1.PodConditionType, status corev1.ConditionStatus) *corev1.PodCondition {
	for i := range pod.Status.Conditions {
		if c := &pod.Status.Conditions[i]; c.Type == kind && c.Status == status {
			return c
		}
	}
	return nil
}

// LacksRoom reports whether the reason for a Revision's failure is a lack of room for its pods, which can pass.
func LacksRoom(reason string) bool {
	return reason == corev1.PodReasonUnschedulable || reason == corev1.PodReasonSchedulingGated || reason == "FailedCreate"
}

// AwaitsPods reports whether a condition says that its Deployment has yet to
// have all of its pods ready. Only until then does the progress deadline run.
func AwaitsPods(c *appsv1.DeploymentCondition) bool {
	return c.Type == appsv1.DeploymentProgressing && c.Reason != "NewReplicaSetAvailable"
}
