package kserve

import (
	"slices"
	"strings"

	"knative.dev/serving/pkg/apis/autoscaling"

	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/manifest"
	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// metricAdvice says how this class scales on a metric that KServe keeps for the HPA.
var metricAdvice = map[string]string{
	autoscaling.CPU:    ". For Headroom, leave scaleMetric out, and set the annotation " + autoscaling.MetricAnnotationKey + ": cpu",
	autoscaling.Memory: ". For Headroom, leave scaleMetric out, and set the annotation " + annotation.ExtraMetricsKey + ": memory=80%",
}

func (t *Translation) forHPA() bool {
	class, _ := t.own(autoscaling.ClassAnnotationKey)
	return class.Value == autoscaling.HPA
}

// allowedMetrics are the KPA's for every class but the HPA.
func (t *Translation) allowedMetrics() []string {
	if t.forHPA() {
		return []string{autoscaling.CPU, autoscaling.Memory}
	}
	return []string{autoscaling.Concurrency, autoscaling.RPS}
}

// checkFields does what KServe's webhook does with a component's scaling fields.
func (t *Translation) checkFields(component string, spec *componentSpec) {
	at := func(field string) manifest.Position { return t.object.Position("spec", component, field) }
	switch least := spec.minReplicas(); {
	case least < 0:
		t.refuse(at(MinReplicas), "minReplicas cannot be less than 0")
	case spec.MaxReplicas < 0:
		t.refuse(at(maxReplicas), "maxReplicas cannot be less than 0")
	case spec.MaxReplicas > 0 && least > spec.MaxReplicas:
		t.refuse(at(MinReplicas), "minReplicas %d cannot be greater than maxReplicas %d", least, spec.MaxReplicas)
	}
	if metric, allowed := spec.ScaleMetric, t.allowedMetrics(); metric != nil && !slices.Contains(allowed, *metric) {
		t.refuseInMode(at(scaleMetric), "scaleMetric %s is not a supported metric for this class, which may have %s%s",
			display.Quote(*metric), strings.Join(allowed, " or "), metricAdvice[*metric])
	}
	if target := spec.ScaleTarget; target != nil && t.forHPA() && (*target < 1 || *target > 100) {
		t.refuse(at(scaleTarget), "scaleTarget must be from 1 to 100 for the HPA class")
	}
	if canary := spec.CanaryTrafficPercent; canary != nil && (*canary < 0 || *canary > 100) {
		t.Errors = append(t.Errors, &manifest.Error{Position: at("canaryTrafficPercent"), Message: "canaryTrafficPercent must be from 0 to 100, or Serving refuses the split"})
	}
	t.checkStrayFields(component)
}

// checkStrayFields finds those that belong to another mode, are misspelt, or are a level too deep.
func (t *Translation) checkStrayFields(component string) {
	scaling := []string{MinReplicas, maxReplicas, scaleTarget, scaleMetric}
	for _, e := range t.object.Entries("spec", component) {
		meant := slices.IndexFunc(scaling, func(field string) bool { return annotation.SameKey(field, strings.ReplaceAll(e.Key, "_", "")) })
		switch {
		case e.Key == "deploymentStrategy" && !t.forHPA():
			t.refuseInMode(e.Position, "deploymentStrategy is only for the deployment mode %s", standardMode)
		case e.Key == "autoScaling" || e.Key == "scaleMetricType":
			t.warn(e.Position, "%s has no effect in the deployment mode %s. Headroom takes more measures in %s", e.Key, knativeMode, annotation.ExtraMetricsKey)
		case meant >= 0 && e.Key != scaling[meant]:
			t.warn(e.Position, "there is no field %s. Did you mean %s?", display.Quote(e.Key), scaling[meant])
		}
	}
	for _, e := range t.object.Entries("spec", component, "model") {
		if slices.Contains(scaling, e.Key) || e.Key == "containerConcurrency" {
			t.warn(e.Position, "%s has no effect under model. Move it up to spec.%s", e.Key, component)
		}
	}
}
