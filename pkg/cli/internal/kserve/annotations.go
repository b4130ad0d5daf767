package kserve

import (
	"fmt"
	"maps"
	"slices"

	"knative.dev/serving/pkg/apis/autoscaling"

	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/manifest"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// The fields of a component that become annotations.
const (
	MinReplicas = "minReplicas"
	maxReplicas = "maxReplicas"
	scaleTarget = "scaleTarget"
	scaleMetric = "scaleMetric"

	defaultMinReplicas = 1
)

// dropped are the keys that KServe never copies from an InferenceService, and the fields that take their place.
var dropped = map[string]string{autoscaling.MinScaleAnnotationKey: MinReplicas, autoscaling.MaxScaleAnnotationKey: maxReplicas}

// annotations are those of the resource, then the component's, then what KServe writes from the component's fields.
func (t *Translation) annotations(component string, spec *componentSpec, allowZeroInitialScale bool) map[string]Annotation {
	all := map[string]Annotation{}
	for _, e := range t.object.Entries("metadata", "annotations") {
		if e.Key == autoscaling.InitialScaleAnnotationKey && e.Value == "0" && !allowZeroInitialScale {
			t.warn(e.Position, "%s has no effect: KServe drops 0 unless config-autoscaler sets allow-zero-initial-scale", e.Key)
		} else {
			t.inherit(all, component, e)
		}
	}
	for _, e := range t.object.Entries("spec", component, "annotations") {
		t.inherit(all, component, e)
	}
	if _, named := all[autoscaling.ClassAnnotationKey]; !named {
		all[autoscaling.ClassAnnotationKey] = Annotation{Entry: written(t.object.Position(), autoscaling.ClassAnnotationKey, autoscaling.KPA)}
	}

	write := func(key, field, value string) {
		for _, other := range slices.Sorted(maps.Keys(all)) {
			if annotation.SameKey(other, key) {
				t.warn(all[other].Position, "%s has no effect: KServe writes %s from the %s's %s, which is %s", other, key, component, field, value)
				delete(all, other)
			}
		}
		all[key] = Annotation{Entry: written(t.object.Position(Path(component, field)...), key, value), Field: field}
	}
	// A value that KServe refuses is left out, so that it is not reported twice.
	least := max(spec.minReplicas(), 0)
	write(autoscaling.MinScaleAnnotationKey, MinReplicas, fmt.Sprint(least))
	if spec.MaxReplicas >= max(least, 1) {
		write(autoscaling.MaxScaleAnnotationKey, maxReplicas, fmt.Sprint(spec.MaxReplicas))
	}
	if spec.ScaleTarget != nil {
		write(autoscaling.TargetAnnotationKey, scaleTarget, fmt.Sprint(*spec.ScaleTarget))
	}
	if spec.ScaleMetric != nil && (component == graph || slices.Contains(t.allowedMetrics(), *spec.ScaleMetric)) {
		write(autoscaling.MetricAnnotationKey, scaleMetric, *spec.ScaleMetric)
	}
	return all
}

func (t *Translation) inherit(all map[string]Annotation, component string, e manifest.Entry) {
	if field := dropped[e.Key]; field != "" && component != graph {
		t.warn(e.Position, "%s has no effect: KServe drops it. Set the component's %s", e.Key, field)
	} else {
		all[e.Key] = Annotation{Entry: e}
	}
}

func written(at manifest.Position, key, value string) manifest.Entry {
	return manifest.Entry{Position: at, Key: key, Value: value, IsString: true}
}

func (s *componentSpec) minReplicas() int32 {
	if s.MinReplicas == nil {
		return defaultMinReplicas
	}
	return *s.MinReplicas
}
