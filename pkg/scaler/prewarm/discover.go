package prewarm

import (
	"math"
	"slices"
	"time"
)

const (
	// leastPeriod is the shortest that is looked for. No pod sleeps through less.
	leastPeriod = 90 * time.Second
	// leastChance is the chance at which a pattern is believed in any series.
	leastChance = 0.0002
)

// roundPeriods are what people write schedules in.
var roundPeriods = [...]time.Duration{time.Minute, 5 * time.Minute, time.Hour}

// discover returns the least likely pattern that ends in the newest stray, if that is too unlikely for chance.
func (s *series) discover() (best Pattern, found bool) {
	last := s.Strays[len(s.Strays)-1]
	c := chain{series: s, last: last, strays: s.count(-Never, last.Pods), least: 1}
	if s.byCalendar {
		c.try(day)
		c.try(week)
	} else {
		for _, e := range slices.Backward(s.Strays) {
			// The call between the two may have been missed.
			for _, period := range [...]time.Duration{last.At - e.At, (last.At - e.At) / 2} {
				if leastPeriod <= period && period <= day+s.reach {
					c.try(period)
				}
			}
		}
	}
	p := Pattern{Events: c.best, Period: c.period, Cycle: 1, Seen: int32(len(c.best))} //nolint:gosec // At most remembered.
	// Until it has been right, one that was picked from among other calls ends at its first miss.
	if p.daily() {
		p.Spare = missLimit - 1 // A weekend may follow.
	} else if len(p.Events) == len(s.Strays) {
		p.Spare = 1
	}
	return p, c.best != nil
}

// credible is the chance below which a pattern is believed, among so many strays that come at a rate a second.
// Each new stray is another throw of the dice, so it falls fast enough for the wrong guesses of a lifetime
// to be few. And the rarer the events, the more each wrong guess adds to their pod time.
func (k *kind) credible(strays int, rate float64) float64 {
	return max(k.doubt.Seconds()*rate/float64(strays*strays), leastChance)
}

// chain looks for strays at even distances before the last one.
type chain struct {
	*series
	last   Event
	strays int
	// best has period, and a rank of least.
	best   []Event
	period time.Duration
	least  float64
}

// try steps back a period at a time, for as long as it finds strays.
func (c *chain) try(period time.Duration) {
	var room [mostRemembered]Event
	first, gaps := len(room)-1, 0
	room[first] = c.last
	allowed := 1
	if period == day && c.byCalendar {
		allowed = 2 // A weekend.
	}
	for cycles := 1; len(room)-first < c.remembered && gaps <= allowed; cycles++ {
		i := c.nearest(c.last.At-time.Duration(cycles)*period, c.reachAt(period), c.last.Pods)
		if i < 0 || c.Strays[i].At >= room[first].At {
			gaps++
			continue
		}
		first--
		room[first] = c.Strays[i]
		events, span := room[first:], c.last.At-c.Strays[i].At
		if !c.byCalendar {
			period = max(span/time.Duration(cycles), leastPeriod)
		}
		among := len(c.Strays) - i
		if c.byCalendar {
			among = c.count(events[0].At, c.last.Pods)
		}
		rate := float64(among-1) / span.Seconds()
		chance := c.chance(events, period, rate) * math.Pow(float64(cycles), float64(gaps))
		// Of two that are credible, the one that explains more is the likelier to be the whole pattern.
		if rank := chance / float64(int(1)<<(2*len(events))); chance < c.credible(c.strays, rate) && rank < c.least {
			c.best, c.period, c.least = slices.Clone(events), period, rank
		} else if chance > 1 && len(events) > 3 {
			return
		}
	}
}

// chance is how often events that came at random, at a rate a second, would have kept a period so well.
// The more periods they could have kept instead, the likelier that is: so a round one counts for more.
func (k *kind) chance(events []Event, period time.Duration, rate float64) float64 {
	n := float64(len(events))
	// at is the chance for one period that is given beforehand, and width how far apart the events are then.
	at := func(period time.Duration) (chance, width float64) {
		early, late := spread(events, period)
		width = (late - early + time.Second).Seconds()
		return n * math.Pow(rate*width, n-1), width
	}
	chance, width := at(period)
	if k.byCalendar {
		return chance
	}
	chance *= period.Seconds() * (n - 1) / width
	for _, unit := range roundPeriods {
		if round := period.Round(unit); round > 0 && (round-period).Abs() < k.reach {
			exact, _ := at(round)
			chance = min(chance, exact*float64(len(roundPeriods))*float64(round/unit))
		}
	}
	return chance
}
