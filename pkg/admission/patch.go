package admission

import (
	"encoding/json"
	"fmt"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/headroom-autoscaler/headroom/pkg/admission/boost"
)

// operation is one step of a JSON patch.
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
}

// boostPatch turns before into after, and records the state. It names single
// values, so fields that this release does not know pass through. Every path
// exists: a patch that cannot be applied would refuse the pod.
func boostPatch(before, after *corev1.Pod, state boost.State) []operation {
	var patch []operation
	for i := range before.Spec.Containers {
		for _, field := range []boost.Field{boost.Requests, boost.Limits} {
			if cpu := field.CPU(&after.Spec.Containers[i].Resources); cpu != field.CPU(&before.Spec.Containers[i].Resources) {
				patch = append(patch, operation{"replace", fmt.Sprintf("/spec/containers/%d/resources/%s/cpu", i, field), boost.Quantity(cpu)})
			}
		}
	}
	var label, record string
	if len(state.Changes) > 0 {
		label, record = "true", state.Encode()
	}
	patch = append(patch, setEntry("/metadata/labels", before.Labels, boost.Label, label)...)
	return append(patch, setEntry("/metadata/annotations", before.Annotations, boost.Annotation, record)...)
}

// setEntry sets a key of the map at path, or removes it if value is empty.
func setEntry(path string, current map[string]string, key, value string) []operation {
	entry := path + "/" + strings.ReplaceAll(key, "/", "~1")
	switch {
	case current[key] == value:
		return nil
	case value == "":
		return []operation{{Op: "remove", Path: entry}}
	case len(current) == 0:
		return []operation{{"add", path, map[string]string{key: value}}}
	}
	return []operation{{"add", entry, value}}
}

func patched(patch []operation) *admissionv1.AdmissionResponse {
	response := allow()
	if encoded, err := json.Marshal(patch); err == nil && len(patch) > 0 {
		response.Patch, response.PatchType = encoded, ptr.To(admissionv1.PatchTypeJSONPatch)
	}
	return response
}
