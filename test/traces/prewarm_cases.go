package main

import (
	"cmp"
	"context"
	"log"
	"math"
	"slices"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/sim"
	"github.com/headroom-autoscaler/headroom/pkg/sim/trace"
	"github.com/headroom-autoscaler/headroom/pkg/sim/tune"
	"github.com/headroom-autoscaler/headroom/test/helpers/traffic"
)

const (
	day = 24 * time.Hour
	// A function's calls take callTime, and its pods start in functionStart.
	callTime, functionStart = 500 * time.Millisecond, 15 * time.Second
)

// sparse is traffic of days. It goes to the simulator directly, as the command's JSON has a row for each second.
type sparse struct {
	requests     []traffic.Request
	slots        int64
	start        time.Duration
	from, length time.Duration
	// annotations are pairs of a key, without its prefix, and a value.
	annotations []string
}

// add puts in requests that count their arrivals from a time.
func (c *sparse) add(from time.Duration, requests []traffic.Request) {
	for _, r := range requests {
		c.requests = append(c.requests, traffic.Request{Arrival: from + r.Arrival, Duration: r.Duration})
	}
}

func (c *sparse) run(more ...string) *sim.Result {
	annotations := map[string]string{}
	for pair := range slices.Chunk(slices.Concat(c.annotations, more), 2) {
		annotations[annotation.Prefix+pair[0]] = pair[1]
	}
	s := sim.Scenario{Slots: int32(c.slots), StartTime: c.start, StopTime: *stopTime, From: c.from, For: c.length, Timeline: true} //nolint:gosec // A few.
	for _, r := range c.requests {
		s.Requests = append(s.Requests, trace.Request(r))
	}
	slices.SortStableFunc(s.Requests, func(a, b trace.Request) int { return cmp.Compare(a.Arrival, b.Arrival) })
	service := tune.Service{PA: annotation.NewPodAutoscaler(annotations, c.slots), Cluster: annotation.DefaultCluster()}
	result, err := sim.Run(context.Background(), &s, service.Autoscaler(tune.Headroom))
	if err != nil {
		log.Fatal(err)
	}
	return result
}

// compare runs it with prewarm, and without.
func (c *sparse) compare() (warmed, plain *sim.Result) {
	return c.run("prewarm", "true"), c.run("prewarm", "false")
}

func (d dice) duration(low, high time.Duration) time.Duration {
	return time.Duration(d.between(float64(low), float64(high)))
}

// scattered is calls at random, a mean gap apart.
func (d dice) scattered(gap, length time.Duration) (calls []traffic.Request) {
	next := func() time.Duration { return time.Duration(d.ExpFloat64() * float64(gap)) }
	for at := next(); at < length; at += next() {
		calls = append(calls, traffic.Request{Arrival: at, Duration: callTime})
	}
	return calls
}

// timer is a caller that returns after a period, up to timerJitter late.
type timer struct {
	period time.Duration
	// missed is the call, counted from 1, that does not come. strays is the other calls in a period.
	missed int
	strays float64
}

const timerCalls, timerJitter = 12, 4 * time.Second

var timerPeriods = []time.Duration{
	2 * time.Minute, 137 * time.Second, 3 * time.Minute, 5 * time.Minute, 433 * time.Second, 15 * time.Minute,
	time.Hour, 97 * time.Minute, 6 * time.Hour, day,
}

// play returns how many of the timer's calls from the fourth on found no ready pod, how many
// there were, and the pod time from the third on over that of staying up.
func (t timer) play(seed uint64) (cold, calls int, cost float64) {
	d := dice{traffic.NewRandom(seed, uint64(t.period))} //nolint:gosec // It is positive.
	c := sparse{start: functionStart, length: timerCalls*t.period + time.Minute}
	for n := 1; n <= timerCalls; n++ {
		if n != t.missed {
			c.requests = append(c.requests, traffic.Request{Arrival: time.Duration(n)*t.period + time.Duration(d.Float64()*float64(timerJitter)), Duration: callTime})
		}
	}
	own := slices.Clone(c.requests[3:])
	if c.from = (c.requests[2].Arrival + time.Minute).Truncate(time.Second); t.strays > 0 {
		c.requests = append(c.requests, d.scattered(time.Duration(float64(t.period)/t.strays), c.length)...)
	}
	result := c.run("prewarm", "true")
	calls = len(own)
	for second, row := range result.Timeline.All() {
		if len(own) > 0 && second == int(own[0].Arrival.Seconds()) {
			if own = own[1:]; row.Ready == 0 {
				cold++
			}
		}
	}
	return cold, calls, result.MeanPods()
}

func daily(int) (time.Duration, bool)        { return 8 * time.Hour, true }
func weekdays(day int) (time.Duration, bool) { return 8 * time.Hour, day%7 < 5 }

// newRush draws the pods, the size and the length. It comes up to a minute late, and counts from the third day.
func newRush(seed uint64, days int, at func(int) (time.Duration, bool)) *sparse {
	d := dice{traffic.NewRandom(seed, math.MaxUint16)}
	c := &sparse{slots: []int64{1, 4, 8}[d.IntN(3)], start: d.duration(time.Minute, 5*time.Minute), from: 2 * day, length: time.Duration(days) * day}
	service, lasts := d.between(2, 20), d.duration(10*time.Minute, time.Hour)
	rate := d.between(2, 12) * float64(c.slots) / service
	c.annotations = []string{"min-scale", []string{"0", "1"}[d.IntN(2)]}
	if c.annotations[1] == "1" {
		c.requests = d.scattered(d.duration(2*time.Minute, time.Hour), c.length)
	}
	for n := range days {
		onset, comes := at(n)
		onset += time.Duration(n)*day + time.Duration(d.Float64()*float64(time.Minute))
		if comes {
			c.add(onset, traffic.Poisson(d.Rand, lasts, traffic.Constant(rate*d.between(0.85, 1.15)), traffic.Constant(service), 0.5))
		}
	}
	return c
}

// irregular is traffic that keeps no period.
type irregular struct {
	name     string
	generate func(dice) *sparse
}

func (i irregular) compare(seed uint64) (warmed, plain *sim.Result) {
	return i.generate(dice{traffic.NewRandom(seed, uint64(len(i.name)))}).compare()
}

var (
	randomCalls = irregular{"Calls at random, 2 min to 2 h apart, for two days", func(d dice) *sparse {
		return &sparse{requests: d.scattered(d.duration(2*time.Minute, 2*time.Hour), 2*day), start: functionStart, length: 2 * day}
	}}
	randomRushes = irregular{"Rushes at random, 1 to 8 a day, for two weeks", func(d dice) *sparse {
		c := &sparse{slots: 4, start: d.duration(time.Minute, 5*time.Minute), length: 14 * day}
		for _, onset := range d.scattered(d.duration(3*time.Hour, day), c.length) {
			c.add(onset.Arrival, traffic.Poisson(d.Rand, d.duration(5*time.Minute, 30*time.Minute), traffic.Constant(d.between(0.5, 3)), traffic.Constant(8), 0.5))
		}
		return c
	}}
	sessions = irregular{"Sessions of up to 20 calls, 10 s to 3 min apart, for two days", func(d dice) *sparse {
		c, gap := &sparse{start: functionStart, length: 2 * day}, d.duration(10*time.Second, 3*time.Minute)
		for _, session := range d.scattered(d.duration(30*time.Minute, 3*time.Hour), c.length) {
			c.add(session.Arrival, d.scattered(gap, time.Duration(1+d.IntN(20))*gap))
		}
		return c
	}}
)
