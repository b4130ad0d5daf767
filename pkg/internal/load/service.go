package load

import (
	"math"
	"time"
)

const (
	// serviceMemory is about how many completions the service time rests on.
	serviceMemory = 200
	// storedMemory is the fewest seconds that a stored service time rests on. A
	// second may hold two reports or none, which would swing that of a busy Revision.
	storedMemory = 60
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
	// recent is for decisions, and lasting is to be stored.
	recent, lasting tally
	// previous is the second before; gap is set if a source was missing from it.
	previous second
	gap      bool
	// balance, never above 0, is what must be made up before a completion is sure.
	balance float64
	// stall is the busy slot-seconds since the last completion.
	stall float64
}

// tally is busy slot-seconds and completions, with the older ones fading.
type tally struct{ busy, completed float64 }

func (t *tally) add(busy, completed, keep float64) {
	t.busy, t.completed = (t.busy+busy)*keep, (t.completed+completed)*keep
}

// seconds is the service time, erring long; +Inf with few completions.
func (t *tally) seconds() float64 {
	if sure(t.completed) <= 0 || t.busy <= 0 {
		return math.Inf(1)
	}
	return t.busy / sure(t.completed)
}

// sure is a count of completions less two standard deviations.
func sure(completed float64) float64 { return completed - 2*math.Sqrt(completed) }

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
	v.recent.add(running, done, keep)
	v.lasting.add(running, done, max(keep, 1-1.0/storedMemory))
	if v.stall += running; done >= 0.5 || running == 0 {
		v.stall = 0
	}
}

// usual is the service time in seconds, erring long; +Inf with few completions.
func (v *service) usual() float64 { return v.recent.seconds() }

// stalled is the least service time that fits the present lack of completions.
func (v *service) stalled() float64 {
	// Seeing no event puts the expected number below three, 19 times in 20.
	const unseen = 3
	return v.stall / (unseen + max(0, v.balance+v.previous.arrivals))
}

// learned is the service time to store; 0 is not known.
func (v *service) learned() time.Duration {
	if v.lasting.completed < trusted {
		return 0
	}
	return time.Duration(min(v.lasting.seconds(), longestService.Seconds()) * float64(time.Second))
}

// assume takes in a stored service time, unless more is known already.
func (v *service) assume(d time.Duration) {
	if d > 0 && v.recent.completed < trusted {
		v.recent = tally{d.Seconds() * sure(trusted), trusted}
		v.lasting = v.recent
	}
}
