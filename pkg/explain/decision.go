package explain

import (
	"math"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/lifecycle"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

// Facts is a Revision's latest plan, and what it was made from.
type Facts struct {
	Settings scaler.Settings
	World    scaler.World
	Plan     scaler.Plan
	// ServiceLoad is the load on all Revisions of its Service.
	ServiceLoad float64
	// CutBy names the budget that kept it from the pods for a peak that has since passed.
	CutBy string
	// Origin is when the Plan's times begin, on the wall clock.
	Origin time.Time
	// DataAge is the age of the newest word of the load, or with a source
	// missing, of the last full one. Silence from every source is current.
	DataAge time.Duration
}

// Decision returns the figures, without the steps.
func (f *Facts) Decision() *Decision {
	p, d := &f.Plan, &f.Plan.Decision
	out := &Decision{
		Metric: metricName(f.Settings.Sizing.Metric), Load: Round(p.Load.Newest), PodCapacity: Round(p.Load.Found.Believed()),
		Demand: d.Ranged, Desired: p.Replicas, Floor: d.Floor.Pods,
		DataAgeSeconds: Round(f.DataAge.Seconds()), Missing: missing(&f.Plan), Measures: f.Measures(), Prewarm: f.prewarm(),
	}
	if out.Rollout = f.rollout(); p.Reason == d.Reason {
		out.By = d.By
	}
	if ceiling := d.Ceiling; ceiling.Reason != "" {
		out.Ceiling = &ceiling.Pods
	}
	return out
}

// metricName is the value of the metric annotation.
func metricName(m observe.Metric) string {
	switch m {
	case observe.RPS:
		return "rps"
	case observe.CPU:
		return "cpu"
	default:
		return "concurrency"
	}
}

// Round keeps two decimals of a load, and never turns some load into none.
func Round(x float64) float64 {
	if x <= 0 {
		return 0
	}
	return max(math.Round(x*100)/100, 0.01)
}

func missing(p *scaler.Plan) string {
	switch p.Gap {
	case scaler.NoGap:
		return ""
	case scaler.Unsettled:
		return "the load has not been watched for long enough"
	case scaler.Unscraped:
		return "most pods do not answer the controller"
	case scaler.Unheard:
		return "reports from an activator do not arrive"
	case scaler.Unmeasured:
		return p.Fault.Text
	default:
		return "a source of load is missing"
	}
}

// retired says why the Revision has no floor, buffer or delay, if it has none.
func (f *Facts) retired() string {
	switch {
	case f.Plan.Unrouted:
		return "no route leads here, so floors, buffer and delays are off"
	case f.Plan.Phase == lifecycle.TimedOut && !f.Plan.Initialized:
		return "no pod ever became ready, so floors and buffer are off until a request comes"
	}
	return ""
}
