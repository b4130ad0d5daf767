// Package starts learns how long a Revision's pods take to become ready.
//
// It is pure. Time is an argument: a duration since any fixed origin.
package starts

import (
	"cmp"
	"math"
	"slices"
	"time"
)

const (
	// remembered is how many waves an Estimate rests on.
	remembered = 8
	// outlier is how many times as long as another start the slowest may take, and still count.
	outlier = 2
	// usualDeadline is Serving's default progress deadline.
	usualDeadline = 10 * time.Minute
)

// Estimate is the start time of one Revision. The zero value has seen no start.
//
// Being late costs more than being early, so it is the slowest of the recent
// starts. But a pod that waited an hour for a free GPU says nothing of the next
// one, so a start far slower than the rest counts only once it has happened again.
type Estimate struct {
	// Deadline is the Revision's progress deadline, or 0 for the default. No start
	// counts as longer: Serving would have failed a first pod that was.
	Deadline time.Duration
	// waves is oldest first.
	waves []wave
}

// wave is the starts that overlap its slowest one. Whatever held that one up
// may have held up the others, so together they are one piece of evidence.
type wave struct {
	// created and ready are those of the slowest pod.
	created, ready time.Duration
	// quickest is the shortest start, and placed the shortest from when a pod had a node.
	quickest, placed time.Duration
}

func (w wave) slowest() time.Duration { return w.ready - w.created }

// Observe takes in when a pod was created, got its node, and was ready.
func (e *Estimate) Observe(created, scheduled, ready time.Duration) {
	next := wave{created, ready, ready - created, ready - scheduled}
	joins := -1
	for i, w := range e.waves {
		if created < w.ready && w.created < ready && (joins < 0 || w.slowest() > e.waves[joins].slowest()) {
			joins = i
		}
	}
	if joins >= 0 {
		quickest, placed := min(next.quickest, e.waves[joins].quickest), min(next.placed, e.waves[joins].placed)
		if e.waves[joins].slowest() > next.slowest() {
			next = e.waves[joins]
		}
		next.quickest, next.placed, e.waves = quickest, placed, slices.Delete(e.waves, joins, joins+1)
	}
	e.add(next)
}

// Recall takes in the Time of an earlier Estimate, as older than any start. It
// counts as having happened again, unless it reached the deadline.
func (e *Estimate) Recall(stored time.Duration) {
	if stored <= 0 {
		return
	}
	w := wave{math.MinInt64, math.MinInt64 + stored, stored, stored}
	if e.add(w); stored < e.longest() {
		e.add(w)
	}
}

func (e *Estimate) add(w wave) {
	e.waves = append(e.waves, w)
	slices.SortStableFunc(e.waves, func(a, b wave) int { return cmp.Compare(a.ready, b.ready) })
	e.waves = slices.Delete(e.waves, 0, max(0, len(e.waves)-remembered))
}

// Time is how long a pod takes to become ready; 0 is not measured.
func (e *Estimate) Time() time.Duration { return e.TimeAfter(0) }

// TimeAfter is Time for a Revision whose forerunner's is known. That stands in until there is a start.
//
// A first wave may have a larger model to load, but often it has only waited
// for the forerunner's pods to go. So its wait for a node counts only as far as the forerunner's bears it out.
func (e *Estimate) TimeAfter(forerunner time.Duration) time.Duration {
	var slowest, repeated time.Duration
	for _, w := range e.waves {
		repeated, slowest = max(repeated, min(slowest, w.slowest())), max(slowest, w.slowest())
	}
	switch {
	case len(e.waves) == 0:
		return forerunner
	case len(e.waves) > 1:
	case forerunner == 0:
		repeated = e.waves[0].quickest
	default:
		repeated = max(e.waves[0].placed, min(slowest, forerunner))
	}
	if slowest > outlier*repeated {
		slowest = repeated
	}
	return min(slowest, e.longest())
}

func (e *Estimate) longest() time.Duration { return cmp.Or(e.Deadline, usualDeadline) }
