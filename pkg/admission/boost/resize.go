package boost

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// CanResize takes the resources of the core API, and reports whether a boost could be taken back.
func CanResize(core *metav1.APIResourceList) bool {
	return slices.ContainsFunc(core.APIResources, func(r metav1.APIResource) bool { return r.Name == "pods/resize" })
}
