package demand

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

const (
	// A peak is held for a window, as the KPA holds a panic, or for a start time and one of peakHolds in a window if that is longer.
	peakHolds = 3
	// borneOut is how many times the slots that keep up with the highest arrival rate a peak may keep.
	borneOut = 3
	// briefSeconds is the span over which load that waits for nothing is averaged, as in the KPA's panic window.
	briefSeconds = 6
	// ripple is how far above the mean a held mean may be, where requests are
	// long. Their load falls slowly, so a deeper fall is no lull.
	ripple = 1.5
	// lastingSeconds is how long a need must have stood to be more than chance.
	lastingSeconds = 10
)

// estimator is the default demand estimate. Demand is the higher of:
//
//   - what will be needed when a pod ordered now is ready, at full utilization:
//     slots for the arrivals, for their rise and for the backlog that will be left;
//   - the window's mean load at target utilization, with no backlog in it.
//
// Each is held for at least as long as a pod takes to replace, so that the count
// does not follow every ripple. The holds end once load has been absent for a
// window, or constant for a window and a start time.
//
// Its clock is the seconds that it has observed, so a gap in the data ages nothing.
type estimator struct {
	backlog backlog
	// seconds have been observed since load began; 0 is idle.
	seconds  int
	window   window
	forecast forecast
	// peaks and means are in the unit of metric.
	peaks, means, rates highest
	metric              observe.Metric
	// troughs follows the lowest need, negated.
	troughs highest
	// queuedUntil is the second until which a backlog may show in a mean or a hold.
	queuedUntil int
}

// observe takes in one closed second.
func (e *estimator) observe(z Sizing, s second) {
	if e.idle() && s.flow == (flow{}) {
		return
	}
	blind := e.backlog.wake.blind
	c := e.backlog.observe(z, s)
	if service := e.backlog.serviceTime.proven(); blind && !e.backlog.wake.blind && service < z.Window.Seconds() {
		// The pile was counted in doubt of its requests, which have proved short.
		e.window.limit(borneOut * e.rates.value() * service)
		e.means.clear()
	}
	needed, offered := e.needed(z, s.flow, s.ready, c), flow{c.offered, s.rate}
	// A second with a source missing says only that load was at least this.
	if !s.complete && offered.in(z.Metric) <= e.window.mean().in(z.Metric) {
		return
	}
	span, replace := windowSeconds(z), e.backlog.supply.replaceSeconds(z)
	if e.backlog.level.seconds >= span && s.flow == (flow{}) {
		*e = estimator{backlog: backlog{serviceTime: e.backlog.serviceTime, supply: e.backlog.supply}}
		return
	}
	e.seconds++
	rate := e.window.meanWith(offered, briefSeconds).rate
	e.window.add(offered, span)
	if e.backlog.level.seconds >= max(span, replace) || e.metric != z.Metric {
		e.peaks.clear()
		e.means.clear()
		e.forecast, e.metric = forecast{}, z.Metric
	}
	// A queue's growth is the backlog's to count, and a wake's arrivals rise from nothing.
	queued := s.concurrency > busy(z, s.concurrency, s.ready)
	switch {
	case e.backlog.wake.seconds > 0:
		e.forecast = forecast{}
	case queued:
		e.forecast.observe(flow{rate: offered.rate}, e.window.mean(), span)
	default:
		e.forecast.observe(offered, e.window.mean(), span)
	}
	// Requests pile up fast while a pod is replaced, so a mean is held for up to a second window.
	hold, meanHold := max(span, span/peakHolds+replace), span+min(2*replace, span)
	e.peaks.add(e.seconds, hold, needed)
	e.rates.add(e.seconds, hold, rate)
	e.troughs.add(e.seconds, lastingSeconds, -needed)
	if queued || e.backlog.stall.stalled {
		e.queuedUntil = e.seconds + span + max(hold, meanHold)
	}
	// A young window's mean is of a few seconds only, and is not worth holding.
	e.means.add(e.seconds, meanHold, e.window.total().in(z.Metric)/float64(span))
}

// needed is the load to have room for when a pod ordered now is ready.
func (e *estimator) needed(z Sizing, f flow, ready int32, c count) float64 {
	lately := e.window.meanWith(flow{c.offered, f.rate}, briefSeconds)
	now, leastBlock := c.needed, 0
	// Where nothing waits for a slot, one busy second is over before any pod could help.
	switch {
	case z.Metric == observe.RPS:
		now, leastBlock = max(min(f.rate, lately.rate), e.backlog.lastingRate(f)), briefSeconds
	case z.Slots == 0 && ready > 0 && e.backlog.serviceTime.usual() < z.Window.Seconds()/2:
		return min(now, lately.concurrency)
	case z.Slots == 0 || ready == 0:
		return now
	}
	rising := min(now, flow{c.offered, f.rate}.in(z.Metric), lately.in(z.Metric))
	return now + rising*e.forecast.gain(e.backlog.supply.startSeconds(), leastBlock)
}

// peak is the highest need that still counts. One that was bought in doubt of the
// service time is let go early, once requests have proved short.
func (e *estimator) peak(z Sizing) float64 {
	kept := e.peaks.value()
	if service := e.backlog.serviceTime.proven(); z.Metric != observe.RPS && service < z.Window.Seconds() {
		kept = min(kept, borneOut*e.rates.value()*service)
	}
	return kept
}

func windowSeconds(z Sizing) int { return max(1, int(z.Window/time.Second)) }

// idle reports whether seconds with no load would change nothing.
func (e *estimator) idle() bool { return e.seconds == 0 }

func (e *estimator) serviceTime() time.Duration { return e.backlog.serviceTime.learned() }

func (e *estimator) assumeServiceTime(d time.Duration) { e.backlog.serviceTime.assume(d) }

func (e *estimator) demand(z Sizing, newest flow, ready int32) Estimate {
	c := e.backlog.count(z, newest, ready)
	needed, now, mean := e.needed(z, newest, ready, c), newest.in(z.Metric), e.window.mean().in(z.Metric)
	counted := min(needed, now)
	if e.seconds <= 1 {
		mean = max(mean, min(counted, flow{c.offered, newest.rate}.in(z.Metric)))
	}
	d := Estimate{Newest: now, Mean: mean, Passing: now - counted, Outlook: e.backlog.outlook(z, newest, ready)}
	d.Outlook.Rising = needed > now
	// A request in flight needs a pod even when none is arriving.
	d.Need = max(Pods(needed, z.Capacity), min(1, Pods(newest.concurrency, 1)))
	d.Peak, d.Pods = d.Need, Pods(mean, z.Target)
	d.Present = max(d.Need, min(d.Pods, Pods(counted, z.Target)))
	d.Lasting = max(d.Pods, min(d.Need, max(Pods(-e.troughs.value(), z.Capacity), 1)))
	unheld := max(d.Need, d.Pods)
	if e.metric == z.Metric {
		d.Peak = max(d.Peak, Pods(e.peak(z), z.Capacity))
		held := e.means.value()
		if d.Outlook.Long {
			held = min(held, ripple*mean)
		}
		d.Pods = max(d.Pods, Pods(held, z.Target))
	}
	if d.Outlook.Waiting > 0 {
		// No pod is cancelled while a request waits for it.
		d.Peak = max(d.Peak, min(ready+d.Outlook.Starting, Pods(now, z.Capacity)))
	}
	d.Pods = max(d.Pods, d.Peak)
	d.Held = d.Pods - unheld
	e.findWork(z, newest, &d)
	return d
}
