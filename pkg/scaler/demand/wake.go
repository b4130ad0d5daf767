package demand

import "math"

const (
	// blindPods is the most pods for a wake's pile, while no request has ended. A pod of one
	// slot is most often for requests that fill it, so there it is blindSingles, or those for a second's arrivals.
	blindPods, blindSingles = 8, 64
	// A pile is a batch if it is batchRatio times what the newest arrivals would have made.
	batchRatio = 4
	// reportLag is the seconds from a pod's readiness until the reports show what it has answered.
	reportLag = 2
)

// wake follows the requests that pile up while no pod is ready, until the first pods have dealt with them.
// That pile says how long a start takes, and not how many pods are needed.
//
// Retries count among the arrivals. With too few slots for them, each caller
// reaches one just as it gives up, and the retries never end.
type wake struct {
	// seconds have passed since it began, and served since a pod was ready. With no wake, both are 0.
	seconds, served int
	// blind is set if no service time was known as it began, and batch if its requests came at once.
	blind, batch bool
}

// begin takes in a second before it is counted.
func (w *wake) begin(s second, v *serviceTime) {
	switch {
	case s.concurrency == 0:
		*w = wake{}
	case s.ready == 0 && (w.seconds == 0 || w.served > 0):
		*w = wake{blind: math.IsInf(v.usual(), 1)}
		fallthrough
	case w.seconds > 0:
		w.batch = w.isBatch(s.flow)
		if w.seconds++; s.ready > 0 {
			w.served++
		}
	}
}

// timed is the running requests that count towards a service time. The report
// of a pod's first second is mostly from before, and would make them look long.
func (w *wake) timed(running float64) float64 {
	if w.served == 1 && !w.batch {
		return 0
	}
	return running
}

func (w *wake) isBatch(f flow) bool {
	return w.batch || w.served == 0 && f.concurrency > batchRatio*(f.rate+unseen)*float64(max(w.seconds, 1))
}

// holds reports whether a load is a wake's pile.
func (w *wake) holds(f flow, ready int32) bool { return (ready == 0 || w.seconds > 0) && !w.isBatch(f) }

// rate is the arrivals a second that have made a pile and still go on. A mean that began at silence lags behind it.
func (w *wake) rate(f flow) float64 {
	if w.seconds < 2 || w.batch {
		return 0
	}
	return min(f.rate, f.concurrency/float64(w.seconds))
}

// longest is the most seconds that a request can have been seen to take.
func (w *wake) longest() float64 { return float64(max(0, w.served-reportLag)) }

// countPile counts a wake's pile. It takes no request to be longer than it is known to be, or than the pods have served.
func (e *estimator) countPile(z Sizing, f flow, ready int32) count {
	service, usual, longest := e.serviceTime.believed(), e.serviceTime.usual(), e.wake.longest()
	unknown := math.IsInf(usual, 1)
	if !unknown && !e.wake.blind {
		longest = max(longest, usual)
	}
	if z.Slots == 0 && ready > 0 {
		// The pile is on the first pods, and no other can take it.
		load := min(f.concurrency, e.arrivedIn(f, max(longest, float64(e.wake.served))))
		return count{needed: load, offered: load}
	}
	var most count
	if ready > 0 || !unknown {
		most = e.countAt(z, f, ready, min(service, longest), min(usual, longest))
	}
	if !unknown {
		return most
	}
	pods := float64(blindPods)
	if z.Slots == 1 {
		pods = max(blindSingles, f.rate/z.Target)
	}
	c := e.countAt(z, f, ready, service, usual)
	return count{needed: max(most.needed, min(c.needed, pods*z.Capacity)), offered: max(most.offered, min(c.offered, pods*z.Target))}
}

func (e *estimator) arrivedIn(f flow, seconds float64) float64 {
	return rateMargin * max(f.rate, e.rate) * seconds
}

// endWake ends it once the pile has gone, or its requests have proved long enough to need a slot each.
func (e *estimator) endWake(z Sizing, s second) {
	if e.wake.seconds > 0 && !e.wake.batch && (s.ready == 0 || e.supply.starting > 0) {
		e.plateau, e.level = plateau{}, level{} // A queue that stands says nothing of pods that have yet to come.
	}
	room := busy(z, s.concurrency, s.ready)
	if z.Slots == 0 {
		room = e.arrivedIn(s.flow, float64(e.wake.served))
	}
	if s.ready > 0 && (s.concurrency <= room || e.wake.longest() >= e.drain()) {
		e.wake = wake{}
	}
}
