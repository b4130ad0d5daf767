// Package shapes generates traces of well-known shapes, for tests and benchmarks.
package shapes

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/internal/trace"
)

// Shape is a kind of traffic, and the service that would take it.
type Shape struct {
	Name string
	// Slots and StartTime describe the service's pods.
	Slots     int32
	StartTime time.Duration

	// rate returns the arrivals per second at each second, called in order.
	rate func(*rand.Rand) func(second float64) float64
	// service is the mean duration in seconds, and spread the sigma of its logarithm.
	service, spread float64
}

// All is the shapes that the defaults are checked on.
var All = []Shape{
	{"web", 10, 5 * time.Second, wave(150, 100, 600), 0.05, 0.8},
	{"web-spikes", 4, 10 * time.Second, bursts(20, 300, 120, 15), 0.05, 0.8},
	{"web-unlimited", 0, 5 * time.Second, wave(100, 70, 900), 3, 0.5},
	{"gpu-jobs", 1, 60 * time.Second, constant(0.2), 60, 0.4},
	{"gpu-batches", 1, 60 * time.Second, bursts(0.01, 2, 400, 15), 60, 0.4},
	{"steady", 1, 30 * time.Second, constant(4), 5, 0.7},
	{"steady-small", 4, 10 * time.Second, constant(4), 2, 0.7},
	{"ramp", 2, 20 * time.Second, ramp(0.5, 30, 1200), 2, 0.6},
	{"steps", 1, 15 * time.Second, steps(300, 2, 10, 3, 25, 5, 8), 2, 0.6},
	{"bursts", 1, 30 * time.Second, bursts(0, 12, 45, 12), 1.5, 0.7},
	{"bursts-fast-start", 4, 3 * time.Second, bursts(0.2, 25, 60, 10), 1, 0.7},
	{"sparse", 1, 10 * time.Second, constant(1.0 / 50), 2, 0.7},
}

// Named returns the Shape of a name in All.
func Named(name string) Shape {
	return All[slices.IndexFunc(All, func(s Shape) bool { return s.Name == name })]
}

// Generate returns Poisson arrivals with log-normal durations. A seed gives one trace.
func (s Shape) Generate(seed uint64, length time.Duration) []trace.Request {
	random := rand.New(rand.NewPCG(seed, 0)) //nolint:gosec // Traces must repeat.
	rate := s.rate(random)
	var requests []trace.Request
	for second := 0.0; second < length.Seconds(); second++ {
		perSecond := rate(second)
		for at := random.ExpFloat64() / perSecond; at < 1; at += random.ExpFloat64() / perSecond {
			duration := s.service * math.Exp(s.spread*random.NormFloat64()-s.spread*s.spread/2)
			requests = append(requests, trace.Request{Arrival: seconds(second + at), Duration: seconds(duration)})
		}
	}
	for i := len(requests) - 1; i >= 0; i-- {
		requests[i].Arrival -= requests[0].Arrival
	}
	return requests
}

func seconds(s float64) time.Duration { return time.Duration(s*1e6) * time.Microsecond }

type rateFunc = func(*rand.Rand) func(float64) float64

func fixed(rate func(float64) float64) rateFunc {
	return func(*rand.Rand) func(float64) float64 { return rate }
}

func constant(rate float64) rateFunc { return fixed(func(float64) float64 { return rate }) }

func wave(mean, swing, period float64) rateFunc {
	return fixed(func(t float64) float64 { return mean + swing*math.Sin(2*math.Pi*t/period) })
}

// ramp rises over half a period and falls over the other half.
func ramp(low, high, period float64) rateFunc {
	return fixed(func(t float64) float64 { return high - (high-low)*math.Abs(2*math.Mod(t, period)/period-1) })
}

func steps(each float64, rates ...float64) rateFunc {
	return fixed(func(t float64) float64 { return rates[int(t/each)%len(rates)] })
}

// bursts alternates gaps and bursts of random length; each burst has its own rate.
func bursts(base, peak, meanGap, meanBurst float64) rateFunc {
	return func(random *rand.Rand) func(float64) float64 {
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
