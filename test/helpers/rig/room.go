package rig

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
)

// Room gives the test a kind of GPU of its own, of which the cluster has n. It returns the change that makes a pod take one.
func (r *Rig) Room(n int) func(*servingv1.Service) {
	r.T.Helper()
	name := corev1.ResourceName(r.Namespace + ".test.headroom.dev/gpu")
	r.Advertise(name, n)
	return func(s *servingv1.Service) {
		s.Spec.Template.Spec.GetContainer().Resources.Limits = corev1.ResourceList{name: resource.MustParse("1")}
	}
}

// WatchPeakPods returns the most pods that have had a node at once in the namespace, terminating ones included.
func (r *Rig) WatchPeakPods() (stop func() int) {
	w, err := r.Kube.CoreV1().Pods(r.Namespace).Watch(r.Ctx, metav1.ListOptions{ResourceVersion: "0"})
	r.Must(err)
	r.T.Cleanup(w.Stop)
	result := make(chan int, 1)
	go func() {
		pods, peak := map[string]bool{}, 0
		for event := range w.ResultChan() {
			pod, ok := event.Object.(*corev1.Pod)
			if !ok || pod.Spec.NodeName == "" {
				continue
			}
			if pods[pod.Name] = true; event.Type == watch.Deleted || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
				delete(pods, pod.Name)
			}
			peak = max(peak, len(pods))
		}
		result <- peak
	}()
	return func() int { w.Stop(); return <-result }
}
