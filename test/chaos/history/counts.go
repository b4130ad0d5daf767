package history

import (
	"slices"
	"time"
)

const (
	// fresh is how long a report stands for the load.
	fresh = 4 * time.Second
	// sustained is how long a load must have lasted for any fresh data to show it.
	sustained = fresh + 2*time.Second
	// inTransit is how long a write may take to reach the API server. A successor knows only when it was sent.
	inTransit = 500 * time.Millisecond
	// handover is how long load is remembered around a deploy: a window, by a leader that may have stalled first.
	handover = 20 * time.Second
)

// move is a change of count by Headroom.
type move struct {
	*Revision
	// older is the Revisions before this one, and earlier its counts before this move.
	older   []Revision
	earlier []Count
	from    int
	to      Count
}

func (m move) up() bool { return m.to.Replicas > m.from }

func (s *Service) moves(yield func(move) bool) {
	for r := range s.Revisions {
		counts := s.Revisions[r].Counts
		for i := 1; i < len(counts) && !s.KPA; i++ {
			if !yield(move{&s.Revisions[r], s.Revisions[:r], counts[:i], counts[i-1].Replicas, counts[i]}) {
				return
			}
		}
	}
}

// bounds holds each Revision to its ceiling, and to its floor until it is replaced.
func (c *checker) bounds(s *Service) {
	for _, r := range s.Revisions {
		for _, count := range r.Counts {
			if n := count.Replicas; n < s.Min && !r.replacedBy(count.To) || s.Max > 0 && n > s.Max {
				c.report(Bounds, count.To, r.Name, "%d pods, outside %d to %d", n, s.Min, s.Max)
			}
		}
	}
}

func (c *checker) velocity(s *Service, m move) {
	rule, sign := s.Down, -1
	if m.up() {
		rule, sign = s.Up, 1
	}
	if rule.Period == 0 || s.exempt(m) {
		return
	}
	// Times are not known exactly, so any count that may have been in force a period earlier will do.
	began := Span{m.to.From - rule.Period - inTransit, m.to.To - rule.Period + inTransit}
	bases := during(m.earlier, began)
	if m.up() {
		bases = append(bases, s.inherited(m, began.From)...)
	}
	if !slices.ContainsFunc(bases, func(base int) bool { return sign*(m.to.Replicas-base) <= rule.change(base) }) {
		c.report(Velocity, m.to.To, m.Name, "from %d to %d pods, with %v %s earlier", m.from, m.to.Replicas, bases, rule.Period)
	}
}

// exempt reports whether a bound or waking forces a move, or a replaced Revision gives up its pods. activation-scale
// is a floor that comes and goes with demand, so the steps up to it and from it to zero are a bound's.
func (s *Service) exempt(m move) bool {
	to := m.to.Replicas
	if m.up() {
		return to <= max(s.Min, s.Activation, 1)
	}
	return to == s.Max || to == 0 && m.from == s.Activation || m.replacedBy(m.to.To)
}

// inherited returns the counts that a Revision may go on from because it has been taking over traffic since a time:
// those that its predecessors had, and what the callers filled.
func (s *Service) inherited(m move, since time.Duration) []int {
	var counts []int
	for _, old := range m.older {
		if !old.replacedBy(since - handover) {
			remembered := Span{m.earlier[0].From - handover, m.to.To + inTransit}
			counts = append(counts, during(old.Counts, remembered)...)
			counts = append(counts, s.filledBy(slices.Max(s.callers(remembered))))
		}
	}
	return counts
}

// freshData finds a scale-down that was made without data: while reports were cut off, or to fewer pods than the
// callers of that moment were filling, which no fresh report could have allowed.
func (c *checker) freshData(s *Service, m move) {
	if m.up() || s.Max > 0 && m.to.Replicas >= s.Max {
		return
	}
	for _, f := range c.Faults {
		if f.NoReports != nil && m.to.From > f.NoReports.From+fresh && m.to.To < f.NoReports.To && !m.replacedBy(m.to.To) {
			c.report(FreshData, m.to.To, m.Name, "from %d to %d pods during %q", m.from, m.to.Replicas, f.Name)
		}
	}
	// A caller whose requests fail is no load, and one that another Revision may have served is none of this one's.
	before := Span{m.to.From - sustained, m.to.To}
	failing := slices.ContainsFunc(s.Lost, func(loss Loss) bool { return loss.overlaps(before) })
	shared := m.replacedBy(before.To) || slices.ContainsFunc(m.older, func(old Revision) bool { return !old.replacedBy(before.From) })
	if callers := slices.Min(s.callers(before)); m.to.Replicas*s.Capacity < callers && !failing && !shared {
		c.report(FreshData, m.to.To, m.Name, "from %d to %d pods of %d slots, under %d callers", m.from, m.to.Replicas, s.Capacity, callers)
	}
}

// callers returns each number of callers that there was in a span.
func (s *Service) callers(span Span) []int {
	levels := []int{0}
	for _, level := range s.Levels {
		if level.At <= span.From {
			levels[0] = level.Callers
		} else if level.At <= span.To {
			levels = append(levels, level.Callers)
		}
	}
	return levels
}

func (s *Service) filledBy(callers int) int { return (callers + s.Capacity - 1) / s.Capacity }
