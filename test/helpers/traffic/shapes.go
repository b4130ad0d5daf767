package traffic

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

// Shape is a kind of traffic, and the service that would take it.
type Shape struct {
	Name string
	// Slots and StartTime describe the service's pods.
	Slots     int32
	StartTime time.Duration

	// rate returns the arrivals per second at each second, called in order.
	rate rateFunc
	// service is the mean duration in seconds, and spread the sigma of its logarithm.
	service, spread float64
}

// Shapes is well-known shapes, each from zero pods.
var Shapes = []Shape{
	{"web", 10, 5 * time.Second, fixed(wave(150, 100, 600)), 0.05, 0.8},
	{"web-spikes", 4, 10 * time.Second, bursts(20, 300, 120, 15), 0.05, 0.8},
	{"web-unlimited", 0, 5 * time.Second, fixed(wave(100, 70, 900)), 3, 0.5},
	{"gpu-jobs", 1, 60 * time.Second, fixed(Constant(0.2)), 60, 0.4},
	{"gpu-batches", 1, 60 * time.Second, bursts(0.01, 2, 400, 15), 60, 0.4},
	{"steady", 1, 30 * time.Second, fixed(Constant(4)), 5, 0.7},
	{"steady-small", 4, 10 * time.Second, fixed(Constant(4)), 2, 0.7},
	{"ramp", 2, 20 * time.Second, fixed(triangle(0.5, 30, 1200)), 2, 0.6},
	{"steps", 1, 15 * time.Second, fixed(steps(300, 2, 10, 3, 25, 5, 8)), 2, 0.6},
	{"bursts", 1, 30 * time.Second, bursts(0, 12, 45, 12), 1.5, 0.7},
	{"bursts-fast-start", 4, 3 * time.Second, bursts(0.2, 25, 60, 10), 1, 0.7},
	{"sparse", 1, 10 * time.Second, fixed(Constant(1.0 / 50)), 2, 0.7},
}

// Named returns the Shape of a name in Shapes.
func Named(name string) Shape {
	return Shapes[slices.IndexFunc(Shapes, func(s Shape) bool { return s.Name == name })]
}

// Generate returns Poisson arrivals with log-normal durations.
func (s Shape) Generate(seed uint64, length time.Duration) Trace {
	random := NewRandom(seed, 0)
	return Merge(Poisson(random, length, s.rate(random), Constant(s.service), s.spread))
}

type rateFunc = func(*rand.Rand) Curve

func fixed(rate Curve) rateFunc { return func(*rand.Rand) Curve { return rate } }

func wave(mean, swing, period float64) Curve {
	return func(t float64) float64 { return mean + swing*math.Sin(2*math.Pi*t/period) }
}

// triangle rises over half a period and falls over the other half.
func triangle(low, high, period float64) Curve {
	return func(t float64) float64 { return high - (high-low)*math.Abs(2*math.Mod(t, period)/period-1) }
}

func steps(each float64, rates ...float64) Curve {
	return func(t float64) float64 { return rates[int(t/each)%len(rates)] }
}

// bursts alternates gaps and bursts of random length; each burst has its own rate.
func bursts(base, peak, meanGap, meanBurst float64) rateFunc {
	return func(random *rand.Rand) Curve {
		var until, rate float64
		var on bool
		return func(t float64) float64 {
			if t < until {
				return rate
			}
			if on = !on; on {
				until, rate = t+meanBurst*random.ExpFloat64(), base+peak*(0.3+1.4*random.Float64())
			} else {
				until, rate = t+meanGap*random.ExpFloat64(), base
			}
			return rate
		}
	}
}
