package prewarm

import (
	"slices"
	"time"
)

const (
	// missLimit is the misses in a row that end a pattern.
	missLimit = 3
	// absentWeeks is how often a day of the week goes without before nothing is expected on it.
	absentWeeks = 2
	// leastSlack is how far outside its window an event is still on time. Reports come once a second.
	leastSlack = 2 * time.Second
)

// Event is a call, or the onset of a rush.
type Event struct {
	At   time.Duration
	Pods int32
}

// Pattern is events that come once in each period.
type Pattern struct {
	// Events are the latest, oldest first. There are at least two.
	Events []Event
	Period time.Duration
	// Cycle is how many periods after the last event the next is due.
	Cycle int32
	// Seen and Missed count the events that came and that did not. Spare is the misses in a row that it can still outlast.
	Seen, Missed, Spare int32
	// Absent counts, for a daily pattern, the weeks in a row with no event on each day of the week, from that of the next on.
	Absent [7]uint8

	// early and late are when the events say that the last should have come, at the extremes.
	early, late time.Duration
	pods        int32
	// excused is set if the next event may have come unseen.
	excused bool
}

// spread carries each event forward to the time of the last by whole periods, and returns the extremes.
func spread(events []Event, period time.Duration) (early, late time.Duration) {
	last := events[len(events)-1].At
	early, late = last, last
	for _, e := range events {
		at := e.At + (last - e.At).Round(period)
		early, late = min(early, at), max(late, at)
	}
	return early, late
}

// fit works out what follows from the events. Of the last three sizes it takes the middle, and of two the
// smaller: pods that come late make a rush look larger, and one large day says little of the next.
func (p *Pattern) fit() {
	p.early, p.late = spread(p.Events, p.Period)
	n := len(p.Events)
	a, b := p.Events[n-1].Pods, p.Events[n-2].Pods
	if p.pods = min(a, b); n > 2 {
		p.pods = max(p.pods, min(max(a, b), p.Events[n-3].Pods))
	}
}

// window is when an event is on time, so many cycles after the next.
func (p *Pattern) window(ahead int32) (from, until time.Duration) {
	shift, slack := time.Duration(p.Cycle+ahead)*p.Period, leastSlack+(p.late-p.early)/4
	return p.early + shift - slack, p.late + shift + slack
}

// due is the middle of the next window.
func (p *Pattern) due() time.Duration {
	return p.early + (p.late-p.early)/2 + time.Duration(p.Cycle)*p.Period
}

// repeats reports whether it is another pattern over again, as it is when that one's next event is off its time.
func (p *Pattern) repeats(other Pattern) bool {
	return (p.Period-other.Period).Abs() < p.Period/10 && slices.Contains(other.Events, p.Events[len(p.Events)-2])
}

func (p *Pattern) daily() bool { return (p.Period - day).Abs() < calls.reach }

// absent reports whether nothing is expected so many cycles after the next.
func (p *Pattern) absent(ahead int32) bool { return p.Absent[ahead%7] >= absentWeeks }

// hit takes in the event of the next cycle.
func (p *Pattern) hit(e Event, k *kind) {
	p.Events = append(p.Events, e)
	if extra := len(p.Events) - k.remembered; extra > 0 {
		p.Events = append(p.Events[:0], p.Events[extra:]...)
	}
	if span := e.At - p.Events[0].At; !k.byCalendar {
		p.Period = span / max(span.Round(p.Period)/p.Period, 1)
	}
	p.Absent[0], p.Cycle, p.Seen, p.Spare = 0, 0, p.Seen+1, missLimit-1
	p.advance(1)
	p.fit()
}

// miss ends a cycle that had no event.
func (p *Pattern) miss() {
	if !p.excused && !p.absent(0) {
		if p.Missed, p.Spare = p.Missed+1, p.Spare-1; p.daily() {
			p.Absent[0]++
		}
	}
	p.advance(1)
}

// shift moves it in time, and forgives its last miss.
func (p *Pattern) shift(by time.Duration) {
	for i := range p.Events {
		p.Events[i].At += by
	}
	p.Spare, p.Absent[len(p.Absent)-1] = min(p.Spare+1, missLimit-1), 0
	p.fit()
}

func (p *Pattern) advance(cycles int32) {
	was := p.Absent
	for i := range p.Absent {
		p.Absent[i] = was[(i+int(cycles%7))%7]
	}
	p.Cycle, p.excused = p.Cycle+cycles, false
}
