// Package prewarm learns when a Service's load will return, so that its pods are ready by then.
//
// It follows two series of events: calls, and rushes of load. In each it looks for events that have
// come at even distances, and believes them only if chance would seldom have placed them so.
// Traffic with no pattern therefore gets next to no pod.
//
// Take calls at 0:05, 2:06, 3:10 and 4:05. The first, second and fourth lie two minutes apart, give or
// take a second. So the next is expected from 6:05 to 6:06, and 3:10 is a stray.
//
// It is pure. Time is an argument: a duration since any fixed origin.
package prewarm

import (
	"cmp"
	"math"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

const (
	// Never is a time that does not come.
	Never = time.Duration(math.MaxInt64)
	day   = 24 * time.Hour
	week  = 7 * day

	// quiet is the silence after which a request is a call of its own.
	quiet = 5 * time.Second
	// leadMargin is for a caller that is a little early, and for the ingress to learn of a pod.
	leadMargin = 10 * time.Second
	// lateMargin is for one that is late.
	lateMargin = 20 * time.Second
)

// Traffic is a Service's at one moment.
type Traffic struct {
	// LastArrival is when a request last came.
	LastArrival time.Duration
	// Pods is how many the load would fill at their target, with any backlog left out.
	Pods float64
	// Blind is set while requests may come unseen.
	Blind bool
}

// Learner follows one Service. It is not safe for concurrent use.
type Learner struct {
	calls, rushes series
	rises         rises
	linger        linger
	lastArrival   time.Duration
	// recordedAt is the newest Memory that it is known to hold all of.
	recordedAt time.Duration
}

// New returns a Learner that has seen nothing before now.
func New(now time.Duration) *Learner {
	return &Learner{
		calls: newSeries(&calls), rushes: newSeries(&rushes), rises: rises{at: now},
		lastArrival: now - quiet, recordedAt: -Never,
	}
}

// Observe takes in the traffic. It should be called about once a second while there is any, and at each Forecast's Until.
func (l *Learner) Observe(now time.Duration, t Traffic) {
	arrived := t.LastArrival > l.lastArrival
	if arrived && t.LastArrival-l.lastArrival >= quiet {
		if l.linger = (linger{}); l.calls.add(now, Event{At: t.LastArrival, Pods: 1}) {
			l.linger = chooseLinger(l.calls.Strays)
		}
	} else if arrived || t.Blind {
		l.calls.excuse(now) // An expected call may be among these requests.
	}
	l.lastArrival = max(l.lastArrival, t.LastArrival)
	if rush, found := l.rises.observe(now, t.Pods); found {
		l.rushes.add(now, rush)
	} else if t.Blind {
		l.rushes.excuse(now)
	}
	l.calls.settle(now)
	l.rushes.settle(now)
}

// Resume goes on after a time in which nothing was observed. What was expected in it is no miss.
func (l *Learner) Resume(now time.Duration) {
	l.calls.skip(now)
	l.rushes.skip(now)
	l.rises = rises{at: now}
}

// What is the kind of event that is expected.
type What uint8

const (
	// Call is a request after a regular gap.
	Call What = iota
	// Rush is a rise of the load at a time of day or week.
	Rush
	// Return is another request soon after the last, at any time until At. It starts no pod.
	Return
)

// Expectation is one event that is to come.
type Expectation struct {
	What What
	// At is when it is due, and Start when its Pods are asked for.
	At, Start time.Duration
	Pods      int32
	Period    time.Duration
	// It has come Seen times, and failed to come Missed times.
	Seen, Missed int32
}

// Forecast is what the expectations ask for. The zero value is nothing.
type Forecast struct {
	// Call is set if a pod is wanted for one, and Rush is the pods that are wanted for one.
	Call bool
	Rush int32
	// Soon is the pods that will be wanted so soon that those which exist should stay.
	Soon int32
	// Next is the expectation that has most pods now, or else the first to want any. Its Pods is 0 with none.
	Next Expectation
	// Until is when time alone next changes the Forecast.
	Until time.Duration
}

// Stay is how long before they are wanted pods should rather stay than go: a
// pod that is replaced any sooner saves less than it takes to drain and to start.
func Stay(startTime time.Duration) time.Duration {
	return observe.DrainTime + cmp.Or(startTime, observe.AssumedStart)
}

// Forecast is for pods that take startTime to become ready; 0 is not measured. It expects a Return only if lingers is set.
func (l *Learner) Forecast(now, startTime time.Duration, lingers bool) Forecast {
	f, start := Forecast{Until: Never}, cmp.Or(startTime, observe.AssumedStart)
	for _, s := range [...]*series{&l.calls, &l.rushes} {
		for i := range s.Patterns {
			f.Until = min(f.Until, s.closes(&s.Patterns[i]))
			e, from, until, expected := s.expect(&s.Patterns[i], now)
			if !expected {
				continue
			}
			e.Start = from - start - start/8 - leadMargin
			f.add(now, &e, until, Stay(startTime))
		}
	}
	if k, until := &l.linger, l.lastArrival+l.linger.keep; lingers && now < until {
		f.add(now, &Expectation{What: Return, At: until, Start: l.lastArrival, Pods: 1, Seen: k.returned, Missed: k.gaps - k.returned}, until, 0)
	}
	return f
}

// add takes in an expectation whose pods are wanted until a time.
func (f *Forecast) add(now time.Duration, e *Expectation, until, stay time.Duration) {
	switch {
	case now < e.Start:
		if until = e.Start; now >= e.Start-stay {
			f.Soon = max(f.Soon, e.Pods)
		}
	case e.What == Rush:
		f.Rush = max(f.Rush, e.Pods)
	case e.What == Return:
		f.Soon = max(f.Soon, e.Pods)
	default:
		f.Call = true
	}
	f.Until = min(f.Until, until)
	if next := &f.Next; next.Pods == 0 || cmp.Or(cmp.Compare(max(e.Start, now), max(next.Start, now)), cmp.Compare(next.Pods, e.Pods), cmp.Compare(e.At, next.At)) < 0 {
		*next = *e
	}
}
