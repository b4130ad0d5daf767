package sim

import (
	"cmp"
	"math"
	"time"
)

// App says how requests slow each other down. A request's Duration is its time
// on an idle pod. With the zero value it takes as long on a full one.
type App struct {
	// Cores is the requests that a pod serves at full speed. More share it evenly. 0 is any number.
	Cores float64
	// Slowdown is the part of its Duration that a request takes longer for each other one on its pod.
	Slowdown float64
	// BackendLimit is the requests that all pods together serve at full speed. 0 is any number.
	BackendLimit float64
}

// Slows reports whether a request may take longer than its Duration.
func (a App) Slows() bool { return a != App{} }

// Full is about how many requests on a pod make it slow; +Inf if no number does.
func (a App) Full() float64 { return max(1, min(cmp.Or(a.Cores, math.Inf(1)), 1/a.Slowdown)) }

// speed is the part of full speed that each of a pod's requests gets, if the backend keeps up.
// With 2 cores and a slowdown of 10%, each of 6 requests gets 2/6 / 1.5 = 0.22.
func (a App) speed(requests int32) float64 {
	n := float64(max(requests, 1))
	speed := 1 / (1 + a.Slowdown*(n-1))
	if a.Cores > 0 && n > a.Cores {
		speed *= a.Cores / n
	}
	return speed
}

// fullSpeed is the work rate of one request at full speed. Rates are whole
// numbers, so that their sum does not drift as requests come and go.
const fullSpeed = 1 << 32

// sharing serves the requests of an App that Slows, by processor sharing.
//
// All requests on a pod advance at one speed, so the order in which they end is
// fixed as they start, and one clock for the pod measures the work of them all.
// A full backend slows every pod alike, so those clocks run on the backend's.
// An event therefore changes one pod, however many requests are running.
type sharing struct {
	app App
	// clock is the backend's, in nanoseconds, as of at. It falls behind while rate is over the limit.
	clock float64
	at    time.Duration
	// rate is the work that the pods would do together with no limit.
	rate int64
	// ends holds busy pods by the clock at which their first request ends.
	ends heap[podEnd]
}

// podEnd is out of date once its processor has another version.
type podEnd struct {
	*processor
	asOf uint64
}

// processor is one pod's part in sharing.
type processor struct {
	// clock is the work that each request has had since the pod was idle, as of the backend's clock at.
	clock, at float64
	// ends holds its requests by the clock at which they end, and some that have left.
	ends     heap[*request]
	requests int32
	version  uint64
}

func (s *sharing) backendSpeed() float64 {
	if limit := s.app.BackendLimit * fullSpeed; limit > 0 && float64(s.rate) > limit {
		return limit / float64(s.rate)
	}
	return 1
}

func (s *sharing) rateOf(requests int32) int64 {
	return int64(float64(requests) * s.app.speed(requests) * fullSpeed)
}

// start begins to serve a request on its pod.
func (s *sharing) start(now time.Duration, req *request) {
	p := &req.pod.processor
	s.advance(now, p)
	p.ends.push(nanoseconds(p.clock)+int64(req.duration), req)
	s.resize(p, p.requests+1)
}

// stop takes a request that has left off its pod.
func (s *sharing) stop(now time.Duration, req *request) {
	p := &req.pod.processor
	s.advance(now, p)
	for len(p.ends) > 0 && p.ends.first().left {
		p.ends.pop()
	}
	s.resize(p, p.requests-1)
}

// advance brings the backend's clock and a pod's up to now.
func (s *sharing) advance(now time.Duration, p *processor) {
	s.clock, s.at = s.clock+float64(now-s.at)*s.backendSpeed(), now
	p.clock, p.at = p.clock+(s.clock-p.at)*s.app.speed(p.requests), s.clock
	if p.requests == 0 {
		p.clock = 0
	}
}

func (s *sharing) resize(p *processor, requests int32) {
	s.rate += s.rateOf(requests) - s.rateOf(p.requests)
	p.requests, p.version = requests, p.version+1
	if requests > 0 {
		left := float64(p.ends.firstKey()) - p.clock
		s.ends.push(nanoseconds(s.clock+left/s.app.speed(requests)), podEnd{p, p.version})
	}
}

// nextEnd is when a request is next served to its end, if no other comes or goes first.
func (s *sharing) nextEnd() time.Duration {
	for len(s.ends) > 0 && s.ends.first().asOf != s.ends.first().version {
		s.ends.pop()
	}
	if len(s.ends) == 0 {
		return never
	}
	return s.at + time.Duration(nanoseconds((float64(s.ends.firstKey())-s.clock)/s.backendSpeed()))
}

// ending is the request of nextEnd.
func (s *sharing) ending() *request { return s.ends.first().ends.first() }

// nanoseconds rounds a time, and keeps one that is far beyond any run from overflowing.
func nanoseconds(t float64) int64 { return int64(math.Round(min(max(t, 0), float64(never/2)))) }
