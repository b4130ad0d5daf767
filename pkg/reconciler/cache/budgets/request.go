package budgets

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/workload"
	"github.com/headroom-autoscaler/headroom/pkg/settings/override"
)

// podRequest is how much of a resource a pod holds.
func podRequest(spec *corev1.PodSpec, name corev1.ResourceName) resource.Quantity {
	if name == corev1.ResourcePods {
		return *resource.NewQuantity(1, resource.DecimalSI)
	}
	return workload.Requests(spec)[name]
}

// milli is an amount in thousandths. One above any limit stays above, without overflowing.
func milli(amount resource.Quantity) int64 {
	if amount.CmpInt64(override.MaxAmount) > 0 {
		return override.MaxAmount*1000 + 1
	}
	return amount.MilliValue()
}
