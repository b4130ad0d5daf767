package explain

import (
	"math"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/internal/lifecycle"
	"github.com/headroom-autoscaler/headroom/pkg/internal/load"
	"github.com/headroom-autoscaler/headroom/pkg/internal/scaler"
)

// Facts is a plan, and what it was made from.
type Facts struct {
	Settings *scaler.Settings
	World    scaler.World
	Plan     *scaler.Plan
	// HeldUntil is the plan's, on the wall clock.
	HeldUntil time.Time
	DataAge   time.Duration
}

// Decision returns the figures, without the steps.
func (f *Facts) Decision() *Decision {
	p, d := f.Plan, &f.Plan.Decision
	out := &Decision{
		Metric: metricName(f.Settings.Sizing.Metric), Load: Round(p.Load.Newest),
		Demand: d.Ranged, Desired: p.Replicas, Floor: d.Floor.Pods,
		DataAgeSeconds: Round(f.DataAge.Seconds()), Missing: missing(p.Gap),
	}
	if p.Reason == d.Reason {
		out.By = d.By
	}
	if ceiling := d.Ceiling; ceiling.Reason != "" {
		out.Ceiling = &ceiling.Pods
	}
	return out
}

// metricName is the value of the metric annotation.
func metricName(m load.Metric) string {
	switch m {
	case load.RPS:
		return "rps"
	case load.CPU:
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

func missing(gap scaler.Gap) string {
	switch gap {
	case scaler.NoGap:
		return ""
	case scaler.Warming:
		return "the load has not been watched for long enough"
	case scaler.Unscraped:
		return "most pods do not answer the controller"
	case scaler.Unheard:
		return "reports from an activator do not arrive"
	case scaler.NoMetricsAPI:
		return "the resource metrics API does not answer"
	case scaler.NoCPURequest:
		return "a container has no CPU request to measure against"
	case scaler.Unmeasured:
		return "no pod has CPU metrics"
	default:
		return "a source of load is missing"
	}
}

// retired says why the Revision has no floor, buffer or delay, if it has none.
func (f *Facts) retired() string {
	switch {
	case f.World.Unrouted:
		return "no route leads here, so floors, buffer and delays are off"
	case f.Plan.Phase == lifecycle.TimedOut && !f.Plan.Initialized:
		return "no pod ever became ready, so floors and buffer are off until a request comes"
	}
	return ""
}
