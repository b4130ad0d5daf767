package usage

import (
	"slices"
	"time"
)

// Retention is how far back a History goes.
const Retention = 7 * 24 * time.Hour

// Grain is the length of the shortest period.
const Grain = time.Minute

// widthAt is the length of the periods that are kept at an age. A whole Retention takes under 100.
func widthAt(age time.Duration) time.Duration {
	switch {
	case age < 20*time.Minute:
		return Grain
	case age < 2*time.Hour:
		return 5 * time.Minute
	case age < 26*time.Hour:
		return time.Hour
	}
	return 6 * time.Hour
}

// History is Totals over time, in periods that grow longer with age. Time with
// no usage takes no room. The zero value is empty.
type History struct {
	// Began is from when the Service has been watched under this autoscaler, with no other in between.
	Began time.Duration
	// periods are oldest first, and do not overlap.
	periods []period
}

// Add counts the usage between two times, in which a rule decided the count, if any did.
func (h *History) Add(from, to time.Duration, t *Totals, rule string) {
	// It lies within one Grain, so that periods nest.
	next := periodOf(from, min(to, from.Truncate(Grain)+Grain), t, rule)
	h.periods = extend(h.periods, &next, Grain)
}

// extend adds a period, as part of the last one if both begin in the same multiple of width, or if they overlap.
func extend(periods []period, next *period, width time.Duration) []period {
	if n := len(periods); n > 0 && (periods[n-1].from/width == next.from/width || next.from < periods[n-1].to) {
		periods[n-1].join(next)
		return periods
	}
	return append(periods, *next)
}

// Compact joins the periods that have aged, and drops those that ended by oldest.
func (h *History) Compact(now, oldest time.Duration) {
	kept := h.periods[:0]
	for _, p := range h.periods {
		if p.to > oldest {
			kept = extend(kept, &p, widthAt(now-p.to))
		}
	}
	if h.periods = kept; cap(kept) > len(kept)+len(kept)/4+4 {
		h.periods = append(make([]period, 0, len(kept)+4), kept...)
	}
}

// Len is how many periods it holds.
func (h *History) Len() int { return len(h.periods) }

// End is when its last usage was; 0 with none.
func (h *History) End() time.Duration {
	if len(h.periods) == 0 {
		return 0
	}
	return h.periods[len(h.periods)-1].to
}

// Adopt takes what another process has counted in place of its own, for the time that the other's covers.
func (h *History) Adopt(other *History) {
	if other.Len() == 0 {
		return
	}
	h.Began = other.Began
	h.periods = slices.Concat(h.within(0, other.periods[0].from), other.periods, h.within(other.End(), h.End()))
}

// within returns its periods between two times. One that lies partly outside counts in proportion.
func (h *History) within(from, to time.Duration) (periods []period) {
	for i := range h.periods {
		if p := &h.periods[i]; max(p.from, from) < min(p.to, to) {
			periods = append(periods, p.part(from, to))
		}
	}
	return periods
}

// Stretch is the usage between two times.
type Stretch struct {
	From, To time.Duration
	Totals
	// Rule decided the count for most of its requests.
	Rule string
}

// Between returns the usage between two times, from the first of it to the last. It reports false if there was none.
func (h *History) Between(from, to time.Duration) (Stretch, bool) {
	periods := h.within(from, to)
	if len(periods) == 0 {
		return Stretch{}, false
	}
	return sum(periods), true
}

// Steps divides the usage between two times at the multiples of step. Time with no usage has
// no Stretch, and where only longer periods are kept, a Stretch is as long as they are.
func (h *History) Steps(from, to, step time.Duration) (steps []Stretch) {
	for periods := h.within(from, to); len(periods) > 0; {
		start := periods[0].from.Truncate(step)
		end, n := min(max(start+step, periods[0].to), to), 1
		for n < len(periods) && periods[n].to <= end {
			n++
		}
		s := sum(periods[:n])
		if periods = periods[n:]; len(periods) > 0 {
			end = min(end, periods[0].from)
		}
		s.From, s.To = max(start, from), end
		steps, from = append(steps, s), end
	}
	return steps
}
