// Package traffic generates traces for tests and benchmarks. A seed gives one trace.
package traffic

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

// Request is one request. Duration is its time in the app.
type Request struct{ Arrival, Duration time.Duration }

// Trace is requests in order of arrival. The first arrives at 0.
type Trace []Request

// CSV is the trace as kn-headroom reads it.
func (t Trace) CSV() []byte {
	text := []byte("arrival,duration\n")
	for _, r := range t {
		text = fmt.Appendf(text, "%.6f,%.6f\n", r.Arrival.Seconds(), r.Duration.Seconds())
	}
	return text
}

// Load is the mean requests in flight that the arrivals of a first period make, if none waits.
func (t Trace) Load(period time.Duration) (load float64) {
	for _, r := range t {
		if r.Arrival < period {
			load += r.Duration.Seconds() / period.Seconds()
		}
	}
	return load
}

// IdleLatency is the mean latency, in seconds, that idle pods would give the requests of a run from one time until another.
func (t Trace) IdleLatency(from, until time.Duration) float64 {
	var sum, count float64
	for _, r := range t {
		if from <= r.Arrival && r.Arrival <= until {
			sum, count = sum+min(r.Duration, until-r.Arrival).Seconds(), count+1
		}
	}
	return sum / max(count, 1)
}

// Merge joins requests into a Trace.
func Merge(parts ...[]Request) Trace {
	all := slices.Concat(parts...)
	slices.SortStableFunc(all, func(a, b Request) int { return cmp.Compare(a.Arrival, b.Arrival) })
	for i := len(all) - 1; i >= 0; i-- {
		all[i].Arrival -= all[0].Arrival
	}
	return all
}

// Curve is a figure at each second. It is called in order of time.
type Curve func(second float64) float64

// Constant is a Curve that never changes.
func Constant(value float64) Curve { return func(float64) float64 { return value } }

// During is one value between two times, and another before and after.
func During(from, until, inside, outside float64) Curve {
	return func(t float64) float64 {
		if from <= t && t < until {
			return inside
		}
		return outside
	}
}

// Ramp goes evenly from low to high between two times, and stays there.
func Ramp(from, until, low, high float64) Curve {
	return func(t float64) float64 { return low + (high-low)*min(max((t-from)/(until-from), 0), 1) }
}

// Poisson returns independent arrivals at a rate a second. Their durations are
// log-normal with a mean of service seconds, and spread is the sigma of their logarithm.
func Poisson(random *rand.Rand, length time.Duration, rate, service Curve, spread float64) []Request {
	var requests []Request
	for second := 0.0; second < length.Seconds(); second++ {
		perSecond := rate(second)
		for at := random.ExpFloat64() / perSecond; at < 1; at += random.ExpFloat64() / perSecond {
			duration := service(second) * math.Exp(spread*random.NormFloat64()-spread*spread/2)
			requests = append(requests, Request{seconds(second + at), seconds(duration)})
		}
	}
	return requests
}

// Paced returns evenly spaced arrivals at a rate above 0, that each take exactly service seconds.
func Paced(length time.Duration, rate, service Curve) []Request {
	var requests []Request
	for at := 0.0; at < length.Seconds(); at += 1 / rate(at) {
		requests = append(requests, Request{seconds(at), seconds(service(at))})
	}
	return requests
}

// Batch returns requests of one length that arrive within a quarter of a second.
func Batch(at float64, count int, service float64) []Request {
	requests := make([]Request, count)
	for i := range requests {
		requests[i] = Request{seconds(at + float64(i)/float64(4*count)), seconds(service)}
	}
	return requests
}

// NewRandom returns the source of one trace.
func NewRandom(seed, stream uint64) *rand.Rand {
	return rand.New(rand.NewPCG(seed, stream)) //nolint:gosec // Traces must repeat.
}

func seconds(s float64) time.Duration { return time.Duration(s*1e6) * time.Microsecond }
