package telemetry

import (
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/headroom-autoscaler/headroom/pkg/explain"
)

// measureGauges have a series for the metric and each extra measure, of a Revision that has any of the latter.
type measureGauges struct{ value, target, demand, wins gauge }

func newMeasureGauges(r *registry) measureGauges {
	return measureGauges{
		value:  r.gauge("headroom.revision.measure.value", "", "A measure's sum over the ready pods; absent with no reading"),
		target: r.gauge("headroom.revision.measure.target", "", "A measure's target for one pod"),
		demand: r.gauge("headroom.revision.measure.demand", "{pod}", "Pods that a measure needs"),
		wins:   r.gauge("headroom.revision.measure.wins", "", "1 for the measure with the largest demand, and 0 for the others"),
	}
}

func (g *measureGauges) observe(o metric.Observer, base []attribute.KeyValue, measures []explain.Measure) {
	for _, m := range measures {
		at := with(base, attribute.String("measure", m.Name))
		if m.Value != nil {
			o.ObserveFloat64(g.value, *m.Value, at...)
		}
		o.ObserveFloat64(g.target, m.Target, at...)
		o.ObserveFloat64(g.demand, float64(m.Demand), at...)
		wins := 0.0
		if m.Wins {
			wins = 1
		}
		o.ObserveFloat64(g.wins, wins, at...)
	}
}
