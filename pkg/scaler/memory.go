package scaler

import (
	"slices"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand/capacity"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand/goal"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

// maxEntries bounds each list in a Memory, which keeps a stored one small.
const maxEntries = 24

// Memory is what a Scaler needs to carry on where another stopped. It holds
// only what the settings in force can use, so that it seldom changes.
type Memory struct {
	// Demand is the range's held demand; nil with no range.
	Demand *int32
	// Lows and Highs are the delays' windows; nil with no such delay.
	Lows, Highs *rules.Window
	Moves       []rules.Move
	// ServiceTime is how long a request holds a slot; 0 is not known.
	ServiceTime time.Duration
	// Goal is what keeps a goal. It goes with each change of count, so only the first, or a change of its reach, outdates a Memory.
	Goal *goal.Memory
	// Capacity is what a pod that slows can take.
	Capacity capacity.Memory
	// IdleSince is the last request, while the buffer's idle timeout runs.
	IdleSince *time.Duration
	// LostAt is when an earlier Memory was found unreadable, while the count holds for that.
	LostAt *time.Duration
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
	m := Memory{Moves: h.Moves, ServiceTime: learned.ServiceTime, Goal: learned.Goal, Capacity: learned.Capacity}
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
	if s.lostAt != nil && now-*s.lostAt < s.lookBack() {
		m.LostAt = s.lostAt
	}
	return m
}

// Outdates reports whether m tells a successor something that stored does not.
// Moves are left out, as each is stored with the count that it made; so is
// anything that has merely expired.
func (m *Memory) Outdates(stored *Memory) bool {
	learned := m.ServiceTime > 2*stored.ServiceTime || m.ServiceTime > 0 && 2*m.ServiceTime < stored.ServiceTime
	learned = learned || m.Goal != nil && (stored.Goal == nil || stored.Goal.Goal != m.Goal.Goal || stored.Goal.Pressure.Reach != m.Goal.Pressure.Reach)
	learned = learned || !m.Capacity.Like(stored.Capacity)
	return learned || !equal(m.Demand, stored.Demand) || !equal(m.IdleSince, stored.IdleSince) ||
		outdates(m.Lows, stored.Lows) || outdates(m.Highs, stored.Highs)
}

func equal[T comparable](a, b *T) bool { return a == b || a != nil && b != nil && *a == *b }

func outdates(w, stored *rules.Window) bool {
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
	s.history = rules.NewHistory(&s.settings.Policy, replicas)
	s.history.Moves = slices.Clone(m.Moves)
	if m.Demand != nil {
		s.history.Demand = *m.Demand
	}
	if m.Lows != nil {
		s.history.Lows = rules.Window{Now: m.Lows.Now, Past: slices.Clone(m.Lows.Past)}
	}
	if m.Highs != nil {
		s.history.Highs = rules.Window{Now: m.Highs.Now, Past: slices.Clone(m.Highs.Past)}
	}
	learned := demand.Memory{ServiceTime: m.ServiceTime, LastRequest: now, Goal: m.Goal, Capacity: m.Capacity}
	if m.IdleSince != nil {
		learned.LastRequest = *m.IdleSince
	}
	s.meter.Restore(learned, s.settings.Policy.Buffer.Remove(replicas))
	if s.lostAt = m.LostAt; s.lostAt != nil {
		s.freshness.holdUntil(*s.lostAt + s.lookBack())
	}
}

// lookBack is how long the count holds after a Memory is lost: any delay may
// have just begun, and any velocity be spent.
func (s *Scaler) lookBack() time.Duration {
	policy := &s.settings.Policy
	return max(s.settings.Sizing.Window, policy.DownDelay, policy.Down.Period())
}
