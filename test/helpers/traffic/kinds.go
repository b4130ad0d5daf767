package traffic

import (
	"math"
	"math/rand/v2"
	"time"
)

const (
	// WarmUp is the ordinary traffic that every Kind begins with, and Length its whole.
	WarmUp = 5 * time.Minute
	Length = 25 * time.Minute

	// topRate keeps a trace quick to simulate: past it, requests get longer instead.
	topRate = 25
)

// Kind is a kind of event that a service meets. Its figures are drawn from a seed.
type Kind struct {
	Name     string
	generate func(*draw) []Request
}

// Generate returns a trace whose ordinary load is a few pods' worth of perPod requests in flight.
func (k Kind) Generate(random *rand.Rand, perPod float64) Trace {
	d := &draw{Rand: random}
	d.load, d.spread, d.event = perPod*d.between(1.5, 12), d.between(0.2, 0.9), WarmUp.Seconds()+d.between(30, 150)
	// The first request fixes the trace's clock.
	return Merge(Batch(0, 1, 0.01), k.generate(d))
}

// Kinds is what the sweep covers.
var Kinds = []Kind{
	{"steady, short", func(d *draw) []Request { return d.shaped(0.05, 0.3, 1, Constant(1)) }},
	{"steady", func(d *draw) []Request { return d.shaped(1, 6, 1, Constant(1)) }},
	{"steady, long jobs", func(d *draw) []Request { return d.shaped(20, 120, 1, Constant(1)) }},
	{"sparse", func(d *draw) []Request {
		return d.poisson(Constant(1/d.between(15, 120)), Constant(d.between(0.1, 10)))
	}},
	{"step", func(d *draw) []Request {
		top := d.between(2, 8)
		return d.shaped(0.2, 5, top, During(d.event, d.event+d.between(240, 600), top, 1))
	}},
	{"steps", func(d *draw) []Request {
		levels := []float64{1, d.between(0.3, 5), d.between(0.3, 5), d.between(0.3, 5), d.between(0.3, 5)}
		return d.shaped(0.2, 5, 5, steps(d.between(90, 300), levels...))
	}},
	{"ramp", func(d *draw) []Request {
		top := d.between(4, 20)
		d.load /= 2
		return d.shaped(0.3, 5, top, Ramp(d.event, d.event+d.between(120, 900), 1, top))
	}},
	{"wave", func(d *draw) []Request { return d.shaped(0.2, 5, 2, wave(1, d.between(0.5, 0.9), d.between(180, 900))) }},
	{"spike", func(d *draw) []Request {
		top := d.between(5, 20)
		return d.shaped(0.1, 3, top/4, During(d.event, d.event+d.between(10, 60), top, 1))
	}},
	{"slowdown", func(d *draw) []Request {
		d.load /= 2
		service := d.service(0.05, 1, 1)
		return d.poisson(Constant(d.load/service), During(d.event, d.event+d.between(120, 600), service*d.between(4, 15), service))
	}},
	{"outage that fails fast", func(d *draw) []Request {
		service := d.service(0.3, 5, 1)
		return d.poisson(Constant(d.load/service), During(d.event, d.event+d.between(45, 300), 0.005, service))
	}},
	{"pulses, 10-40 s", func(d *draw) []Request { return d.pulses(d.between(10, 40)) }},
	{"pulses, 40-120 s", func(d *draw) []Request { return d.pulses(d.between(40, 120)) }},
	{"pulses, 2-6 min", func(d *draw) []Request { return d.pulses(d.between(120, 360)) }},
	{"batches", func(d *draw) (requests []Request) {
		period, service := d.between(20, 150), d.between(0.3, 10)
		for at := 0.0; at < Length.Seconds(); at += period {
			requests = append(requests, Batch(at, int(4*d.load), service)...)
		}
		return requests
	}},
	{"random bursts", func(d *draw) []Request {
		return d.shaped(0.3, 3, 2, bursts(0.1, 4, d.between(30, 120), d.between(5, 20))(d.Rand))
	}},
	{"streams among short", func(d *draw) []Request {
		length := d.between(30, 240)
		streams := d.poisson(During(d.event, Length.Seconds(), d.load*d.between(1, 4)/length, 0), Constant(length))
		d.load /= 3
		return append(streams, d.shaped(0.02, 0.2, 1, Constant(1))...)
	}},
	{"pings, then long jobs", func(d *draw) []Request {
		pings := d.poisson(During(0, d.between(40, 200), 0.5, 0), Constant(d.between(0.005, 0.05)))
		return append(pings, Batch(d.event+120, int(2*d.load), d.between(20, 180))...)
	}},
}

// draw is the figures that every Kind has, and the source of the rest.
type draw struct {
	*rand.Rand
	// load is the ordinary requests in flight, and spread is as for Poisson.
	load, spread float64
	// event is the second at which something happens.
	event float64
}

// between draws evenly on a scale of ratios.
func (d *draw) between(low, high float64) float64 { return low * math.Pow(high/low, d.Float64()) }

// service draws a request's length, for a load that rises to top times the ordinary.
func (d *draw) service(low, high, top float64) float64 {
	return max(d.between(low, high), d.load*top/topRate)
}

func (d *draw) poisson(rate, service Curve) []Request {
	return Poisson(d.Rand, Length, rate, service, d.spread)
}

// shaped is requests of one kind, whose load is shape times the ordinary.
func (d *draw) shaped(low, high, top float64, shape Curve) []Request {
	service := d.service(low, high, top)
	rate := d.load / service
	return d.poisson(func(t float64) float64 { return rate * shape(t) }, Constant(service))
}

func (d *draw) pulses(period float64) []Request {
	top, pulse := d.between(2, 6), period*d.between(0.1, 0.4)
	each := During(0, pulse, top, d.between(0.02, 0.5))
	return d.shaped(0.2, 3, top/2, func(t float64) float64 { return each(math.Mod(t, period)) })
}
