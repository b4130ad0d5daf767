package trace

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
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
	Points []Point
	// Step is the time between Points; 0 is the commonest.
	Step  time.Duration
	Dated bool
}

var errNoLatency = errors.New("a series needs two of request rate, latency and concurrency, and this has one: add another, or give every request a length with --duration")

// Generate fills in t with arrivals that are spread at random over each step, as many as its rate gives.
func (s *Series) Generate(t *Trace, o Options) error {
	slices.SortFunc(s.Points, func(a, b Point) int { return cmp.Compare(a.At, b.At) })
	if err := cmp.Or(s.findStep(), s.complete(o.Duration.Seconds())); err != nil {
		return err
	}
	var total float64
	for i, p := range s.Points {
		total += p.Rate * s.length(i).Seconds()
	}
	switch span := float64(s.Points[len(s.Points)-1].At) - float64(s.Points[0].At); {
	case span > float64(MaxLength):
		return fmt.Errorf("the series spans more than %.0f days", MaxLength.Hours()/24)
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
	t.checkPlausible()
	return nil
}

func (s *Series) findStep() error {
	if s.Step > 0 && len(s.Points) > 0 {
		return nil
	}
	var gaps []time.Duration
	for i := 1; i < len(s.Points); i++ {
		gaps = append(gaps, s.Points[i].At-s.Points[i-1].At)
	}
	slices.Sort(gaps)
	switch {
	case len(gaps) == 0:
		return errors.New("a series needs at least two times")
	case gaps[0] <= 0:
		return errors.New("the series has a time twice: if it is of several things, choose one with --where")
	}
	s.Step = gaps[(len(gaps)-1)/2]
	return nil
}

// length is the time that a Point stands for. It allows for a clock that is a little uneven.
func (s *Series) length(i int) time.Duration {
	if i > 0 && s.Points[i].At-s.Points[i-1].At < s.Step*3/2 {
		return s.Points[i].At - s.Points[i-1].At
	}
	return s.Step
}

// complete gives every Point a Rate and a Latency, by Little's law where it can:
// concurrency is rate times latency. fixed, if above 0, is every request's latency.
func (s *Series) complete(fixed float64) error {
	var requests, seconds float64
	for i := range s.Points {
		p := &s.Points[i]
		if math.IsNaN(p.Latency) && p.Rate > 0 {
			p.Latency = p.Concurrency / p.Rate
		}
		p.Latency = cmp.Or(fixed, p.Latency)
		if math.IsNaN(p.Rate) && p.Latency > 0 {
			p.Rate = p.Concurrency / p.Latency
		}
		if p.Rate < 0 || p.Latency < 0 || p.Latency > MaxLength.Seconds() {
			return fmt.Errorf("step %d has a rate of %g and a latency of %g s", i+1, p.Rate, p.Latency)
		}
		if p.Rate > 0 && p.Latency >= 0 {
			requests, seconds = requests+p.Rate, seconds+p.Rate*p.Latency
		}
	}
	if requests == 0 && slices.ContainsFunc(s.Points, func(p Point) bool { return p.Rate > 0 || p.Concurrency > 0 || p.Latency > 0 && math.IsNaN(p.Rate) }) {
		return errNoLatency
	}
	for i := range s.Points {
		p := &s.Points[i]
		if math.IsNaN(p.Rate) {
			p.Rate = 0
		}
		if math.IsNaN(p.Latency) {
			p.Latency = seconds / requests
		}
	}
	return nil
}
