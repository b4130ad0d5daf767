package load

import (
	"math"
	"time"
)

const (
	// peakHolds fit in a window: for one of them the highest Need keeps its
	// pods. It bridges the lulls within a burst.
	peakHolds = 3
	// shortfallWeight is how many times the slots that were lacking count in the
	// mean. A burst is over before its pods arrive, so they are sized for the next.
	shortfallWeight = 1.5
)

// Demand is the pods that a Revision's load needs, before any rule.
type Demand struct {
	// Newest is the load right now, and Mean the load that counted over the window.
	Newest, Mean float64
	// Passing is the part of Newest that does not count: waiting requests that
	// fewer slots will soon have served.
	Passing float64
	// Need is the pods that the newest load needs at full utilization.
	Need int32
	// Peak is the highest Need that still counts. Need <= Peak.
	Peak int32
	// Pods is the estimate. Need <= Pods, and under constant load it is
	// ceil(load / target). It is 0 only when there is no load to speak of.
	Pods int32
	// Present is the part of Pods that the load now present justifies adding.
	// The rest only keeps pods that exist. Need <= Present <= Pods.
	Present int32
	// Held is the part of Pods that neither the newest load nor the mean needs.
	Held int32
}

// Counted is the newest load that needs a slot of its own.
func (d *Demand) Counted() float64 { return d.Newest - d.Passing }

// Pods is how many pods carry load at perPod each. It forgives the rounding
// error of a mean, saturates, and gives any load at all one pod.
func Pods(load, perPod float64) int32 {
	if load <= 0 {
		return 0
	}
	return int32(min(max(math.Ceil(load/perPod-1e-6), 1), math.MaxInt32))
}

// estimator is the demand estimate: all judgement about load is here and in backlog.
//
// Demand is the highest of three: what the newest load needs, held for part of
// a window; the window's mean at target utilization; and the highest such mean
// of the last window, which stops the count from following every ripple. Once
// load has been constant for a window, zero included, only that load counts.
//
// Its clock is the seconds that it has observed, so a gap in the data ages nothing.
type estimator struct {
	backlog backlog
	// seconds have been observed since load began; 0 is idle.
	seconds int
	window  window
	// peaks and means are in the unit of metric.
	peaks, means highest
	metric       Metric
}

// observe takes in one closed second.
func (e *estimator) observe(z Sizing, s second) {
	if e.idle() && s.flow == (flow{}) {
		return
	}
	counted, weighted := e.backlog.observe(z, s)
	// A second with a source missing says only that load was at least this.
	if !s.complete && weighted.in(z.Metric) <= e.window.mean().in(z.Metric) {
		return
	}
	span := windowSeconds(z)
	settled := e.backlog.level.seconds >= span
	if settled && s.flow == (flow{}) {
		*e = estimator{backlog: backlog{service: e.backlog.service}}
		return
	}
	if e.seconds++; e.seconds == 2 && weighted.in(z.Metric) > e.window.mean().in(z.Metric) {
		e.window.clear() // The first second showed only the request that began the load.
	}
	e.window.add(weighted, span)
	if settled || e.metric != z.Metric {
		e.peaks.clear()
		e.means.clear()
		e.metric = z.Metric
	}
	e.peaks.add(e.seconds, max(1, span/peakHolds), counted.in(z.Metric))
	// A young window's mean is of a few seconds only, and is not worth holding.
	e.means.add(e.seconds, span, e.window.total().in(z.Metric)/float64(span))
}

func windowSeconds(z Sizing) int { return max(1, int(z.Window/time.Second)) }

// idle reports whether seconds with no load would change nothing.
func (e *estimator) idle() bool { return e.seconds == 0 }

func (e *estimator) serviceTime() time.Duration { return e.backlog.service.learned() }

func (e *estimator) assumeServiceTime(d time.Duration) { e.backlog.service.assume(d) }

func (e *estimator) demand(z Sizing, newest flow, ready int32) Demand {
	counted, _ := e.backlog.count(z, newest, ready)
	now, mean := counted.in(z.Metric), e.window.mean().in(z.Metric)
	if e.seconds <= 1 {
		mean = max(mean, now)
	}
	d := Demand{Newest: newest.in(z.Metric), Mean: mean, Passing: newest.in(z.Metric) - now}
	// A request in flight needs a pod even when none is arriving.
	d.Need = max(Pods(now, z.Capacity), min(1, Pods(newest.concurrency, 1)))
	d.Peak, d.Pods = d.Need, Pods(mean, z.Target)
	d.Present = max(d.Need, min(d.Pods, Pods(now, z.Target)))
	unheld := max(d.Need, d.Pods)
	if e.metric == z.Metric {
		d.Peak = max(d.Peak, Pods(e.peaks.value(), z.Capacity))
		d.Pods = max(d.Pods, Pods(e.means.value(), z.Target))
	}
	d.Pods = max(d.Pods, d.Peak)
	d.Held = d.Pods - unheld
	return d
}
