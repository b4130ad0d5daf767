package prewarm

import (
	"cmp"
	"slices"
	"time"
)

// recordEvery is how long what has been learned may wait to be stored, unless a pattern has begun or ended.
const recordEvery = 15 * time.Minute

// Memory is all that a Learner had learned at one time.
type Memory struct {
	At            time.Duration
	Calls, Rushes Series
}

// Memory returns nil if there has been no event.
func (l *Learner) Memory(now time.Duration) *Memory {
	if l.calls.newest() == -Never && l.rushes.newest() == -Never {
		return nil
	}
	return &Memory{At: now, Calls: l.calls.clone(), Rushes: l.rushes.clone()}
}

// Outdates reports whether it is time to replace a stored Memory, which may be nil.
func (l *Learner) Outdates(now time.Duration, stored *Memory) bool {
	if stored == nil {
		return len(l.calls.Patterns)+len(l.rushes.Patterns) > 0 || slices.ContainsFunc(l.rushes.Strays, func(e Event) bool { return now-e.At >= recordEvery })
	}
	return max(l.calls.revisedAt, l.rushes.revisedAt) > stored.At || max(l.calls.changedAt, l.rushes.changedAt) > stored.At && now-stored.At >= recordEvery
}

// Stored notes that a Memory of this Learner's has been stored, so that no older one is taken for news.
func (l *Learner) Stored(m *Memory) { l.recordedAt = max(l.recordedAt, m.At) }

// Supersedes reports whether a newer Memory than m has been stored.
func (l *Learner) Supersedes(m *Memory) bool { return l.recordedAt > m.At }

// Shift adds to each time in it, which moves it to a clock with another origin.
func (m *Memory) Shift(by time.Duration) {
	m.At += by
	for _, s := range [...]*Series{&m.Calls, &m.Rushes} {
		lists := [][]Event{s.Strays}
		for _, p := range s.Patterns {
			lists = append(lists, p.Events)
		}
		for _, events := range lists {
			for i := range events {
				events[i].At += by
			}
		}
	}
}

// Restore takes in what another Learner stored, unless it has something newer. The events that it has seen since stay.
func (l *Learner) Restore(now time.Duration, m *Memory) {
	if m.At <= l.recordedAt {
		return
	}
	l.recordedAt = m.At
	l.calls.restore(now, &m.Calls)
	l.rushes.restore(now, &m.Rushes)
}

func (s *series) restore(now time.Duration, stored *Series) {
	own := slices.Clone(s.Strays)
	for i := range s.Patterns {
		own = append(own, s.Patterns[i].Events...)
	}
	slices.SortFunc(own, func(a, b Event) int { return cmp.Compare(a.At, b.At) })

	*s = newSeries(s.kind)
	s.Series = stored.clone()
	for i := range s.Patterns {
		s.Patterns[i].fit()
	}
	// Two processes see one event at slightly different times.
	after := s.newest() + max(quiet, s.lasts)/2
	for _, e := range slices.Compact(own) {
		if e.At > after {
			s.skip(e.At)
			s.add(e.At+s.lasts, e)
		}
	}
	s.skip(now)
}

func (s *Series) newest() time.Duration {
	newest := -Never
	if n := len(s.Strays); n > 0 {
		newest = s.Strays[n-1].At
	}
	for i := range s.Patterns {
		events := s.Patterns[i].Events
		newest = max(newest, events[len(events)-1].At)
	}
	return newest
}

func (s *Series) clone() Series {
	c := Series{Patterns: slices.Clone(s.Patterns), Strays: slices.Clone(s.Strays)}
	for i := range c.Patterns {
		c.Patterns[i].Events = slices.Clone(c.Patterns[i].Events)
	}
	return c
}

// Sound reports whether a Learner could have had this Memory.
func (m *Memory) Sound() bool { return m.Calls.sound(&calls) && m.Rushes.sound(&rushes) }

func (s *Series) sound(k *kind) bool {
	unsound := func(p Pattern) bool {
		return len(p.Events) < 2 || len(p.Events) > k.remembered || !soundEvents(p.Events) || p.Period < leastPeriod/2 || p.Period > week ||
			p.Cycle < 1 || time.Duration(p.Cycle) > 1000*week/p.Period || p.Seen < 0 || p.Missed < 0 || p.Spare < 0 || p.Spare >= missLimit
	}
	return len(s.Patterns) <= k.patterns && !slices.ContainsFunc(s.Patterns, unsound) && len(s.Strays) <= k.strays && soundEvents(s.Strays)
}

func soundEvents(events []Event) bool {
	return slices.IsSortedFunc(events, func(a, b Event) int { return cmp.Compare(a.At, b.At) }) &&
		!slices.ContainsFunc(events, func(e Event) bool { return e.Pods < 1 || e.Pods > mostPods })
}
