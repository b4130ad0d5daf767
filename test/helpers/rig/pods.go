package rig

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ReadySince returns when a pod last turned ready, or zero if its condition is not true.
func ReadySince(pod *corev1.Pod) time.Time {
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue {
			return c.LastTransitionTime.Time
		}
	}
	return time.Time{}
}

// ReadyPodsOf names, in order, the ready pods that have a value of the label "app".
func (r *Rig) ReadyPodsOf(namespace, app string) []string {
	r.T.Helper()
	pods, err := r.Kube.CoreV1().Pods(namespace).List(r.Ctx, metav1.ListOptions{LabelSelector: "app=" + app})
	r.Must(err)
	var names []string
	for _, pod := range pods.Items {
		if pod.DeletionTimestamp == nil && !ReadySince(&pod).IsZero() {
			names = append(names, pod.Name)
		}
	}
	return names
}
