package telemetry

import (
	"strings"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/metering"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/usage"
)

func TestWaitsAndPodTime(t *testing.T) {
	w := newWorld(t)
	w.add("shop", annotation.ShadowKey, "true")
	w.counters = &metering.Counters{
		Real: usage.Totals{Pods: usage.Seconds{1, 2, 3, 4}, Spent: 1100}, Modelled: &usage.Totals{Pods: usage.Seconds{usage.Spare: 9}},
		Resources: []metering.Resource{{Name: "nvidia.com/gpu", Amount: 2}},
	}
	w.counters.Real.Waits.Add(5, 0)
	w.counters.Real.Waits.Add(2, 1.5)
	w.counters.Real.Waits.Add(1, 1000)

	got := w.usageSeries()
	for name, want := range map[string]float64{
		"pod busy": 1, "pod spare": 2, "pod starting": 3, "pod terminating": 4, "resource nvidia.com/gpu spare": 4,
		"wait.seconds.bucket 1": 5, "wait.seconds.bucket 2": 7, "wait.seconds.bucket 600": 7, "wait.seconds.bucket +Inf": 8,
		"wait.seconds.count": 8, "wait.seconds.sum": 1003, "response": 1100, "modelled.pod spare": 9, "modelled.resource nvidia.com/gpu spare": 18,
	} {
		if got[name] != want {
			t.Errorf("%s is %v, want %v", name, got[name], want)
		}
	}
	w.counters = nil
	for name := range w.usageSeries() {
		if strings.HasPrefix(name, "pod ") || strings.HasPrefix(name, "wait.seconds") {
			t.Errorf("%s is still there", name)
		}
	}
}

func (w *world) usageSeries() map[string]float64 {
	values := map[string]float64{}
	for _, scope := range collect(w.tb, w.reader).ScopeMetrics {
		for _, m := range scope.Metrics {
			gauge, _ := m.Data.(metricdata.Gauge[float64])
			counter, _ := m.Data.(metricdata.Sum[float64])
			for _, point := range append(gauge.DataPoints, counter.DataPoints...) {
				name := strings.TrimPrefix(m.Name, "headroom.revision.")
				for _, key := range []attribute.Key{"resource", "state", "le"} {
					if value, ok := point.Attributes.Value(key); ok {
						name += " " + value.AsString()
					}
				}
				values[name] = point.Value
			}
		}
	}
	return values
}
