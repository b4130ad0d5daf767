package telemetry

import (
	"math"

	"go.opentelemetry.io/otel/metric"

	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/fleet"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

// kpaScope is the stock autoscaler's instrumentation scope, which is a label of its series.
const kpaScope = "knative.dev/serving/pkg/autoscaler"

// kpaGauges are the KPA's per-Revision series. Their names, units and
// attributes are Serving's, so that dashboards follow a Revision to our class.
type kpaGauges struct {
	desired, requested, ready, unready, pending, terminating gauge
	excess, panicking                                        gauge
	concurrency, rps                                         loadGauges
}

type loadGauges struct{ stable, newest, target gauge }

func newKPAGauges(r *registry) *kpaGauges {
	loads := func(name, unit string) loadGauges {
		return loadGauges{
			stable: r.gauge("kn.revision."+name+".stable", unit, "Load over the window"),
			newest: r.gauge("kn.revision."+name+".panic", unit, "The newest load"),
			target: r.gauge("kn.revision."+name+".target", unit, "Target load for each pod"),
		}
	}
	return &kpaGauges{
		desired:     r.gauge("kn.revision.pods.desired", "{item}", "Pods that the autoscaler wants, before floors and ceilings"),
		requested:   r.gauge("kn.revision.pods.requested", "{pod}", "Pods that the Deployment asks for"),
		ready:       r.gauge("kn.revision.pods.count", "{pod}", "Ready pods"),
		unready:     r.gauge("kn.revision.pods.not_ready.count", "{pod}", "Pods that are not ready, pending ones included"),
		pending:     r.gauge("kn.revision.pods.pending.count", "{pod}", "Pods that have not started"),
		terminating: r.gauge("kn.revision.pods.terminating.count", "{pod}", "Pods that are terminating"),
		excess:      r.gauge("kn.revision.capacity.excess", "{concurrency}", "Ready capacity beyond the load and the burst capacity"),
		panicking:   r.gauge("kn.revision.panic.mode", "", "Always 0: Headroom has no panic mode"),
		concurrency: loads("concurrency", "{concurrency}"),
		rps:         loads("rps", "{request}/s"),
	}
}

func (g *kpaGauges) observe(o metric.Observer, v *fleet.View, at ...metric.ObserveOption) {
	pods := func(g gauge, n int32) { o.ObserveFloat64(g, float64(n), at...) }
	pods(g.desired, beforeBounds(&v.Plan.Decision))
	pods(g.requested, v.Requested)
	pods(g.ready, v.Census.Ready)
	pods(g.unready, v.Census.Unready+v.Census.Pending)
	pods(g.pending, v.Census.Pending)
	pods(g.terminating, v.Census.Terminating)
	o.ObserveFloat64(g.panicking, 0, at...)

	var loads *loadGauges
	switch v.Settings.Sizing.Metric {
	case observe.Concurrency:
		loads = &g.concurrency
	case observe.RPS:
		loads = &g.rps
	default:
		return // The KPA has no series for any other metric.
	}
	o.ObserveFloat64(loads.stable, v.Plan.Load.Mean, at...)
	o.ObserveFloat64(loads.newest, v.Plan.Load.Newest, at...)
	o.ObserveFloat64(loads.target, v.Settings.Sizing.Target, at...)
	excess := v.Settings.Lifecycle.BurstCapacity // The KPA reports 0 and -1 as they are.
	if excess > 0 {
		excess = math.Floor(float64(v.Census.Ready)*v.Settings.Sizing.Capacity - excess - v.Plan.Load.Newest)
	}
	o.ObserveFloat64(g.excess, excess, at...)
}

// beforeBounds is what the KPA calls desired. Its count has had activation-scale
// applied, but neither min-scale nor max-scale.
func beforeBounds(d *rules.Decision) int32 {
	if d.Floor.Reason == rules.ByActivationScale {
		return max(d.Limited, d.Floor.Pods)
	}
	return d.Limited
}
