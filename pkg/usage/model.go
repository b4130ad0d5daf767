package usage

import (
	"slices"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe/wait"
)

const (
	// rateMemory is about how many busy seconds the rate of completions rests on.
	rateMemory = 600
	// fullShare of its capacity is where a pod begins to fall behind.
	fullShare = 0.9
)

// Model is the pods that a shadow's counts would have given, and the queue in front of them.
//
// It has the real requests, plus those that the real pods have served and its own
// have not, or less those that it has served first. So while both have the same
// room it says what was measured, and only the difference is a guess.
type Model struct {
	ready int32
	// starting and terminating are oldest first.
	starting, terminating []batch
	// behind is the requests in flight beyond the real ones. It may be negative.
	behind float64
	// completed and served are the real completions and busy slot-seconds, both fading.
	completed, served float64
	inFlight          float64
	line              wait.Line
	// overloaded is set while the real pods are slow from more arrivals than they manage.
	overloaded bool
}

// batch is pods that were asked for, or deleted, at one time.
type batch struct {
	pods int32
	at   time.Duration
}

// Second is what a Model is told each second.
type Second struct {
	// Desired is the shadow's count, and StartTime how long a pod takes to become ready.
	Desired   int32
	StartTime time.Duration
	// Ready, Load and Arrivals are the real ones.
	Ready    int32
	Load     Load
	Arrivals float64
	// Pace has taken in those arrivals.
	Pace Pace
}

// NewModel begins with the real Revision's ready pods.
func NewModel(ready int32) *Model { return &Model{ready: ready} }

// InFlight is its requests as of the last Step.
func (m *Model) InFlight() float64 { return m.inFlight + m.behind }

// Step returns the Model's pods and load in a second that ends now, and the waits that ended in it.
func (m *Model) Step(now time.Duration, s Second) (Pods, Load, wait.Totals) {
	m.scale(now, s)
	load, room := s.Load, s.Load.room(m.ready)
	carried := m.InFlight()
	if load.InFlight = m.serve(s, room); s.Load.Capacity > 0 && s.Load.Quick > 0 {
		load.InFlight = m.share(s, carried, room)
	}

	before := m.line.Totals()
	m.line.Second(s.Arrivals, max(0, load.InFlight-room), nil)
	after := m.line.Totals()
	return Pods{Ready: m.ready, Starting: count(m.starting), Terminating: count(m.terminating)}, load, after.Since(&before)
}

// scale removes the newest pods first, as Kubernetes does.
func (m *Model) scale(now time.Duration, s Second) {
	excess := m.ready + count(m.starting) - s.Desired
	if excess < 0 {
		m.starting = append(m.starting, batch{-excess, now})
	} else if excess > 0 {
		m.terminating = append(m.terminating, batch{excess, now})
		for i := len(m.starting) - 1; i >= 0; i-- {
			cancelled := min(excess, m.starting[i].pods)
			m.starting[i].pods, excess = m.starting[i].pods-cancelled, excess-cancelled
		}
		m.ready -= excess
	}
	// Until a start has been timed, no pod is quicker than the real one that requests wait for.
	untimed := s.StartTime == 0 && s.Ready == 0 && s.Load.InFlight > 0
	for len(m.starting) > 0 && !untimed && now-m.starting[0].at >= s.StartTime {
		m.ready, m.starting = m.ready+m.starting[0].pods, m.starting[1:]
	}
	m.terminating = slices.DeleteFunc(m.terminating, func(b batch) bool { return now-b.at >= observe.DrainTime })
}

// serve returns the requests in flight, given room for so many at once.
func (m *Model) serve(s Second, room float64) float64 {
	running := min(s.Load.InFlight, s.Load.room(s.Ready))
	if running > 0 {
		m.completed, m.served = m.completed*(1-1.0/rateMemory), m.served*(1-1.0/rateMemory)+running
	}
	m.completed += s.Arrivals - (s.Load.InFlight - m.inFlight)
	m.inFlight = s.Load.InFlight
	var rate float64 // The completions of a busy slot in a second.
	if m.served > 0 {
		rate = max(0, m.completed) / m.served
	}

	// Solve n = unserved - rate * min(n, room), which is stable however short the requests are.
	unserved := max(0, m.inFlight+m.behind+rate*running)
	n := unserved / (1 + rate)
	if n > room {
		n = unserved - rate*room
	}
	m.behind = n - m.inFlight
	return n
}

// share takes the place of serve's answer where pods slow as they fill: each then answers at most its capacity.
// It is quicker than the real pods only while those are overloaded, as any other cause would slow it too.
func (m *Model) share(s Second, carried, room float64) float64 {
	full := s.Pace.rate >= fullShare*s.Load.Capacity*float64(s.Ready)
	m.overloaded = s.Pace.Slow(s.Load, s.Ready) && (m.overloaded || full)

	unserved := carried + s.Arrivals
	n := max(unserved/(1+1/s.Load.Quick), unserved-min(float64(m.ready)*s.Load.Capacity, room/s.Load.Quick))
	if !m.overloaded {
		n = max(n, min(s.Load.InFlight, s.Load.room(s.Ready)))
	}
	m.behind = n - m.inFlight
	return n
}

func count(batches []batch) (pods int32) {
	for _, b := range batches {
		pods += b.pods
	}
	return pods
}
