package trace

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
)

// Point is the load of the step that ends at a time, as a monitoring system gives it.
type Point struct {
	// At is since the Unix epoch, or since any origin if the Series is not dated.
	At time.Duration
	// Rate is requests a second, and Concurrency the requests in flight. Latency is
	// the mean duration in seconds. Each is NaN where it is not known.
	Rate, Latency, Concurrency float64
}

// NewPoint returns a Point of which nothing is known.
func NewPoint(at time.Duration) Point {
	return Point{At: at, Rate: math.NaN(), Latency: math.NaN(), Concurrency: math.NaN()}
}

// Series is load over time. A step with no Point had no requests.
type Series struct {
	// Points are in order, and usually a Step apart.
	Points []Point
	Step   time.Duration
	Dated  bool
}

// Generate fills in t with arrivals that are spread at random over each step, as many as its rate gives. t.Heeded must not be nil.
func (s *Series) Generate(t *Trace, o *Options) error {
	mean, total, err := s.complete(o.Duration.Seconds())
	switch {
	case err != nil:
		return err
	case total > MaxRequests:
		return fmt.Errorf("the series comes to %.3g requests, and a trace holds at most %d: simulate a part of it", total, MaxRequests)
	case total < 0.5:
		return errors.New("the series has no requests")
	}

	random := rand.New(rand.NewPCG(o.Seed, 0)) //nolint:gosec // It must repeat.
	t.Requests = make([]Request, 0, int(total)+1)
	due := 0.5 // Fractions of a request carry over, so that the total is right.
	for i, p := range s.Points {
		length := s.length(i)
		if math.IsNaN(p.Latency) {
			p.Latency = mean
		}
		for due += p.Rate * length.Seconds(); due >= 1; due-- {
			arrival := p.At - length + time.Duration(random.Int64N(int64(length)))
			t.Requests = append(t.Requests, Request{Arrival: arrival, Duration: time.Duration(math.Round(p.Latency * 1e9))})
		}
	}
	if origin := t.startAtZero(); s.Dated {
		t.Start = time.Unix(0, int64(origin)).UTC()
	}
	t.Notes = append(t.Notes, fmt.Sprintf("The requests are generated from %s of %v, with seed %d. Each takes its step's mean duration, "+
		"and bursts inside a step are lost, so real waits may be longer.", display.Count(len(s.Points), "step"), s.Step, o.Seed))
	if o.Duration > 0 {
		t.Fields = append(t.Fields, "latency from --duration")
	}
	t.Heeded["--seed"], t.Heeded["--duration"] = true, true
	t.checkPlausible()
	return nil
}

// length is the time that a Point stands for. It allows for a clock that is a little uneven.
func (s *Series) length(i int) time.Duration {
	if i > 0 && s.Points[i].At-s.Points[i-1].At < s.Step*3/2 {
		return s.Points[i].At - s.Points[i-1].At
	}
	return s.Step
}

// complete gives each Point a Rate, and a Latency if it can, by Little's law: concurrency is rate times latency.
// fixed, if above 0, is every request's latency. It returns the mean latency, and the number of requests.
func (s *Series) complete(fixed float64) (mean, total float64, _ error) {
	var measured, seconds float64
	var loaded bool
	for i := range s.Points {
		p := &s.Points[i]
		loaded = loaded || p.Rate > 0 || p.Concurrency > 0 || p.Latency > 0 && math.IsNaN(p.Rate)
		if math.IsNaN(p.Latency) && p.Rate > 0 {
			p.Latency = p.Concurrency / p.Rate
		}
		if p.Latency = cmp.Or(fixed, p.Latency); math.IsNaN(p.Rate) && p.Latency > 0 {
			p.Rate = p.Concurrency / p.Latency
		}
		switch {
		case p.Rate < 0 || p.Latency < 0 || p.Latency > MaxLength.Seconds():
			return 0, 0, fmt.Errorf("step %d has a rate of %g and a latency of %g s", i+1, p.Rate, p.Latency)
		case math.IsNaN(p.Rate):
			p.Rate = 0
		case p.Latency >= 0:
			measured, seconds = measured+p.Rate, seconds+p.Rate*p.Latency
		}
		total += p.Rate * s.length(i).Seconds()
	}
	if measured == 0 && loaded {
		return 0, 0, errors.New("a series needs two of request rate, latency and concurrency, and this has one: " +
			"name its mean latency with --duration-column, or give every request a length with --duration")
	}
	return seconds / measured, total, nil
}
