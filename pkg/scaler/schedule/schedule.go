// Package schedule says when a window is open.
//
// It is pure: the answer depends on the time asked about and on nothing that
// happened before, so a controller that was down is right as soon as it is back.
package schedule

import "time"

// maxMerged bounds the overlapping openings that Closes follows.
const maxMerged = 2000

// Schedule is a set of openings of one length. The zero value is always open.
type Schedule struct {
	cron  *Cron
	start time.Time
	// length is elapsed time; 0 is for ever.
	length time.Duration
}

// Once opens at start. With a length of 0 it never closes.
func Once(start time.Time, length time.Duration) Schedule {
	return Schedule{start: start, length: length}
}

// Repeating opens at each of cron's times, for a length above 0.
func Repeating(cron *Cron, length time.Duration) Schedule {
	return Schedule{cron: cron, length: length}
}

// Opening is the time from Start up to, but not including, End. A zero Start
// is since always, and a zero End is for ever.
type Opening struct{ Start, End time.Time }

// Next returns the first opening that starts after t.
func (s Schedule) Next(t time.Time) (Opening, bool) {
	start, ok := s.start, s.start.After(t)
	if s.cron != nil {
		start, ok = s.cron.next(t)
	}
	if !ok {
		return Opening{}, false
	}
	if s.length == 0 {
		return Opening{Start: start}, true
	}
	return Opening{start, start.Add(s.length)}, true
}

// Open returns the earliest opening that holds t.
func (s Schedule) Open(t time.Time) (Opening, bool) {
	if s.length == 0 {
		return Opening{Start: s.start}, !s.start.After(t)
	}
	o, ok := s.Next(t.Add(-s.length))
	return o, ok && !o.Start.After(t)
}

// Closes returns when a schedule that is open at t is next shut, following
// openings that overlap or touch. It is false if no end is in sight.
func (s Schedule) Closes(t time.Time) (time.Time, bool) {
	last, open := s.Open(t)
	if !open || last.End.IsZero() {
		return time.Time{}, false
	}
	for range maxMerged {
		next, ok := s.Next(last.Start)
		if !ok || next.Start.After(last.End) {
			return last.End, true
		}
		last = next
	}
	return time.Time{}, false
}
