package load

import (
	"math"
	"time"
)

const (
	// serviceMemory is about how many completions the service time rests on.
	serviceMemory = 200
	// trusted is the completions behind a service time that is worth storing.
	trusted = 16
	// longestService keeps a stored service time within a time.Duration.
	longestService = 24 * time.Hour
)

// service learns how long a request holds a slot: busy slot-seconds over completions.
//
// Nobody reports completions. They are the arrivals that are no longer in
// flight, counted late rather than early, so that an error makes requests look long.
type service struct {
	busy, completed float64
	// previous is the second before; gap is set if a source was missing from it.
	previous second
	gap      bool
	// balance, never above 0, is what must be made up before a completion is sure.
	balance float64
	// stall is the busy slot-seconds since the last completion.
	stall float64
}

func (v *service) observe(s second, running float64) {
	v.balance += v.previous.arrivals - (s.concurrency - v.previous.concurrency)
	if v.gap || !s.complete {
		v.balance = -s.arrivals // They may all be in flight already.
	}
	done := max(v.balance, 0)
	if v.balance -= done; s.flow == (flow{}) {
		v.balance = 0
	}
	v.previous, v.gap = s, !s.complete
	// With no ready pod, a request that leaves has given up, and says nothing of its length.
	if !s.complete || s.ready == 0 {
		return
	}
	keep := 1 / (1 + done/serviceMemory)
	v.busy, v.completed = (v.busy+running)*keep, (v.completed+done)*keep
	if v.stall += running; done >= 0.5 || running == 0 {
		v.stall = 0
	}
}

// sure is a count of completions less two standard deviations.
func sure(completed float64) float64 { return completed - 2*math.Sqrt(completed) }

// usual is the service time in seconds, erring long; +Inf with few completions.
func (v *service) usual() float64 {
	if sure(v.completed) <= 0 || v.busy <= 0 {
		return math.Inf(1)
	}
	return v.busy / sure(v.completed)
}

// stalled is the least service time that fits the present lack of completions.
func (v *service) stalled() float64 {
	// Seeing no event puts the expected number below three, 19 times in 20.
	const unseen = 3
	return v.stall / (unseen + max(0, v.balance+v.previous.arrivals))
}

// learned is the service time to store; 0 is not known.
func (v *service) learned() time.Duration {
	if v.completed < trusted {
		return 0
	}
	return time.Duration(min(v.usual(), longestService.Seconds()) * float64(time.Second))
}

// assume takes in a stored service time, unless more is known already.
func (v *service) assume(d time.Duration) {
	if d > 0 && v.completed < trusted {
		v.busy, v.completed = d.Seconds()*sure(trusted), trusted
	}
}
