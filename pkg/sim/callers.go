package sim

import "time"

// request is one attempt of a caller, in flight.
type request struct {
	caller
	// started is when it got a slot.
	arrival, started time.Duration
	to               *revision
	// pod is nil while the request waits at the activator.
	pod *pod
	// direct is set for a request that went past the activator.
	direct bool
	// running is set once it holds a slot; left once it has ended.
	running, left bool
	// abandoned is set if its caller will go, unless it is answered first.
	abandoned bool
}

// caller is what a request hands on to its retry.
type caller struct {
	// began is its first arrival, and duration its time on an idle pod.
	began, duration time.Duration
	// waited is the sum of its waits for a slot that have ended.
	waited  time.Duration
	retries int32
	// place is its index in callers.open.
	place int32
}

// outcome is how a request ends.
type outcome uint8

const (
	answered outcome = iota
	// timedOut is an end by Serving, and gaveUp one by the caller.
	timedOut
	gaveUp
)

// callers adds up what a Service's callers meet, over all of their attempts.
type callers struct {
	// Only those that begin at from or later count.
	from time.Duration
	// open is each one's request in flight, in no order.
	open []*request

	// waits leaves out those of zero.
	waits, latencies          []time.Duration
	retries, timedOut, gaveUp int
}

// begin returns a new caller's first request.
func (c *callers) begin(now, duration time.Duration) *request {
	req := &request{arrival: now, caller: caller{began: now, duration: duration, place: int32(len(c.open))}} //nolint:gosec // At most trace.MaxRequests.
	c.open = append(c.open, req)
	return req
}

// retry returns the request that follows one that has left.
func (c *callers) retry(now time.Duration, last *request) *request {
	req := &request{arrival: now, caller: last.caller}
	req.retries++
	c.open[req.place] = req
	if req.began >= c.from {
		c.retries++
	}
	return req
}

// end counts a caller whose last request has left.
func (c *callers) end(now time.Duration, req *request, how outcome) {
	last := c.open[len(c.open)-1]
	last.place, c.open[req.place] = req.place, last
	c.open = c.open[:len(c.open)-1]
	if req.began < c.from {
		return
	}
	c.measure(now-req.began, req.waited)
	switch how {
	case timedOut:
		c.timedOut++
	case gaveUp:
		c.gaveUp++
	case answered:
	}
}

func (c *callers) measure(latency, wait time.Duration) {
	c.latencies = append(c.latencies, latency)
	if wait > 0 {
		c.waits = append(c.waits, wait)
	}
}

// close counts the callers that a run ends on, with their times so far.
func (c *callers) close(now time.Duration) {
	for _, req := range c.open {
		switch {
		case req.began < c.from:
		case req.running:
			c.measure(now-req.began, req.waited)
		default:
			c.measure(now-req.began, req.waited+now-req.arrival)
		}
	}
}

// include adds the callers of another Service, after close.
func (c *callers) include(o *callers) {
	c.waits, c.latencies = append(c.waits, o.waits...), append(c.latencies, o.latencies...)
	c.retries, c.timedOut, c.gaveUp = c.retries+o.retries, c.timedOut+o.timedOut, c.gaveUp+o.gaveUp
}

// addTo fills in a Result, after close.
func (c *callers) addTo(r *Result) {
	r.Requests, r.Retries, r.TimedOut, r.GaveUp = len(c.latencies), c.retries, c.timedOut, c.gaveUp
	r.Wait, r.Latency = summarize(c.waits, r.Requests), summarize(c.latencies, r.Requests)
}
