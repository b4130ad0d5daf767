package traffic

import (
	"math"
	"math/rand/v2"
	"time"
)

const daySeconds = 24 * 60 * 60

// Days is shapes that take days to show: daily cycles, quiet nights and a change of regime.
var Days = []Shape{
	{"office", 1, 30 * time.Second, daily(0.002, fixed(Constant(1.2))), 10, 0.7},
	{"gpu-days", 1, 3 * time.Minute, daily(0.02, fixed(Constant(0.35))), 45, 0.4},
	{"api-days", 4, 5 * time.Second, daily(0.15, fixed(Constant(2))), 8, 0.8},
	{"bursty-days", 1, 15 * time.Second, daily(0.05, bursts(0.2, 3, 240, 30)), 4, 0.7},
	{"new-regime", 2, time.Minute, daily(0.1, change(1.3*daySeconds, fixed(Constant(0.6)), bursts(1, 1.5, 600, 120))), 15, 0.6},
}

// daily scales a rate by the time of day, from the share night at midnight to
// about all of it at noon. It begins at 06:00, and no two days are equally busy.
func daily(night float64, noon rateFunc) rateFunc {
	return func(random *rand.Rand) Curve {
		rate, today, busy := noon(random), -1.0, 0.0
		return func(t float64) float64 {
			day, part := math.Modf(t/daySeconds + 0.25)
			if day != today {
				today, busy = day, 0.7+0.6*random.Float64()
			}
			light := max(0, (0.5-math.Cos(2*math.Pi*part))/1.5)
			return rate(t) * (night + (1-night)*light*busy)
		}
	}
}

// change is one rate until a second, and another from then on.
func change(at float64, before, after rateFunc) rateFunc {
	return func(random *rand.Rand) Curve {
		first, second := before(random), after(random)
		return func(t float64) float64 {
			if t < at {
				return first(t)
			}
			return second(t)
		}
	}
}
