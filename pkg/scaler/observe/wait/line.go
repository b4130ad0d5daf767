package wait

import "slices"

const (
	// maxCohorts bounds the memory of a long queue.
	maxCohorts = 32
	// dust is a rounding error's worth of requests.
	dust = 1e-9
)

// Line follows the requests of one Revision through its queue, first come
// first served. The zero value is ready for use.
//
// Arrivals so far, less the requests that wait, are the requests that have
// started. The nth request waited from when the first count reached n until the
// second did. A report is a mean over a second, so both are taken at its middle.
// A caller that gives up counts as the oldest starting.
type Line struct {
	totals Totals
	// cohorts wait, oldest first; waiting is their requests.
	cohorts []cohort
	waiting float64
	// late is the arrivals of the second half of the last second.
	late float64
	// now is the middle of the last second, counted from when the queue formed.
	now float64
}

// cohort is requests that arrived evenly between two times.
type cohort struct{ requests, from, to float64 }

// Totals returns the waits that have ended.
func (l *Line) Totals() Totals { return l.totals }

// Arrived returns the requests so far, those that still wait included.
func (l *Line) Arrived() float64 { return l.totals.Requests + l.waiting + l.late }

// Idle reports whether a second with no load would change nothing.
func (l *Line) Idle() bool { return l.late == 0 && len(l.cohorts) == 0 }

// Second takes in a second's arrivals, and the mean number of requests that
// waited in it. It calls ended, unless nil, for the waits that are over.
// It returns the arrivals from the middle of the second before to the middle of this one.
func (l *Line) Second(arrivals, waiting float64, ended func(requests, seconds float64)) (joined float64) {
	// More than half came in the first half, if there is no other way that so many waited.
	early := min(max(arrivals/2, waiting-l.waiting-l.late), arrivals)
	joined = l.late + early
	l.late = arrivals - early
	if len(l.cohorts) == 0 && waiting <= 0 {
		l.end(joined, 0, ended)
		if arrivals == 0 {
			l.cohorts, l.now = nil, 0
		}
		return joined
	}
	if len(l.cohorts) == 0 {
		l.totals.Longest = 0
	}
	l.now++
	l.join(joined)
	// Load beyond the slots that never joined, as on a terminating pod, is not waiting.
	l.start(max(0, l.waiting-waiting), ended)
	return joined
}

// Withdraw takes in that the requests which seemed to wait have not.
func (l *Line) Withdraw() {
	l.end(l.waiting, 0, nil)
	l.cohorts, l.waiting = l.cohorts[:0], 0
}

func (l *Line) join(requests float64) {
	if requests <= dust {
		return
	}
	if len(l.cohorts) == maxCohorts {
		l.mergeClosest()
	}
	l.cohorts = append(l.cohorts, cohort{requests, l.now - 1, l.now})
	l.waiting += requests
}

// mergeClosest makes one of the two neighbours whose span is least for their age.
func (l *Line) mergeClosest() {
	blur := func(i int) float64 { return (l.cohorts[i+1].to - l.cohorts[i].from) / (l.now - l.cohorts[i].from) }
	best := 0
	for i := range len(l.cohorts) - 1 {
		if blur(i) < blur(best) {
			best = i
		}
	}
	l.cohorts[best].requests += l.cohorts[best+1].requests
	l.cohorts[best].to = l.cohorts[best+1].to
	l.cohorts = slices.Delete(l.cohorts, best+1, best+2)
}

// start ends the waits of the oldest requests, evenly over the last second.
func (l *Line) start(requests float64, ended func(requests, seconds float64)) {
	gone := 0
	for done := 0.0; gone < len(l.cohorts) && requests-done > dust; {
		c := &l.cohorts[gone]
		n := min(c.requests, requests-done)
		span := (c.to - c.from) * n / c.requests
		startedAt := l.now - 1 + (done+n/2)/requests
		l.end(n, max(0, startedAt-c.from-span/2), ended)
		c.requests, c.from, done = c.requests-n, c.from+span, done+n
		if c.requests <= dust {
			gone++
		}
	}
	l.cohorts = slices.Delete(l.cohorts, 0, gone)
	if l.waiting -= requests; len(l.cohorts) == 0 || l.waiting <= dust {
		l.cohorts, l.waiting = l.cohorts[:0], 0
	}
}

func (l *Line) end(requests, seconds float64, ended func(requests, seconds float64)) {
	if requests <= 0 {
		return
	}
	l.totals.Add(requests, seconds)
	if ended != nil {
		ended(requests, seconds)
	}
}
