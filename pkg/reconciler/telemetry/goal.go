package telemetry

import (
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/fleet"
)

// goalGauges are the series of a Revision with a goal.
type goalGauges struct{ target, observed, missed gauge }

func newGoalGauges(r *registry) goalGauges {
	return goalGauges{
		target:   r.gauge("headroom.revision.goal.target", "s", "The time that target-wait or target-latency allows"),
		observed: r.gauge("headroom.revision.goal.observed", "s", "The same measure of the estimated waits or latencies, over the goal's period"),
		missed:   r.gauge("headroom.revision.goal.missed", "", "1 while requests are over the goal and it cannot be met, and otherwise 0"),
	}
}

func (g *goalGauges) observe(o metric.Observer, base []attribute.KeyValue, v *fleet.View) {
	goal, status := v.Settings.Sizing.Goal, v.Plan.Load.Goal
	if status == nil {
		return
	}
	measure := goal.Measure()
	if goal.Latency {
		measure = "latency:" + measure
	}
	at, missed := with(base, attribute.String("measure", measure)), 0.0
	if v.Plan.Miss().Reason != "" {
		missed = 1
	}
	o.ObserveFloat64(g.target, goal.Limit.Seconds(), at...)
	o.ObserveFloat64(g.observed, status.Figure.Seconds(), at...)
	o.ObserveFloat64(g.missed, missed, at...)
}
