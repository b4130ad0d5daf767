package usage

import (
	"slices"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe/wait"
)

// Retention is how far back a History goes.
const Retention = 7 * 24 * time.Hour

// widthAt is the length of the periods that are kept at an age. A whole Retention takes under 100.
func widthAt(age time.Duration) time.Duration {
	switch {
	case age < 20*time.Minute:
		return time.Minute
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
	// periods are oldest first, and do not overlap.
	periods []period
}

type period struct {
	from, to time.Duration
	// figures are a Totals in half the room.
	figures [figureCount]float32
}

const figureCount = 2*len(Seconds{}) + 6 + len(wait.Totals{}.Buckets)

func (t *Totals) figures() (all [figureCount]*float64) {
	list := append(all[:0], &t.Waits.Requests, &t.Waits.Seconds, &t.Spent, &t.Wakes.Cold, &t.Wakes.Avoided, &t.Wakes.Wasted)
	for _, part := range [...][]float64{t.Pods[:], t.GPUs[:], t.Waits.Buckets[:]} {
		for i := range part {
			list = append(list, &part[i])
		}
	}
	return all
}

// Add counts the usage between two times. Calls come in order of to.
func (h *History) Add(from, to time.Duration, t *Totals) {
	next := period{from: from, to: to}
	for i, figure := range t.figures() {
		next.figures[i] = float32(*figure)
	}
	h.periods = extend(h.periods, &next, widthAt(0))
}

// extend adds a period, as part of the last one if both begin in the same multiple of width.
func extend(periods []period, next *period, width time.Duration) []period {
	if len(periods) == 0 || periods[len(periods)-1].from/width != next.from/width {
		return append(periods, *next)
	}
	last := &periods[len(periods)-1]
	last.to = next.to
	for i, figure := range next.figures {
		last.figures[i] += figure
	}
	return periods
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

// Since returns the usage after a time, and when the first of it was. A period
// that began before that time counts in proportion. It reports false if there was none.
func (h *History) Since(since time.Duration) (sum Totals, first time.Duration, found bool) {
	for _, p := range slices.Backward(h.periods) {
		if p.to <= since {
			break
		}
		first, found = max(p.from, since), true
		share := float64(p.to-first) / float64(p.to-p.from)
		for i, figure := range sum.figures() {
			*figure += share * float64(p.figures[i])
		}
	}
	return sum, first, found
}
