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
	// Learning is set while the default terms apply. Fixed is set if the rule in force is a fixed fleet.
	Learning, Fixed bool
	// KeepAlive is how long pods are kept with no request.
	KeepAlive time.Duration
	// Reach is whether a pod can answer within a latency goal.
	Reach Reach
}

// Status sums up the goal's period.
func (u *Tuner) Status() Status {
	period := u.account.period()
	times := period.waits.Mean()
	switch {
	case u.goal.Percentile == 0:
	case u.goal.Latency:
		times = observe.Histogram{Bounds: wait.Bounds[:], Counts: period.waits.Buckets[:]}.Quantile(u.goal.share())
	default:
		times = period.waits.Quantile(u.goal.share())
	}
	tried := u.trial.age >= provingSeconds && u.trial.unavoidable() > u.trial.requests
	inDebt := u.account.age >= PeriodSeconds && u.account.allowed() == tightest
	return Status{
		Figure: duration(times * u.goal.Limit.Seconds()), Requests: period.waits.Requests, Span: duration(period.seconds),
		Over: times > tolerance, HeldBack: u.delivery.heldBack(), OutOfReach: u.Proven() && (tried || inDebt),
		Learning: !u.Tuning().Set, Fixed: u.following && strategies[u.rule.strategy].fixed != nil, KeepAlive: duration(u.keepAlive.seconds),
		Reach: u.governor.Reach,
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
