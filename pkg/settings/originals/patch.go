package originals

import (
	"encoding/json"

	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
)

// Patch returns the merge patch that gives a Revision the annotations want, and
// that fails if it has changed since it was read. It is nil if there is nothing to change.
func Patch(revision *servingv1.Revision, want map[string]string) []byte {
	changes := map[string]*string{}
	for key := range revision.Annotations {
		if _, kept := want[key]; !kept {
			changes[key] = nil
		}
	}
	for key, value := range want {
		if revision.Annotations[key] != value {
			changes[key] = &value
		}
	}
	if len(changes) == 0 {
		return nil
	}
	type metadata struct {
		ResourceVersion string             `json:"resourceVersion"`
		Annotations     map[string]*string `json:"annotations"`
	}
	patch, _ := json.Marshal(map[string]metadata{"metadata": {revision.ResourceVersion, changes}}) //nolint:errchkjson // Strings cannot fail.
	return patch
}
