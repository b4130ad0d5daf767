package rules

import (
	"slices"
	"sort"
	"time"
)

// History is all that one decision leaves for the next.
type History struct {
	// Demand is the previous demand, which the range holds.
	Demand int32
	// Lows and Highs serve the up and the down delay.
	Lows, Highs Window
	// Moves is oldest first.
	Moves []Move
}

// Move says that up to the time At, since the Move before it, the count was
// between Low and High. The two differ only in a compacted History.
type Move struct {
	At        time.Duration
	Low, High int32
}

// NewHistory is the History of a Revision that is found with some pods: they
// are taken to be what was wanted, buffer included.
func NewHistory(p *Policy, found int32) History {
	return History{Demand: p.Buffer.Remove(found), Lows: Window{Now: found}, Highs: Window{Now: found}}
}

// Moved records that the count has just changed, whoever or whatever changed it.
func (h *History) Moved(now time.Duration, p *Policy, from int32) {
	old := h.firstAfter(now - max(p.Up.Period(), p.Down.Period()))
	h.Moves = append(slices.Delete(h.Moves, 0, old), Move{now, from, from})
}

// countAt is the count that was asked for at a time.
func (h *History) countAt(t time.Duration, current int32) Move {
	if i := h.firstAfter(t); i < len(h.Moves) {
		return h.Moves[i]
	}
	return Move{Low: current, High: current}
}

// countsSince is the lowest and the highest count that were asked for since a time.
func (h *History) countsSince(t time.Duration, current int32) Move {
	counts := Move{Low: current, High: current}
	for _, m := range h.Moves[h.firstAfter(t):] {
		counts.Low, counts.High = min(counts.Low, m.Low), max(counts.High, m.High)
	}
	return counts
}

func (h *History) firstAfter(t time.Duration) int {
	return sort.Search(len(h.Moves), func(i int) bool { return h.Moves[i].At > t })
}

// Compact returns a copy with at most n entries in each list. It errs on one
// side only: the copy allows no move that h forbids.
func (h *History) Compact(n int) History {
	lapses := func(w Window) Window {
		// The earlier of two lapses is the more extreme; it takes the later's time.
		return Window{w.Now, merged(w.Past, n, func(l Lapse) time.Duration { return l.Until },
			func(a, b Lapse) Lapse { return Lapse{a.Pods, b.Until} })}
	}
	moves := merged(h.Moves, n, func(m Move) time.Duration { return m.At },
		func(a, b Move) Move { return Move{b.At, min(a.Low, b.Low), max(a.High, b.High)} })
	return History{Demand: h.Demand, Lows: lapses(h.Lows), Highs: lapses(h.Highs), Moves: moves}
}

// merged copies entries, and if there are more than n, joins those that fall
// in the same one of n equal stretches of time.
func merged[T any](entries []T, n int, at func(T) time.Duration, join func(a, b T) T) []T {
	if len(entries) <= n {
		return slices.Clone(entries)
	}
	first := at(entries[0])
	stretch := (at(entries[len(entries)-1])-first)/time.Duration(n) + 1
	out := make([]T, 0, n)
	for _, e := range entries {
		if last := len(out) - 1; last >= 0 && (at(out[last])-first)/stretch == (at(e)-first)/stretch {
			out[last] = join(out[last], e)
		} else {
			out = append(out, e)
		}
	}
	return out
}
