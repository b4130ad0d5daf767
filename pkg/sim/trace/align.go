package trace

import (
	"slices"
	"time"
)

// nearby is how long after one trace has ended another may begin, and still be of the same occasion.
const nearby = time.Hour

// Align moves the arrivals of traces to one clock, on which the earliest is at 0, and returns the wall
// clock then, if they have dates. It leaves traces of different occasions as they are, and reports that.
func Align(traces []*Trace) (start time.Time, together bool) {
	origins := make([]time.Time, len(traces))
	var longest time.Duration
	for i, t := range traces {
		if t.Start.IsZero() != traces[0].Start.IsZero() {
			return traces[0].Start, false
		}
		if origins[i], longest = t.Start, max(longest, Length(t.Requests)); t.Start.IsZero() {
			origins[i] = t.Start.Add(t.origin)
		}
	}
	first, last := slices.MinFunc(origins, time.Time.Compare), slices.MaxFunc(origins, time.Time.Compare)
	if apart := last.Sub(first); apart > longest+nearby || apart+longest > MaxLength {
		return traces[0].Start, false
	}
	for i, t := range traces {
		offset := origins[i].Sub(first)
		for j := range t.Requests {
			t.Requests[j].Arrival += offset
		}
	}
	if traces[0].Start.IsZero() {
		return time.Time{}, true
	}
	return first, true
}
