package scaler

import (
	"slices"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/internal/decider"
	"github.com/headroom-autoscaler/headroom/pkg/internal/lifecycle"
	"github.com/headroom-autoscaler/headroom/pkg/internal/load"
)

// maxEntries bounds each list in a Memory, which keeps a stored one small.
const maxEntries = 24

// Memory is what a Scaler needs to carry on where another stopped. It holds
// only what the settings in force can use, so that it seldom changes.
type Memory struct {
	// Demand is the range's held demand; nil with no range.
	Demand *int32
	// Lows and Highs are the delays' windows; nil with no such delay.
	Lows, Highs *decider.Window
	Moves       []decider.Move
	// ServiceTime is how long a request holds a slot; 0 is not known.
	ServiceTime time.Duration
	// IdleSince is the last request, while the buffer's idle timeout runs.
	IdleSince *time.Duration
}

// idleAfter is the silence after which the last request's time is worth keeping.
const idleAfter = 30 * time.Second

// Memory returns what should be stored along with a count of replicas: the
// move to it is already counted.
func (s *Scaler) Memory(now time.Duration, replicas int32) Memory {
	policy, learned := &s.settings.Policy, s.meter.Memory()
	h := s.history.Compact(maxEntries)
	if replicas != s.replicas {
		h.Moved(now, policy, s.replicas)
	}
	m := Memory{Moves: h.Moves, ServiceTime: learned.ServiceTime}
	if policy.Range.IsSet() {
		m.Demand = &h.Demand
	}
	if policy.UpDelay > 0 {
		m.Lows = &h.Lows
	}
	if policy.DownDelay > 0 {
		m.Highs = &h.Highs
	}
	if timeout := policy.Buffer.IdleTimeout; timeout > 0 && now-learned.LastRequest >= min(timeout, idleAfter) {
		m.IdleSince = &learned.LastRequest
	}
	return m
}

// Outdates reports whether m tells a successor something that stored does not.
// Moves are left out, as each is stored with the count that it made; so is
// anything that has merely expired.
func (m *Memory) Outdates(stored *Memory) bool {
	learned := m.ServiceTime > 2*stored.ServiceTime || m.ServiceTime > 0 && 2*m.ServiceTime < stored.ServiceTime
	return learned || !equal(m.Demand, stored.Demand) || !equal(m.IdleSince, stored.IdleSince) ||
		outdates(m.Lows, stored.Lows) || outdates(m.Highs, stored.Highs)
}

func equal[T comparable](a, b *T) bool { return a == b || a != nil && b != nil && *a == *b }

func outdates(w, stored *decider.Window) bool {
	if w == nil || stored == nil {
		return w != nil
	}
	expired := len(stored.Past) - len(w.Past)
	return w.Now != stored.Now || expired < 0 || !slices.Equal(w.Past, stored.Past[expired:])
}

// Restore replaces the history with m, stored along with a count of replicas.
// The load that this Scaler has seen stays.
func (s *Scaler) Restore(now time.Duration, m Memory, replicas int32) {
	s.replicas = replicas
	s.history = decider.NewHistory(&s.settings.Policy, replicas)
	s.history.Moves = slices.Clone(m.Moves)
	if m.Demand != nil {
		s.history.Demand = *m.Demand
	}
	if m.Lows != nil {
		s.history.Lows = decider.Window{Now: m.Lows.Now, Past: slices.Clone(m.Lows.Past)}
	}
	if m.Highs != nil {
		s.history.Highs = decider.Window{Now: m.Highs.Now, Past: slices.Clone(m.Highs.Past)}
	}
	learned := load.Memory{ServiceTime: m.ServiceTime, LastRequest: now}
	if m.IdleSince != nil {
		learned.LastRequest = *m.IdleSince
	}
	s.meter.Restore(learned)
}

// Highs returns the peaks that the scale-down delay remembers.
func (s *Scaler) Highs() decider.Window {
	return decider.Window{Now: s.history.Highs.Now, Past: slices.Clone(s.history.Highs.Past)}
}

// KeepHighs makes the scale-down delay remember these peaks as well as its own.
func (s *Scaler) KeepHighs(w decider.Window) { s.history.Highs = decider.Highest(s.history.Highs, w) }

// Found is a Revision's standing as Serving's objects tell it.
type Found struct {
	Phase lifecycle.Phase
	// For is how long it has been in Phase.
	For         time.Duration
	Initialized bool
	Serve       bool
}

// Resume takes up a Revision in the middle of its life.
func (s *Scaler) Resume(now time.Duration, f Found) {
	s.life = lifecycle.State{Phase: f.Phase, Since: now - max(f.For, 0), Initialized: f.Initialized}
	s.path = lifecycle.NewPath(now, f.Serve)
}

// HoldUntil keeps the count from falling before a time: for a Scaler that has
// not seen the load that its pods were bought for.
func (s *Scaler) HoldUntil(t time.Duration) { s.sight.heldUntil = max(s.sight.heldUntil, t) }
