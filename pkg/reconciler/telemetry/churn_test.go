package telemetry

import (
	"fmt"
	"testing"

	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"knative.dev/serving/pkg/apis/autoscaling"

	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

func TestChurnLeavesNoSeries(t *testing.T) {
	w := newWorld(t)
	count := func() (series int) {
		for _, scope := range collect(t, w.reader).ScopeMetrics {
			for _, m := range scope.Metrics {
				gauge, _ := m.Data.(metricdata.Gauge[float64])
				series += len(gauge.DataPoints)
			}
		}
		return series
	}
	const batch, batches = 1000, 10
	empty := count()
	for n := range batches {
		for i := range batch {
			w.add(fmt.Sprint("shop-", n, "-", i), autoscaling.ClassAnnotationKey, annotation.Class)
		}
		if got := count(); got < empty+batch {
			t.Fatalf("%d Revisions have only %d series", batch, got-empty)
		}
		if err := w.pas.Replace(nil, ""); err != nil {
			t.Fatal(err)
		}
	}
	if got := count(); got != empty {
		t.Errorf("%d series became %d", empty, got)
	}
}
