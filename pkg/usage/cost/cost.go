// Package cost turns the time that pods exist into pod-hours, GPU-hours and money.
package cost

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Hours is what some pods used.
type Hours struct{ Pod, GPU float64 }

// Of returns the Hours of pods that each hold so many GPUs.
func Of(podSeconds, gpus float64) Hours {
	return Hours{Pod: podSeconds / 3600, GPU: gpus * podSeconds / 3600}
}

// IsGPU reports whether a resource counts GPUs or other accelerators, or slices of one:
// nvidia.com/gpu, amd.com/gpu, nvidia.com/mig-1g.5gb, habana.ai/gaudi and the like.
func IsGPU(resource corev1.ResourceName) bool {
	vendor, name, _ := strings.Cut(string(resource), "/")
	switch vendor {
	case "gpu.intel.com":
		return name == "i915" || name == "xe"
	case "habana.ai":
		return name == "gaudi"
	case "google.com":
		return name == "tpu"
	case "aws.amazon.com":
		return name == "neuron" || name == "neurondevice" || name == "neuroncore"
	case "huawei.com":
		return strings.HasPrefix(name, "Ascend") && !strings.HasSuffix(name, "-memory")
	case "nvidia.com":
		return name == "gpu" || name == "gpu.shared" || strings.HasPrefix(name, "mig-")
	}
	return name == "gpu"
}

// GPUs is how many a pod of these containers holds. An extended resource needs
// a limit, which its request must equal, so the limits tell.
func GPUs(containers []corev1.Container) float64 {
	var sum float64
	for _, c := range containers {
		for name, limit := range c.Resources.Limits {
			if IsGPU(name) {
				sum += limit.AsApproximateFloat64()
			}
		}
	}
	return sum
}

// FormatHours shows hours to at least three digits, and to no less than a thousandth.
func FormatHours(hours float64) string {
	switch {
	case hours == 0 || hours >= 100:
		return fmt.Sprintf("%.0f", hours)
	case hours >= 10:
		return fmt.Sprintf("%.1f", hours)
	case hours >= 1:
		return fmt.Sprintf("%.2f", hours)
	}
	return fmt.Sprintf("%.3f", hours)
}
