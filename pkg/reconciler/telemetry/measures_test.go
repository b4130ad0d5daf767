package telemetry

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"knative.dev/serving/pkg/apis/autoscaling"

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

func TestEachMeasureHasItsSeries(t *testing.T) {
	w := newWorld(t)
	w.add("model", autoscaling.ClassAnnotationKey, annotation.Class)
	v := &w.view
	v.Settings.Sizing.Target, v.Plan.Load.Newest, v.Plan.Decision.OfMetric = 7, 10, 2
	v.Plan.Measures = []scaler.MeasureResult{
		{Measure: observe.Measure{Name: "waiting", Target: 4}, Value: 11, Measured: 2, Pods: 3},
		{Measure: observe.Measure{Name: "unread", Target: 1}, Pods: 2},
	}
	v.Census.Ready = 4
	if spare := w.series("model")["headroom.revision.pods.spare"]; spare != 1 {
		t.Errorf("%v of four pods are spare, want 1: the gauge fills three", spare)
	}
	got := map[string]float64{}
	for _, scope := range collect(t, w.reader).ScopeMetrics {
		for _, m := range scope.Metrics {
			gauge, _ := m.Data.(metricdata.Gauge[float64])
			for _, point := range gauge.DataPoints {
				if name, ok := point.Attributes.Value("measure"); ok {
					got[name.AsString()+" "+strings.TrimPrefix(m.Name, "headroom.revision.measure.")] = point.Value
				}
			}
		}
	}
	want := map[string]float64{
		"concurrency value": 10, "concurrency target": 7, "concurrency demand": 2, "concurrency wins": 0,
		"waiting value": 11, "waiting target": 4, "waiting demand": 3, "waiting wins": 1,
		"unread target": 1, "unread demand": 2, "unread wins": 0,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
