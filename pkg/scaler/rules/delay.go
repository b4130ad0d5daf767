package rules

import (
	"cmp"
	"slices"
	"time"
)

// Window remembers the extremes of what was wanted. A value counts as wanted
// until another replaces it, so a steady Revision's Window does not change.
type Window struct {
	// Now is what is wanted at present.
	Now int32
	// Past is oldest first. Each entry is more extreme than all that follow it
	// and than Now; any other could never again be the window's extreme.
	Past []Lapse
}

// Lapse is a count that was wanted until some time.
type Lapse struct {
	Pods  int32
	Until time.Duration
}

// direction says which extreme a Window keeps.
type direction int32

const (
	highest direction = 1
	lowest  direction = -1
)

func (dir direction) beats(a, b int32) bool { return int32(dir)*a > int32(dir)*b }

// want makes pods the present value.
func (w *Window) want(now, span time.Duration, dir direction, pods int32) {
	if span > 0 && dir.beats(w.Now, pods) {
		w.Past = append(w.Past, Lapse{w.Now, now})
	}
	w.Now = pods
	for n := len(w.Past); n > 0 && !dir.beats(w.Past[n-1].Pods, pods); n-- {
		w.Past = w.Past[:n-1]
	}
}

// Highest returns the Window of highs that keeps every count for as long as a or b would.
func Highest(a, b Window) Window {
	lapses := slices.Concat(a.Past, b.Past)
	slices.SortStableFunc(lapses, func(x, y Lapse) int { return cmp.Or(cmp.Compare(y.Until, x.Until), cmp.Compare(y.Pods, x.Pods)) })
	w := Window{Now: max(a.Now, b.Now)}
	later := w.Now
	for _, l := range lapses {
		if l.Pods > later {
			w.Past, later = append(w.Past, l), l.Pods
		}
	}
	slices.Reverse(w.Past)
	return w
}

// extreme forgets what lapsed span ago or more, and returns the extreme of the
// rest with the time at which it stops counting.
func (w *Window) extreme(now, span time.Duration) (pods int32, until time.Duration) {
	old := 0
	for old < len(w.Past) && now-w.Past[old].Until >= span {
		old++
	}
	w.Past = slices.Delete(w.Past, 0, old)
	if len(w.Past) == 0 {
		return w.Now, now + span
	}
	return w.Past[0].Pods, w.Past[0].Until + span
}

// delay grows only to the least that was wanted over the up delay, and shrinks
// only to the most that was wanted, or was a floor, over the down delay.
// unheld is what is wanted without the estimate's holds, which would otherwise
// stretch a short spike until it had outlasted the up delay.
func (d *Decision) delay(now time.Duration, p *Policy, h *History, in *Input, unheld int32) {
	want := d.Desired
	low, high := min(want, unheld), max(want, d.Floor.Pods)
	if in.MissingData {
		// A lower bound is no evidence that less is wanted.
		low, high = max(low, h.Lows.Now), max(high, h.Highs.Now)
	}
	h.Lows.want(now, p.UpDelay, lowest, low)
	h.Highs.want(now, p.DownDelay, highest, high)
	low, lowUntil := h.Lows.extreme(now, p.UpDelay)
	high, highUntil := h.Highs.extreme(now, p.DownDelay)

	switch {
	case want > in.Current && p.UpDelay > 0 && low < want:
		d.step(max(low, in.Current), ByUpDelay)
		d.HeldUntil = lowUntil
	case want < in.Current && p.DownDelay > 0 && high > max(want, d.Floor.Pods):
		d.step(min(high, in.Current), ByDownDelay)
		d.HeldUntil = highUntil
	}
}
