package admission

import (
	"slices"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// checkDefaults refuses a bad default that a request brings. One that is stored already
// is a warning, so that it blocks no other edit of its object.
func checkDefaults[T any](defaultsOf func(*T) map[string]string) check {
	return func(req *admissionv1.AdmissionRequest, _ annotation.Cluster) (verdict, error) {
		object, oldObject, err := objectsOf[T](req)
		if err != nil {
			return verdict{}, err
		}
		var v verdict
		stored := annotation.ReviewDefaults(defaultsOf(&oldObject))
		for _, p := range annotation.ReviewDefaults(defaultsOf(&object)) {
			if p.Kind == annotation.BadValue && !slices.Contains(stored, p) {
				v.refusals = append(v.refusals, p.Message)
			} else {
				v.warnings = append(v.warnings, p.Message)
			}
		}
		return v, nil
	}
}
