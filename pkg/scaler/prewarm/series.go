package prewarm

import (
	"cmp"
	"slices"
	"time"
)

// kind is what sets one series apart from the other.
type kind struct {
	what What
	// reach is the furthest from its time that an event may come. lasts is how long after its time it is known, and has its pods.
	reach, lasts time.Duration
	// byCalendar allows only a day or a week as a period.
	byCalendar bool
	// doubt is the benefit of it that a young series gets. See credible.
	doubt time.Duration
	// These keep a Memory within its size: a pattern's events, the patterns, and the strays and their age.
	remembered, patterns, strays int
	oldest                       time.Duration
}

var (
	calls  = kind{what: Call, reach: 2 * time.Minute, doubt: 9 * time.Minute, remembered: mostRemembered, patterns: 6, strays: 128, oldest: 3*day + time.Hour}
	rushes = kind{what: Rush, reach: 15 * time.Minute, lasts: riseSpan, byCalendar: true, doubt: 2 * time.Hour, remembered: 5, patterns: 6, strays: 32, oldest: 2*week + time.Hour}
)

const (
	// mostRemembered is enough for a window to cover a caller that is off its time now and then.
	mostRemembered = 24
	// mistaken is how often a stray may be taken for such a caller.
	mistaken = 0.05
)

// Series is what has been learned of one kind of event.
type Series struct {
	Patterns []Pattern
	// Strays are the events that no pattern explains, oldest first.
	Strays []Event
}

type series struct {
	Series
	*kind
	// changedAt is when it last changed, and revisedAt when a pattern last began or ended.
	changedAt, revisedAt time.Duration
}

func newSeries(k *kind) series { return series{kind: k, changedAt: -Never, revisedAt: -Never} }

// add takes in the newest event, and reports whether it is a stray.
func (s *series) add(now time.Duration, e Event) bool {
	s.settle(now)
	s.changedAt = now
	var best *Pattern
	for i := range s.Patterns {
		p := &s.Patterns[i]
		if from, until := p.window(0); from <= e.At && e.At <= until && like(e.Pods, p.pods) && (best == nil || p.Seen > best.Seen) {
			best = p
		}
	}
	if best != nil {
		s.hit(best, e)
		return false
	}
	s.Strays = slices.DeleteFunc(append(s.Strays, e), func(old Event) bool { return old.At < e.At-s.oldest })
	for i := range s.Patterns {
		if s.followClocks(now, &s.Patterns[i]) {
			return false
		}
	}
	p, found := s.discover()
	if found && !slices.ContainsFunc(s.Patterns, p.repeats) {
		s.adopt(now, p)
	}
	if len(s.Strays) > s.strays {
		least := slices.Index(s.Strays, slices.MinFunc(s.Strays, func(a, b Event) int { return cmp.Compare(a.Pods, b.Pods) }))
		s.Strays = slices.Delete(s.Strays, least, least+1)
	}
	return !found
}

// like reports whether an event of some size is large enough to stand for one of another.
func like(pods, other int32) bool { return 2*int64(pods) >= int64(other) }

// hit gives a pattern its next event. Only now are its first ones no strays: had it been chance, they might be another's.
func (s *series) hit(p *Pattern, e Event) {
	s.Strays = slices.DeleteFunc(s.Strays, func(stray Event) bool { return stray == e || slices.Contains(p.Events, stray) })
	p.hit(e, s.kind)
}

// adopt adds a pattern. With no room, the smallest that has been right least often makes way.
func (s *series) adopt(now time.Duration, p Pattern) {
	p.fit()
	s.Patterns, s.revisedAt = append(s.Patterns, p), now
	if len(s.Patterns) > s.patterns {
		slices.SortStableFunc(s.Patterns, func(a, b Pattern) int {
			return cmp.Or(cmp.Compare(b.pods, a.pods), cmp.Compare(b.Seen-b.Missed, a.Seen-a.Missed))
		})
		s.Patterns = s.Patterns[:s.patterns]
	}
}

// settle ends each cycle whose event can no longer come.
func (s *series) settle(now time.Duration) {
	for i := len(s.Patterns) - 1; i >= 0; i-- {
		p := &s.Patterns[i]
		for p.Spare >= 0 && now >= s.closes(p) {
			if j := s.offTime(p, p.due()); j >= 0 {
				s.hit(p, s.Strays[j])
			} else {
				p.miss()
				s.followClocks(now, p)
			}
			s.changedAt = now
		}
		if p.Spare < 0 {
			s.Patterns, s.revisedAt = slices.Delete(s.Patterns, i, i+1), now
		}
	}
}

func (k *kind) reachAt(period time.Duration) time.Duration { return min(k.reach, period/3) }

func (s *series) closes(p *Pattern) time.Duration {
	_, until := p.window(0)
	return max(until, p.due()+s.reachAt(p.Period)) + s.lasts + time.Second
}

// followClocks moves a pattern whose last event came an hour early or late, and reports whether it did.
func (s *series) followClocks(now time.Duration, p *Pattern) bool {
	if p.Cycle == 1 || p.Period < 3*time.Hour {
		return false
	}
	for _, by := range [...]time.Duration{-time.Hour, time.Hour} {
		if i := s.offTime(p, p.due()-p.Period+by); i >= 0 {
			s.Strays, s.revisedAt = slices.Delete(s.Strays, i, i+1), now
			p.shift(by)
			return true
		}
	}
	return false
}

// offTime returns the stray that is a pattern's event for a time, early or late, or -1.
// The more strays there are, the nearer it has to be.
func (s *series) offTime(p *Pattern, due time.Duration) int {
	i := s.nearest(due, s.reachAt(p.Period), p.pods)
	if i < 0 {
		return i
	}
	since := due - max(3*p.Period, time.Hour)
	others := s.count(since, p.pods) - 1
	if float64(others)*2*(s.Strays[i].At-due).Abs().Seconds() > mistaken*(due-since).Seconds() {
		return -1
	}
	return i
}

// nearest returns the stray of a like size that is nearest to a time, and within reach of it, or -1.
func (s *series) nearest(at, reach time.Duration, pods int32) int {
	best := -1
	for i := s.from(at - reach); i < len(s.Strays) && s.Strays[i].At <= at+reach; i++ {
		if e := s.Strays[i]; like(e.Pods, pods) && (best < 0 || (e.At-at).Abs() < (s.Strays[best].At-at).Abs()) {
			best = i
		}
	}
	return best
}

// from returns the first stray at or after a time.
func (s *series) from(at time.Duration) int {
	i, _ := slices.BinarySearchFunc(s.Strays, at, func(e Event, at time.Duration) int { return cmp.Compare(e.At, at) })
	return i
}

// count is the strays of a like size since a time.
func (s *series) count(since time.Duration, pods int32) (n int) {
	for _, e := range s.Strays[s.from(since):] {
		if like(e.Pods, pods) {
			n++
		}
	}
	return n
}

// excuse says that an event may be coming unseen.
func (s *series) excuse(now time.Duration) {
	for i := range s.Patterns {
		p := &s.Patterns[i]
		from, until := p.window(0)
		p.excused = p.excused || from <= now && now <= until+s.lasts
	}
}

// skip passes over the cycles that have begun unobserved.
func (s *series) skip(now time.Duration) {
	for i := range s.Patterns {
		p := &s.Patterns[i]
		if closes := s.closes(p); now >= closes {
			p.advance(int32((now-closes)/p.Period) + 1) //nolint:gosec // Minutes since a stored time fit.
		}
		from, _ := p.window(0)
		p.excused = now >= from
	}
}

// expect returns a pattern's next event that may still come, and from when until when it needs its pods.
func (s *series) expect(p *Pattern, now time.Duration) (e Expectation, from, until time.Duration, expected bool) {
	for ahead := range int32(len(p.Absent) + 1) {
		if from, until = p.window(ahead); now < until+s.lasts+lateMargin && !p.absent(ahead) {
			at := p.due() + time.Duration(ahead)*p.Period
			return Expectation{What: s.what, At: at, Pods: p.pods, Period: p.Period, Seen: p.Seen, Missed: p.Missed}, from, until + s.lasts + lateMargin, true
		}
	}
	return e, 0, 0, false
}
