package budgets

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	"github.com/headroom-autoscaler/headroom/pkg/internal/override"
)

// podRequest is how much of a resource a pod holds, as the scheduler counts it:
// its containers and sidecars together, or an init container with the sidecars
// before it if that is more, plus the overhead.
func podRequest(spec *corev1.PodSpec, name corev1.ResourceName) resource.Quantity {
	if name == corev1.ResourcePods {
		return *resource.NewQuantity(1, resource.DecimalSI)
	}
	var sum, peak resource.Quantity
	for i := range spec.InitContainers {
		c := &spec.InitContainers[i]
		during := request(&c.Resources, name)
		during.Add(sum)
		if ptr.Deref(c.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways {
			sum = during.DeepCopy()
		}
		peak = larger(peak, during)
	}
	for i := range spec.Containers {
		sum.Add(request(&spec.Containers[i].Resources, name))
	}
	total := larger(sum, peak)
	total.Add(spec.Overhead[name])
	return total
}

// request falls back on the limit, as the API server does when it makes the
// pod. GPUs are usually given that way.
func request(r *corev1.ResourceRequirements, name corev1.ResourceName) resource.Quantity {
	if amount, ok := r.Requests[name]; ok {
		return amount.DeepCopy()
	}
	return r.Limits[name].DeepCopy()
}

func larger(a, b resource.Quantity) resource.Quantity {
	if b.Cmp(a) > 0 {
		return b
	}
	return a
}

// milli is an amount in thousandths. One above any limit stays above, without overflowing.
func milli(amount resource.Quantity) int64 {
	if amount.CmpInt64(override.MaxAmount) > 0 {
		return override.MaxAmount*1000 + 1
	}
	return amount.MilliValue()
}
