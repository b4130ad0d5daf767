package kserve

import "github.com/headroom-autoscaler/headroom/pkg/cli/internal/manifest"

const (
	// GraphKind is the kind whose router KServe makes one Knative Service of.
	GraphKind = "InferenceGraph"
	// LLMKind is one that it never makes any of.
	LLMKind = "LLMInferenceService"
)

// graph stands for the component of an InferenceGraph, whose fields are right under spec.
const graph = "graph"

// TranslateGraph is Translate for an InferenceGraph. KServe's webhook checks none of its scaling fields.
func TranslateGraph(o manifest.Object, all []manifest.Object, allowZeroInitialScale bool) (*Translation, error) {
	var g struct {
		Spec   componentSpec `json:"spec"`
		Status status        `json:"status"`
	}
	if err := o.Decode(&g); err != nil {
		return nil, err
	}
	t := &Translation{object: o}
	if t.mode(graph, g.Status, all) == knativeMode {
		t.Components = []Component{{Name: graph, Annotations: t.annotations(graph, &g.Spec, allowZeroInitialScale)}}
	}
	return t, nil
}

// Path is the keys that lead to a component's fields, and then to more.
func Path(component string, more ...string) []string {
	if component == graph {
		return append([]string{"spec"}, more...)
	}
	return append([]string{"spec", component}, more...)
}
