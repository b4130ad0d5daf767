package admission

import (
	"encoding/json"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// checkDefaults refuses a bad default that a request brings. One that is stored already
// is a warning, so that it blocks no other edit of its object.
func checkDefaults[T any](defaultsOf func(*T) map[string]string) check {
	return func(req *admissionv1.AdmissionRequest, _ annotation.Cluster) (verdict, error) {
		var object, oldObject T
		if err := json.Unmarshal(req.Object.Raw, &object); err != nil {
			return verdict{}, err
		}
		if req.Operation == admissionv1.Update {
			if err := json.Unmarshal(req.OldObject.Raw, &oldObject); err != nil {
				return verdict{}, err
			}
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
