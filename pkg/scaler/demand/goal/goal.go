// Package goal tunes the demand estimate, so that it keeps requests' waits, or their latency, within a goal on the fewest pods.
//
// A few hundred rules, each a level, a margin and a hold, drive a model fleet each on the real traffic. The
// estimate takes the terms of the cheapest rule whose model keeps the goal, and the goal
// that the models are held to tightens or relaxes with the real waits.
//
// Under a latency goal, a governor first keeps the time on a pod within it, and the waits get what is left.
//
// It is pure. Its clock is the seconds that it is given.
package goal

import (
	"strconv"
	"time"
)

const (
	// MinWait is about the least that reports a second apart can tell from no wait at all.
	MinWait = 100 * time.Millisecond
	// MinLatency is about what the hops from the activator to the app take.
	MinLatency = 5 * time.Millisecond
	// MaxLimit bounds the arrivals that are remembered.
	MaxLimit = 10 * time.Minute
)

// Goal is the most that one measure of the wait, or of the latency, may be. The zero value is no goal.
type Goal struct {
	// Percentile is the share of requests, in percent, that must stay within Limit. 0 is the mean.
	Percentile uint8
	Limit      time.Duration
	// Latency is set if it bounds the time to the answer, and not only the wait for a slot.
	Latency bool
	// Of names the app's histogram that a percentile of the latency is of. Without one, it is the queue-proxy's.
	Of string
}

// IsSet reports whether there is a goal.
func (g Goal) IsSet() bool { return g.Limit > 0 }

// Measure is "mean", or a name such as "p95".
func (g Goal) Measure() string {
	if g.Percentile == 0 {
		return "mean"
	}
	return "p" + strconv.Itoa(int(g.Percentile))
}

// IsTimed reports whether it needs a histogram from the pods.
func (g Goal) IsTimed() bool { return g.Latency && g.Percentile > 0 }

// Kind is the time that it bounds.
func (g Goal) Kind() string {
	if g.Latency {
		return "latency"
	}
	return "wait"
}

func (g Goal) share() float64 { return float64(g.Percentile) / 100 }

// spent is how much of the goal one request uses by waiting for seconds. Under
// either kind of goal, it is met while requests spend at most 1 on average.
func (g Goal) spent(seconds float64) float64 {
	switch {
	case g.Percentile == 0:
		return seconds / g.Limit.Seconds()
	case seconds > g.Limit.Seconds():
		return g.perLate()
	}
	return 0
}

// perLate is what a request spends by being late for a percentile: 20 for p95.
func (g Goal) perLate() float64 { return 100 / float64(100-g.Percentile) }

// Pod describes a Revision's pods.
type Pod struct {
	// Slots is the requests that one takes at once, at least 1.
	Slots float64
	// Alone is set if its concurrency limit is 1.
	Alone     bool
	StartTime time.Duration
}

// Second is one second of a Revision's load.
type Second struct {
	// Arrivals came in it. InFlight is a mean over it, and so is Waiting, the part with no slot.
	Arrivals, InFlight, Waiting float64
	Ready                       int32
	// Joined is the arrivals between the middles of the last two seconds, which is when InFlight is taken.
	// A request holds a slot for ServiceTime seconds, which is 0 until enough have ended to tell.
	Joined, ServiceTime float64

	// Busy is the request-seconds that were measured on pods.
	// Its reports and the waits are out of step, so it is right only as a sum.
	Busy float64
	// Capacity is the requests a second that a pod is known to manage, or 0, of a kind that takes Answer seconds on a pod with room.
	Capacity, Answer float64
	// Futile is set while answers are slow, and a trial of a capacity has shown that more pods do not help.
	Futile bool
	// Wanted is the pods of the last estimate, with no hold. Paced is those that the arrivals ask for. Binds is set if nothing else asks for as many.
	Wanted, Paced int32
	Binds         bool
}
