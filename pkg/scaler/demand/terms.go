package demand

// These are the terms of the formula that a goal moves, each beside its default.

import (
	"math"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

const (
	// A backlog that new pods find is given drainSeconds to be served, plus
	// drainShare of a start time. A slow start has made it wait long already,
	// and a little more then matters less than more of those pods.
	drainSeconds, drainShare = 10.0, 0.2
	// A peak is held for a window, as the KPA holds a panic, or for a start time and one of peakHolds in a window if that is longer.
	peakHolds = 3
	// ripple is how far above the mean a held mean may be, where requests are
	// long. Their load falls slowly, so a deeper fall is no lull.
	ripple = 1.5
)

// levelPods is the pods for a level of load and its margin.
type levelPods struct {
	load float64
	// present is those of pods that may be added now.
	pods, present int32
	// mostHeld bounds the earlier levels that still count.
	mostHeld float64
}

// levelOf is by default the window's mean at target utilization, which adds no pod for load that has gone.
func (e *estimator) levelOf(z Sizing, d *Estimate) levelPods {
	if t := &e.tuning; t.Set {
		return levelPods{t.Load, t.Pods, t.Pods, math.MaxFloat64}
	}
	l := levelPods{load: d.Mean, pods: Pods(d.Mean, z.Target), mostHeld: math.MaxFloat64}
	if l.present = min(l.pods, Pods(d.Counted(), z.Target)); d.Outlook.Long {
		l.mostHeld = ripple * d.Mean
	}
	return l
}

// count chooses the service time for a backlog. The default errs long, as nothing would make up for an error. A goal's margin does.
func (e *estimator) count(z Sizing, f flow, ready int32) count {
	switch running := busy(z, f.concurrency, ready); {
	case e.tuning.Set:
		return e.countAt(z, f, ready, e.tuning.ServiceTime, e.tuning.ServiceTime)
	case ready > 0 && running < f.concurrency && e.stands(z, e.rateWith(f), running):
		return count{needed: f.concurrency, offered: f.concurrency}
	case e.wake.holds(f, ready):
		return e.countPile(z, f, ready)
	}
	return e.countAt(z, f, ready, e.serviceTime.believed(), e.serviceTime.usual())
}

// drain is the seconds in which a backlog is to be served.
func (e *estimator) drain() float64 {
	if e.tuning.Set {
		return e.tuning.Drain
	}
	return drainSeconds + drainShare*e.supply.startSeconds()
}

// needed is the load to have room for when a pod ordered now is ready. A goal's level has a slope of its own, where that pays.
func (e *estimator) needed(z Sizing, f flow, ready int32, c count) float64 {
	if e.tuning.Set {
		return c.needed
	}
	lately := e.window.meanWith(flow{c.offered, f.rate}, briefSeconds)
	now, leastBlock := c.needed, 0
	// Where nothing waits for a slot, one busy second is over before any pod could help.
	switch {
	case z.Metric == observe.RPS:
		now, leastBlock = max(min(f.rate, lately.rate), e.lastingRate(f)), briefSeconds
	case z.Slots == 0 && ready > 0 && e.serviceTime.usual() < z.Window.Seconds()/2:
		return min(now, lately.concurrency)
	case z.Slots == 0 || ready == 0:
		return now
	}
	rising := min(now, flow{c.offered, f.rate}.in(z.Metric), lately.in(z.Metric))
	return now + rising*e.forecast.gain(e.supply.startSeconds(), leastBlock)
}

// urgent is the part of a need that buys pods. A goal allows some waiting.
func (e *estimator) urgent(needed float64) float64 {
	if e.tuning.Set && !e.tuning.Late {
		return 0
	}
	return needed
}

// hold is for how long a second's need and its level keep their pods.
type hold struct {
	level                     float64
	peakSeconds, levelSeconds int
	// needless is set once nothing earlier need be held.
	needless bool
}

// holdOf is by default at least as long as a pod takes to replace, so that the count does not follow every
// ripple. Requests pile up fast meanwhile, so a level is held for up to a second window.
func (e *estimator) holdOf(z Sizing) hold {
	if t := &e.tuning; t.Set {
		return hold{level: float64(max(t.Pods, t.Kept)) * z.Target, peakSeconds: t.Hold, levelSeconds: t.Hold}
	}
	span, replace := windowSeconds(z), e.supply.replaceSeconds(z)
	return hold{
		// A young window's mean is of a few seconds only, and is not worth holding.
		level:       e.window.total().in(z.Metric) / float64(span),
		peakSeconds: max(span, span/peakHolds+replace), levelSeconds: span + min(2*replace, span),
		needless: e.level.seconds >= max(span, replace),
	}
}

// sleeps reports whether load has been absent for long enough to let every pod go: a window, or a goal's keep-alive.
func (e *estimator) sleeps(z Sizing) bool {
	if e.tuning.Set {
		return e.tuning.Pods == 0
	}
	return e.level.seconds >= windowSeconds(z)
}
