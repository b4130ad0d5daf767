package goal

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe/wait"
)

// tolerance is how far over the goal still counts as within it. The estimate is no more exact than that.
const tolerance = 1.1

// Status is how the real waits, or latencies, stand against the goal.
type Status struct {
	// Figure is the goal's measure of Requests, which came over Span.
	Figure   time.Duration
	Requests float64
	Span     time.Duration
	// Over is set if Figure is beyond the goal.
	Over bool
	// HeldBack is set while the pods that were asked for have long failed to come.
	HeldBack bool
	// OutOfReach is set if no fleet that the load justifies would keep the goal.
	OutOfReach bool
	// Learning is as in Estimate. Fixed is set if the rule in force is a fixed fleet.
	Learning, Fixed bool
	// KeepAlive is how long pods are kept with no request.
	KeepAlive time.Duration
	// Reach is whether a pod can answer within a latency goal.
	Reach Reach
}

// Status sums up the goal's period.
func (e *Estimator) Status() Status {
	period := e.account.period()
	times := period.waits.Mean()
	switch {
	case e.goal.Percentile == 0:
	case e.goal.Latency:
		times = observe.Histogram{Bounds: wait.Bounds[:], Counts: period.waits.Buckets[:]}.Quantile(e.goal.share())
	default:
		times = period.waits.Quantile(e.goal.share())
	}
	tried := e.trial.age >= provingSeconds && e.trial.unavoidable() > e.trial.requests
	inDebt := e.account.age >= PeriodSeconds && e.account.allowed() == tightest
	return Status{
		Figure: duration(times * e.goal.Limit.Seconds()), Requests: period.waits.Requests, Span: duration(period.seconds),
		Over: times > tolerance, HeldBack: e.delivery.heldBack(), OutOfReach: e.Proven() && (tried || inDebt),
		Learning: e.Estimate().Learning, Fixed: e.following && strategies[e.rule.strategy].fixed != nil, KeepAlive: duration(e.keepAlive.seconds),
		Reach: e.governor.Reach,
	}
}

// delivery notices pods that take far longer than a start to come: something else then limits the count.
type delivery struct {
	// awaited pods have been wanted for seconds, and are not all ready.
	awaited int32
	seconds float64
	// heldFor counts down from when they were last overdue.
	heldFor int
}

func (d *delivery) observe(wanted, ready int32, startTime float64) {
	d.awaited, d.seconds = min(d.awaited, wanted), d.seconds+1
	if ready >= d.awaited {
		d.awaited, d.seconds = wanted, 0
	}
	if d.heldFor = max(0, d.heldFor-1); d.seconds > 2*startTime+20 {
		d.heldFor = 60
	}
}

func (d *delivery) heldBack() bool { return d.heldFor > 0 }
