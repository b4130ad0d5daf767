package cli

import (
	"fmt"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/sim"
	"github.com/headroom-autoscaler/headroom/pkg/sim/trace"
)

// checkWorthTuning refuses a long trace that is nearly all idle. A search plays every second of it hundreds of times.
func checkWorthTuning(t *trace.Trace) error {
	const day, advice = 24 * time.Hour, "Check its times, or give a busier part of it"
	if length := trace.Length(t.Requests); length > 2*day && float64(len(t.Requests)) < length.Hours() {
		return fmt.Errorf("%s in %.0f days are too few to tune on: a trace of over two days needs one an hour. %s",
			display.Count(len(t.Requests), "request"), length.Hours()/24, advice)
	}
	for i, r := range t.Requests[1:] {
		if gap := r.Arrival - t.Requests[i].Arrival; gap > 7*day {
			return fmt.Errorf("no request arrives for %.0f days, and tune takes a trace that is idle for at most 7. %s", gap.Hours()/24, advice)
		}
	}
	return nil
}

// doubtOfLength is empty unless a trace's first moments, and the pods that it began with, decide its figures.
func doubtOfLength(s *sim.Scenario) string {
	const shortest, starts = 10 * time.Minute, 5
	if length, least := trace.Length(s.Requests), max(shortest, starts*s.StartTime); length < least {
		return fmt.Sprintf("the trace lasts %s, which is too short to recommend from: give at least %s of traffic, and at best a whole day",
			annotation.FormatDuration(length.Round(time.Second)), annotation.FormatDuration(least))
	}
	return ""
}
