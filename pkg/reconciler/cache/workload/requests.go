package workload

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/resource"
)

// Requests is what a pod holds, as the scheduler counts it. The spec may be a template's.
func Requests(spec *corev1.PodSpec) corev1.ResourceList {
	pod := corev1.Pod{Spec: *spec}
	pod.Spec.InitContainers, pod.Spec.Containers = defaulted(spec.InitContainers), defaulted(spec.Containers)
	return resource.PodRequests(&pod, resource.PodResourcesOptions{})
}

// defaulted lets a limit stand for a missing request, as the API server does when it
// makes a pod. GPUs are usually given that way.
func defaulted(containers []corev1.Container) []corev1.Container {
	out := make([]corev1.Container, len(containers))
	for i, c := range containers {
		requests := corev1.ResourceList{}
		maps.Copy(requests, c.Resources.Limits)
		maps.Copy(requests, c.Resources.Requests)
		c.Resources.Requests = requests
		out[i] = c
	}
	return out
}
