package demand

import (
	"math"
	"slices"
)

const (
	// A trend is a rise over trendBlocks means of trendSeconds each. A step
	// shows in at most two of the rises between them, so it is no trend.
	trendBlocks  = 4
	trendSeconds = 10
)

// trend follows a load that keeps rising.
type trend struct {
	// means is oldest first. sum is of the seconds since the last.
	means   [trendBlocks]float64
	sum     float64
	seconds int
	// slope is the least of the rises, for each second, or 0.
	slope float64
}

func (t *trend) observe(load float64) {
	t.sum += load
	if t.seconds++; t.seconds%trendSeconds != 0 {
		return
	}
	copy(t.means[:], t.means[1:])
	t.means[trendBlocks-1], t.sum = t.sum/trendSeconds, 0
	if t.seconds < trendBlocks*trendSeconds {
		return
	}
	steps := rises(t.means)
	t.slope = max(0, slices.Min(steps[:])/trendSeconds)
}

// rises is the change from each block to the next.
func rises(blocks [trendBlocks]float64) (steps [trendBlocks - 1]float64) {
	for i := range steps {
		steps[i] = blocks[i+1] - blocks[i]
	}
	return steps
}

// project is what a load will be in some seconds, less its chance variation.
// It looks no further ahead than it looks back, and at most doubles the load.
func (t *trend) project(load, seconds float64) float64 {
	if t.slope == 0 {
		return load
	}
	rise := t.slope * min(seconds+trendSeconds, trendBlocks*trendSeconds)
	return load + min(load, rise-deviations*math.Sqrt(load))
}
