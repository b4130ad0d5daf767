// Package goal estimates the fewest pods that keep requests' waits within a goal.
//
// A few hundred simple rules each drive a model fleet on the real traffic. The
// real fleet follows the cheapest rule whose model keeps the goal, and the goal
// that the models are held to tightens or relaxes with the real waits.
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
	// MaxWait bounds the arrivals that are remembered.
	MaxWait = 10 * time.Minute
)

// Goal is the most that one measure of the wait may be. The zero value is no goal.
type Goal struct {
	// Percentile is the share of requests, in percent, that must stay within Wait. 0 is the mean.
	Percentile uint8
	Wait       time.Duration
}

// IsSet reports whether there is a goal.
func (g Goal) IsSet() bool { return g.Wait > 0 }

// Measure is "mean", or a name such as "p95".
func (g Goal) Measure() string {
	if g.Percentile == 0 {
		return "mean"
	}
	return "p" + strconv.Itoa(int(g.Percentile))
}

// spent is how much of the goal one request uses by waiting for seconds. Under
// either kind of goal, it is met while requests spend at most 1 on average.
func (g Goal) spent(seconds float64) float64 {
	switch {
	case g.Percentile == 0:
		return seconds / g.Wait.Seconds()
	case seconds > g.Wait.Seconds():
		return g.perLate()
	}
	return 0
}

// perLate is what a request spends by being late for a percentile: 20 for p95.
func (g Goal) perLate() float64 { return 100 / float64(100-g.Percentile) }

// Pod describes a Revision's pods.
type Pod struct {
	// Slots is containerConcurrency, at least 1.
	Slots     int32
	StartTime time.Duration
}

// Second is one second of a Revision's load.
type Second struct {
	// Arrivals came in it. InFlight is a mean over it, and so is Waiting, the part with no slot.
	Arrivals, InFlight, Waiting float64
	Ready                       int32
}
