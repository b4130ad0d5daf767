package cli

import (
	"fmt"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
	"github.com/headroom-autoscaler/headroom/pkg/sim/trace"
)

// checkWorthTuning refuses a long trace that is nearly all idle. A search plays every second of it hundreds of times.
func checkWorthTuning(t *trace.Trace) error {
	const longestSparse = 48 * time.Hour
	if length := trace.Length(t.Requests); length > longestSparse && float64(len(t.Requests)) < length.Hours() {
		return fmt.Errorf("%s in %.0f days are too few to tune on: a trace of over two days needs one an hour. Check its times, or give a busier part of it",
			display.Count(len(t.Requests), "request"), length.Hours()/24)
	}
	return nil
}
