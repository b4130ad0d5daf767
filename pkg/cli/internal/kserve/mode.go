package kserve

import (
	"encoding/json"
	"fmt"

	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/manifest"
	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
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
	mode := t.mode(isvc, all)
	if modes[mode.Value] == knativeMode {
		return []string{Predictor, "transformer", "explainer"}
	}
	t.Elsewhere = &manifest.Error{Position: mode.Position, Message: fmt.Sprintf(
		"the deployment mode %s makes no Knative Service of the predictor, so Headroom cannot scale it. Set %s: %s",
		mode.Value, modeKey, knativeMode)}
	if modes[mode.Value] == modelMeshMode && isvc.Spec.Transformer != nil {
		return []string{"transformer", "explainer"}
	}
	return nil
}

// mode is the first known one of the status, the annotation and the cluster's default; with none, Knative.
func (t *Translation) mode(isvc *inferenceService, all []manifest.Object) manifest.Entry {
	if stored := isvc.Status.DeploymentMode; modes[stored] != "" {
		return manifest.Entry{Position: t.object.Position("status", "deploymentMode"), Value: stored}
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
	return manifest.Entry{Value: knativeMode}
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
