package kserve

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/manifest"
	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

const (
	modeKey    = Group + "/deploymentMode"
	configName = "inferenceservice-config"

	knativeMode, standardMode, modelMeshMode = "Knative", "Standard", "ModelMesh"
)

// modes has every name of a deployment mode, old ones included.
var modes = map[string]string{
	knativeMode: knativeMode, "Serverless": knativeMode,
	standardMode: standardMode, "RawDeployment": standardMode,
	modelMeshMode: modelMeshMode,
}

// knativeComponents names the components that would be Knative Services.
func (t *Translation) knativeComponents(isvc *inferenceService, all []manifest.Object) []string {
	switch mode := t.mode(Predictor, isvc.Status, all); {
	case mode == knativeMode:
		return []string{Predictor, "transformer", "explainer"}
	case mode == modelMeshMode && isvc.Spec.Transformer != nil:
		return []string{"transformer", "explainer"}
	}
	return nil
}

// mode returns the deployment mode, and sets Elsewhere if that makes no Knative Service of the main component.
func (t *Translation) mode(component string, s status, all []manifest.Object) string {
	mode := t.namedMode(s, all)
	if mode.Value == "" {
		own := slices.Concat(t.object.Entries("metadata", "annotations"), t.object.Entries(Path(component, "annotations")...))
		t.modeAssumed = !slices.ContainsFunc(own, func(e manifest.Entry) bool { return annotation.IsAutoscalingKey(e.Key) })
		return knativeMode
	}
	advice := "Set %s: %s. If it runs already, delete it first: KServe refuses a change of mode"
	if s.DeploymentMode != "" {
		advice = "Delete it, and create it again with %s: %s, as KServe keeps the mode of one that runs"
	}
	if modes[mode.Value] != knativeMode {
		t.Elsewhere = &manifest.Error{Position: mode.Position, Message: fmt.Sprintf(
			"the deployment mode %s makes no Knative Service of the %s, so Headroom cannot scale it. "+advice, mode.Value, component, modeKey, knativeMode)}
	}
	return modes[mode.Value]
}

// namedMode is the first known one of the status, the annotation and the cluster's default, or empty.
func (t *Translation) namedMode(s status, all []manifest.Object) manifest.Entry {
	if modes[s.DeploymentMode] != "" {
		return manifest.Entry{Position: t.object.Position("status", "deploymentMode"), Value: s.DeploymentMode}
	}
	if e, set := t.own(modeKey); modes[e.Value] != "" {
		return e
	} else if set {
		t.warn(e.Position, "%s: %s has no effect: KServe knows %s, %s and %s, and uses the cluster's default for anything else",
			modeKey, display.Quote(e.Value), knativeMode, standardMode, modelMeshMode)
	}
	for _, o := range all {
		if mode := defaultMode(o); modes[mode] != "" {
			return manifest.Entry{Position: t.object.Position(), Value: mode}
		}
	}
	return manifest.Entry{}
}

// defaultMode is empty for any object but KServe's ConfigMap.
func defaultMode(o manifest.Object) string {
	var deploy struct{ DefaultDeploymentMode string }
	if o.Kind == "ConfigMap" && o.Name == configName {
		for _, e := range o.Entries("data") {
			if e.Key == "deploy" {
				_ = json.Unmarshal([]byte(e.Value), &deploy) // What KServe cannot read sets no mode.
			}
		}
	}
	return deploy.DefaultDeploymentMode
}
