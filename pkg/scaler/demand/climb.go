package demand

import (
	"math"
	"slices"
)

const (
	// A climb is an even rise in arrivals over trendBlocks sums of climbSeconds each.
	// It shows a steep ramp before a trend can, so it needs stronger evidence.
	climbSeconds = 4
	// evenness is how many times the least of those rises the greatest may be.
	evenness = 3
	// A climb starts from at least climbFoot of the window's mean, which the front of a
	// burst after a lull does not. It has reached climbTop of it, and more than chance gives.
	climbFoot, climbTop = 0.5, 1.5
	// climbAhead is the furthest that one is projected, in seconds.
	climbAhead = 30
)

// climb is by what share the arrivals grow each second; 0 if they are not climbing.
type climb float64

// climb looks at the newest seconds. A window that is not full has no usual rate to set them against.
func (w *window) climb(span int) climb {
	const seconds = trendBlocks * climbSeconds
	all := w.seconds.all()
	if len(all) < max(span, seconds) {
		return 0
	}
	var sums [trendBlocks]float64
	for i, f := range all[len(all)-seconds:] {
		sums[i/climbSeconds] += f.rate
	}
	first, last, usual := sums[0], sums[trendBlocks-1], w.mean().rate*climbSeconds
	if first < climbFoot*usual || last < max(climbTop*usual, usual+deviations*math.Sqrt(usual)) {
		return 0
	}
	steps := rises(sums)
	least := slices.Min(steps[:])
	if least <= 0 || slices.Max(steps[:]) > evenness*least {
		return 0
	}
	return climb(least / last / climbSeconds)
}

// gain is how much a load will have grown in some seconds. It at most doubles.
func (c climb) gain(load, seconds float64) float64 {
	return load * min(1, float64(c)*min(seconds+climbSeconds, climbAhead))
}
