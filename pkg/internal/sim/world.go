package sim

import (
	"math"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/internal/scaler/service"
	"github.com/headroom-autoscaler/headroom/pkg/internal/sim/trace"
)

const never = time.Duration(math.MaxInt64)

// world is the clock of a run, and the loop between traffic, autoscalers and pods.
type world struct {
	scenario *Scenario
	now      time.Duration

	// requests, steps and deploys are still to come.
	requests []trace.Request
	steps    []Step
	deploys  []Deploy
	// held is the requests that Steps keep in flight, oldest first.
	held []*request
	// end is the earliest that the run may stop.
	end time.Duration

	// revisions is oldest first. plain is Service.Plain.
	revisions []*revision
	plain     bool
	route     route
	described []service.Revision

	sharing sharing
	callers callers

	mostPods int32
	timeline Timeline
}

func newWorld(s *Scenario, a Autoscaler) *world {
	w := &world{
		scenario: s, requests: s.Requests, steps: s.Steps, deploys: s.Service.Deploys, end: s.Length(),
		plain: s.Service.Plain(), route: newRoute(&s.Service), sharing: sharing{app: s.App}, callers: callers{from: s.From},
	}
	w.begin(a)
	return w
}

// wholeSecond reports on the second that ends at t, before anything arrives at
// t. A Row therefore shows new load one second before the answer to it.
func (w *world) wholeSecond(t time.Duration) {
	w.runUntil(t)
	for _, r := range w.revisions {
		if t == w.scenario.From {
			r.fleet.countFrom(t)
		}
		r.report(t)
	}
	if !w.plain {
		w.deploy()
	}
	for _, r := range w.revisions {
		w.decide(r)
	}
	w.runUntil(t + 1)
	w.now = t
	if w.scenario.Timeline {
		w.record()
	}
}

// record adds a Row for each Revision, and their sum, with the reason of the one that has most traffic.
func (w *world) record() {
	var sum Row
	most := int64(-1)
	for _, r := range w.revisions {
		row := r.row(w.now)
		if !w.plain {
			for r.timeline.Len() < w.timeline.Len() {
				r.timeline.add(Row{})
			}
			r.timeline.add(row)
		}
		if percent := w.route.current.Present[r.name]; percent > most {
			most, sum.Reason = percent, row.Reason
		}
		sum.add(row)
	}
	w.timeline.add(sum)
}

func (w *world) halfSecond(t time.Duration) {
	w.runUntil(t)
	for _, r := range w.revisions {
		r.scrape(t)
		w.decide(r)
	}
}

// over reports whether the run has reached its end. A trace gets overtime for
// its backlog, but not for ever: there may never be a pod.
func (w *world) over() bool {
	if w.now < w.end {
		return false
	}
	drained := len(w.requests) == 0 && len(w.callers.open) == 0
	return w.scenario.For > 0 || drained || w.now >= w.end+max(w.end, minOvertime)
}

// asked is the pods that the autoscalers ask for.
func (w *world) asked() (pods int64) {
	for _, r := range w.revisions {
		pods += int64(r.order.Replicas)
	}
	return pods
}

// runUntil handles every event before t, in order.
func (w *world) runUntil(t time.Duration) {
	for {
		first, at := w.revisions[0], never
		for _, r := range w.revisions {
			if next := r.nextEvent(); next < at {
				first, at = r, next
			}
		}
		served := w.sharing.nextEnd()
		switch w.now = min(served, at, w.nextArrival(), t); w.now {
		case t:
			return
		case served:
			w.finish(w.sharing.ending(), answered)
		case at:
			w.handle(first)
		default:
			w.traffic()
		}
	}
}

// handle plays a Revision's nextEvent.
func (w *world) handle(r *revision) {
	switch w.now {
	case r.router.nextEnd():
		w.finish(r.router.ended())
	case r.fleet.nextReady():
		r.promote(w.now)
		w.decide(r)
	default:
		w.finish(r.router.expired())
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
		w.arrive(w.route.pick(w.revisions), w.requests[0].Duration)
		w.requests = w.requests[1:]
		return
	}
	want := w.steps[0].Load
	w.steps = w.steps[1:]
	for len(w.held) < want {
		w.held = append(w.held, w.arrive(w.route.deal(w.revisions), never))
	}
	for ; len(w.held) > want; w.held = w.held[:len(w.held)-1] {
		w.finish(w.held[len(w.held)-1], answered)
	}
}

func (w *world) arrive(to *revision, duration time.Duration) *request {
	req := w.callers.begin(w.now, duration)
	w.send(to, req)
	return req
}

func (w *world) send(to *revision, req *request) {
	if to.admit(w.now, req) {
		w.decide(to)
	}
}

// finish ends a request. A caller that gives up may send another, which the ingress routes afresh.
func (w *world) finish(req *request, how outcome) {
	req.to.finish(w.now, req)
	if how == gaveUp && req.retries < w.scenario.Limits.Retries {
		w.send(w.route.pick(w.revisions), w.callers.retry(w.now, req))
	} else {
		w.callers.end(w.now, req, how)
	}
}

func (w *world) decide(r *revision) {
	if !w.plain {
		w.observe(r)
	}
	if r.order = r.autoscaler.Step(w.now, r.fleet.readyCount()); r.order.Ready {
		r.readyAt = min(r.readyAt, w.now)
	}
	if w.asked() <= MaxPods && (r.fleet.scale(w.now, r.order) || !w.plain || w.now == w.scenario.From) {
		w.place()
	}
}

func (w *world) result() *Result {
	result := &Result{Length: w.now - w.scenario.From, MostPods: w.mostPods, Timeline: w.timeline}
	for _, r := range w.revisions {
		result.PodSeconds += r.fleet.podSeconds(w.now)
		result.PodStarts += r.fleet.starts
		result.Unserved += int(r.router.waiting)
		if !w.plain {
			result.Revisions = append(result.Revisions, RevisionResult{
				Name: r.name, CreatedAt: r.createdAt.Truncate(time.Second), ReadyAt: r.readyAt, Ready: r.readyAt != never,
				Percent: w.route.current.Present[r.name], Pods: r.order.Replicas,
				PodSeconds: r.fleet.podSeconds(w.now), Requests: r.router.arrived, Timeline: r.timeline,
			})
		}
	}
	w.callers.close(w.now)
	w.callers.addTo(result)
	return result
}
