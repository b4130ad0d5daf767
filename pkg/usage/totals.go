// Package usage adds up what a Service's requests waited and what its pods
// cost. It has no clock: time is a duration since any fixed origin.
package usage

import (
	"math"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe/wait"
)

// State is what a pod is doing.
type State int

// A ready pod is Busy for the share of it that is in use, and Spare for the rest.
const (
	Busy State = iota
	Spare
	Starting
	Terminating
)

func (s State) String() string { return [...]string{"busy", "spare", "starting", "terminating"}[s] }

// Seconds is time by State.
type Seconds [Terminating + 1]float64

// Totals is the usage of some stretch of time.
type Totals struct {
	Pods, GPUs Seconds
	Waits      wait.Totals
	// Spent is the seconds that requests were in flight, their waits included.
	Spent float64
	// Slow is the seconds in which callers were slowed, and Peak the most requests in flight.
	Slow, Peak float64
	Wakes      Wakes
}

// Merge adds u, times weight.
func (t *Totals) Merge(u *Totals, weight float64) {
	for state := range t.Pods {
		t.Pods[state] += weight * u.Pods[state]
		t.GPUs[state] += weight * u.GPUs[state]
	}
	t.Waits.Merge(&u.Waits, weight)
	t.Spent, t.Slow, t.Peak = t.Spent+weight*u.Spent, t.Slow+weight*u.Slow, max(t.Peak, u.Peak)
	t.Wakes = Wakes{t.Wakes.Cold + weight*u.Wakes.Cold, t.Wakes.Avoided + weight*u.Wakes.Avoided, t.Wakes.Wasted + weight*u.Wakes.Wasted}
}

// Pods counts those of one Revision.
type Pods struct{ Ready, Starting, Terminating int32 }

// Load is a Revision's at one moment.
type Load struct {
	// InFlight is requests, waiting ones included. Slots is how many a pod serves at once; 0 is any number.
	InFlight float64
	Slots    int32
	// Fills is how many pods the load would fill in the Revision's metric. It counts where Slots is 0.
	Fills float64
	// Working is how many pods the app's own gauges fill, or the arrivals at a learned capacity. They are busy whatever is in flight.
	Working float64
	// Quick is how many seconds an answer takes on a pod with room, and Capacity how many a pod gives in a second. 0 is not known.
	Quick, Capacity float64
}

// room is how many requests so many ready pods serve at once.
func (l Load) room(ready int32) float64 {
	if l.Slots == 0 && ready > 0 {
		return math.Inf(1)
	}
	return float64(ready) * float64(l.Slots)
}

// Of returns what pods that each hold so many GPUs use in some seconds, without the requests' times.
func Of(pods Pods, gpus float64, load Load, seconds float64) (t Totals) {
	busy := load.Fills
	if load.Slots > 0 {
		busy = load.InFlight / float64(load.Slots)
	}
	busy = min(max(busy, load.Working), float64(pods.Ready))
	counts := Seconds{Busy: busy, Spare: float64(pods.Ready) - busy, Starting: float64(pods.Starting), Terminating: float64(pods.Terminating)}
	for state, n := range counts {
		t.Pods[state], t.GPUs[state] = n*seconds, n*seconds*gpus
	}
	t.Peak = load.InFlight
	return t
}
