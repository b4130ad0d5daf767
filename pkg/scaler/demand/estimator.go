package demand

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand/goal"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

const (
	// borneOut is how many times the slots that keep up with the highest arrival rate a peak may keep.
	borneOut = 3
	// briefSeconds is the span over which load that waits for nothing is averaged, as in the KPA's panic window.
	briefSeconds = 6
	// lastingSeconds is how long a need must have stood to be more than chance.
	lastingSeconds = 10
)

// estimator is the formula of the package's comment. Its clock is the seconds
// that it has observed, so a gap in the data ages nothing.
type estimator struct {
	observer
	// tuning moves the terms in terms.go. Without a goal it is the zero value.
	tuning goal.Tuning
	// seconds have been observed since load began; 0 is idle.
	seconds  int
	window   window
	forecast forecast
	// peaks holds the need, and levels the level. Both are in the unit of metric.
	peaks, levels, rates highest
	metric               observe.Metric
	// troughs follows the lowest need, negated.
	troughs highest
	// queuedUntil is the second until which a backlog may show in a mean or a hold.
	queuedUntil int
}

// demand is the estimate for the newest load.
func (e *estimator) demand(z Sizing, newest flow, ready int32) Estimate {
	c := e.count(z, newest, ready)
	needed, now, mean := e.needed(z, newest, ready, c), newest.in(z.Metric), e.window.mean().in(z.Metric)
	counted := min(needed, now)
	if e.seconds <= 1 {
		mean = max(mean, min(counted, flow{c.offered, newest.rate}.in(z.Metric)))
	}
	d := Estimate{Newest: now, Mean: mean, Passing: now - counted, Outlook: e.outlook(z, newest, ready)}
	d.Outlook.Rising = needed > now

	// The two figures. A request in flight needs a pod even when none is arriving.
	level := e.levelOf(z, &d)
	d.Need = max(Pods(e.urgent(needed), z.Capacity), min(1, Pods(newest.concurrency, 1)))
	d.Peak, d.Pods = d.Need, max(level.pods, d.Need)

	// The hold. A held pod that is in use is needed, even where it would not be bought.
	if e.metric == z.Metric {
		d.Peak = max(d.Peak, Pods(e.peak(z), z.Capacity))
		d.Pods = max(d.Pods, d.Peak, Pods(min(e.levels.value(), level.mostHeld), z.Target))
	}
	d.Need = max(d.Need, min(Pods(needed, z.Capacity), d.Pods))
	d.Present = max(d.Need, level.present)
	d.Lasting = max(level.pods, min(d.Need, max(Pods(-e.troughs.value(), z.Capacity), 1)))

	// No pod goes that a request holds, or waits for.
	if d.Outlook.Waiting > 0 {
		counted = now
	}
	d.Peak = max(d.Peak, d.Need, min(ready+d.Outlook.Starting, Pods(counted, z.Capacity)))
	if d.Pods = max(d.Pods, d.Peak); e.tuning.Set || e.tuning.Kept > d.Pods {
		d.Pods, d.Basis = max(d.Pods, e.tuning.Kept), ForGoal
	}
	d.Held = d.Pods - max(d.Need, level.pods)
	e.findWork(z, newest, &d)
	d.Mean = level.load
	return d
}

// observe takes in one closed second, and counts it as it counted while it was the newest.
func (e *estimator) observe(z Sizing, s second) {
	if e.idle() && s.flow == (flow{}) {
		return
	}
	blind := e.wake.blind
	ended := e.time(z, s)
	c := e.count(z, s.flow, s.ready)
	e.endWake(z, s)
	e.pass(z, s, ended)
	if service := e.serviceTime.proven(); blind && !e.wake.blind && service < z.Window.Seconds() {
		// The pile was counted in doubt of its requests, which have proved short.
		e.window.limit(borneOut * e.rates.value() * service)
		e.levels.clear()
	}
	needed, offered := e.needed(z, s.flow, s.ready, c), flow{c.offered, s.rate}
	switch {
	case !s.complete && offered.in(z.Metric) <= e.window.mean().in(z.Metric):
		// A second with a source missing says only that load was at least this.
	case s.flow == flow{} && e.sleeps(z):
		*e = estimator{observer: observer{serviceTime: e.serviceTime, supply: e.supply}, tuning: e.tuning}
	default:
		e.remember(z, s, needed, offered)
	}
}

// remember adds a second to the window, the forecast and the holds.
func (e *estimator) remember(z Sizing, s second, needed float64, offered flow) {
	e.seconds++
	span, rate := windowSeconds(z), e.window.meanWith(offered, briefSeconds).rate
	e.window.add(offered, span)
	h := e.holdOf(z)
	if h.needless || e.metric != z.Metric {
		e.peaks.clear()
		e.levels.clear()
		e.forecast, e.metric = forecast{}, z.Metric
	}
	// A queue's growth is the backlog's to count, and a wake's arrivals rise from nothing.
	queued := s.concurrency > busy(z, s.concurrency, s.ready)
	switch {
	case e.wake.seconds > 0:
		e.forecast = forecast{}
	case queued:
		e.forecast.observe(flow{rate: offered.rate}, e.window.mean(), span)
	default:
		e.forecast.observe(offered, e.window.mean(), span)
	}
	e.peaks.add(e.seconds, h.peakSeconds, e.urgent(needed))
	e.levels.add(e.seconds, h.levelSeconds, h.level)
	e.rates.add(e.seconds, h.peakSeconds, rate)
	e.troughs.add(e.seconds, lastingSeconds, -needed)
	if queued || e.stall.stalled {
		e.queuedUntil = e.seconds + span + max(h.peakSeconds, h.levelSeconds)
	}
}

// peak is the highest need that still counts. One that was bought in doubt of the
// service time is let go early, once requests have proved short.
func (e *estimator) peak(z Sizing) float64 {
	kept := e.peaks.value()
	if service := e.serviceTime.proven(); z.Metric != observe.RPS && service < z.Window.Seconds() {
		kept = min(kept, borneOut*e.rates.value()*service)
	}
	return kept
}

func windowSeconds(z Sizing) int { return max(1, int(z.Window/time.Second)) }

// idle reports whether seconds with no load would change nothing.
func (e *estimator) idle() bool { return e.seconds == 0 }

// quiet reports whether there has been no load for a window.
func (e *estimator) quiet(z Sizing) bool {
	return e.idle() || e.level.quiet && e.level.seconds >= windowSeconds(z)
}
