package sim

import (
	"slices"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

// timingBounds are the queue-proxy's, which end at 10 s, and go on as an app's own would.
var timingBounds = []float64{0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10, 25, 50, 75, 100, 250, 500, 750}

// timer is an Autoscaler that may read the pods' histogram of their answers.
type timer interface {
	timed(now time.Duration, h observe.Histogram)
}

// timings is that histogram, of the time on a pod, for all of a Revision's pods together.
type timings struct {
	counts []float64
	readAt time.Duration
}

func (t *timings) add(d time.Duration) {
	if t.counts != nil {
		bucket, _ := slices.BinarySearch(timingBounds, d.Seconds())
		t.counts[bucket]++
	}
}

// deliver gives the histogram to an Autoscaler that wants it so often, if it is due.
func (t *timings) deliver(now, every time.Duration, a Autoscaler) {
	if reader, ok := a.(timer); ok && every > 0 && now-t.readAt >= every {
		if t.readAt = now; t.counts == nil {
			t.counts = make([]float64, len(timingBounds)+1)
		}
		reader.timed(now, observe.Histogram{Bounds: timingBounds, Counts: slices.Clone(t.counts)})
	}
}

func (h *Headroom) timed(now time.Duration, all observe.Histogram) {
	for _, m := range h.member.Settings().Poll(observe.Timings).Measures {
		h.member.Measured(now, m, observe.Usage{Timed: map[string]observe.Histogram{"": all}})
	}
}
