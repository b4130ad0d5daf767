package cli

import (
	"fmt"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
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
