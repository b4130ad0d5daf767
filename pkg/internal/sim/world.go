package sim

import (
	"math"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/internal/load"
	"github.com/headroom-autoscaler/headroom/pkg/internal/trace"
)

const never = time.Duration(math.MaxInt64)

// world is the clock of a run, and the loop between traffic, autoscaler and pods.
type world struct {
	scenario   *Scenario
	autoscaler Autoscaler
	now        time.Duration
	order      Order

	// requests and steps are the traffic still to come.
	requests []trace.Request
	steps    []Step
	// held is the requests that Steps keep in flight, oldest first.
	held []*request
	// end is the earliest that the run may stop.
	end time.Duration

	fleet    fleet
	router   router
	reporter reporter
	timeline Timeline
}

func newWorld(s *Scenario, a Autoscaler) *world {
	w := &world{scenario: s, autoscaler: a, requests: s.Requests, steps: s.Steps, end: s.For}
	if s.For == 0 {
		w.end = trace.Length(s.Requests)
	}
	w.fleet = newFleet(s)
	w.router = newRouter(s, &w.fleet)
	w.reporter = newReporter()
	for _, p := range w.fleet.ready {
		w.router.offer(p)
	}
	a.Begin(s.Start)
	return w
}

// wholeSecond reports on the second that ends at t, before anything arrives at
// t. A Row therefore shows new load one second before the answer to it.
func (w *world) wholeSecond(t time.Duration) {
	w.runUntil(t)
	if t == w.scenario.From {
		w.fleet.countFrom(t)
	}
	if r, ok := w.reporter.report(t); ok {
		w.autoscaler.Report(t, r)
	}
	w.decide()
	w.runUntil(t + 1)
	w.now = t
	if w.scenario.Timeline {
		w.timeline.add(Row{
			Load: w.router.inFlight, Waiting: w.router.waiting, Reason: w.order.Reason,
			Desired: w.order.Replicas, Ready: w.fleet.readyCount(), Pods: w.fleet.existing(t),
		})
	}
}

func (w *world) halfSecond(t time.Duration) {
	w.runUntil(t)
	ready := w.fleet.readyCount()
	scrape := load.Scrape{Asked: ready, Answered: ready}
	if ready > 0 {
		scrape.Concurrency, scrape.Requests = w.reporter.direct()
	}
	w.autoscaler.Scraped(t, scrape)
	w.decide()
}

// over reports whether the run has reached its end. A trace gets overtime for
// its backlog, but not for ever: there may never be a pod.
func (w *world) over() bool {
	if w.now < w.end {
		return false
	}
	drained := w.router.inFlight == 0 && len(w.requests) == 0
	return w.scenario.For > 0 || drained || w.now >= w.end+max(w.end, minOvertime)
}

// runUntil handles every event before t, in order.
func (w *world) runUntil(t time.Duration) {
	for {
		done, ready, arrival := w.router.nextEnd(), w.fleet.nextReady(), w.nextArrival()
		if w.now = min(done, ready, arrival, t); w.now == t {
			return
		}
		switch w.now {
		case done:
			w.finish(w.router.popEnded())
		case ready:
			w.podsReady()
		default:
			w.traffic()
		}
	}
}

func (w *world) nextArrival() time.Duration {
	switch {
	case len(w.requests) > 0:
		return w.requests[0].Arrival
	case len(w.steps) > 0:
		return w.steps[0].At
	}
	return never
}

// traffic plays the next request or step.
func (w *world) traffic() {
	if len(w.requests) > 0 {
		w.arrive(w.requests[0].Duration)
		w.requests = w.requests[1:]
		return
	}
	want := w.steps[0].Load
	w.steps = w.steps[1:]
	for len(w.held) < want {
		w.held = append(w.held, w.arrive(never))
	}
	for ; len(w.held) > want; w.held = w.held[:len(w.held)-1] {
		w.finish(w.held[len(w.held)-1])
	}
}

func (w *world) arrive(duration time.Duration) *request {
	// With no ready pod Serving keeps the activator in the path, whatever the class says.
	r := &request{arrival: w.now, duration: duration, direct: w.order.Serve && w.fleet.readyCount() > 0}
	w.router.admit(w.now, r)
	if w.reporter.began(w.now, r.direct) {
		w.autoscaler.Report(w.now, firstRequest)
		w.decide()
	}
	return r
}

func (w *world) finish(r *request) {
	w.reporter.ended(w.now, r.direct)
	w.router.release(w.now, r)
}

func (w *world) podsReady() {
	for w.fleet.nextReady() == w.now {
		w.router.offer(w.fleet.promote())
	}
	w.router.dispatch(w.now)
	w.decide()
}

func (w *world) decide() {
	w.order = w.autoscaler.Step(w.now, w.fleet.readyCount())
	if w.order.Replicas <= MaxPods {
		w.fleet.scale(w.now, w.order)
	}
}

func (w *world) result() *Result {
	return &Result{
		Length:     w.now - w.scenario.From,
		PodSeconds: w.fleet.podSeconds(w.now),
		PodStarts:  w.fleet.starts,
		Requests:   w.router.arrived,
		Unserved:   int(w.router.waiting),
		Wait:       summarize(w.router.waitsAt(w.now), w.router.arrived),
		Timeline:   w.timeline,
	}
}
