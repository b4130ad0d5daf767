package sim

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
	"github.com/headroom-autoscaler/headroom/pkg/sim/trace"
)

// tenant is one Service in a world: the loop between its traffic, its autoscalers and its pods.
type tenant struct {
	world    *world
	scenario *Scenario

	// requests, steps, deploys and the rollback are still to come.
	requests   []trace.Request
	steps      []Step
	deploys    []Deploy
	rollbackAt time.Duration
	// held is the requests that Steps keep in flight, oldest first.
	held []*request

	// revisions is oldest first. plain is Service.Plain.
	revisions []*revision
	plain     bool
	route     route
	described []rollout.Revision

	sharing sharing
	callers callers

	mostPods int32
	timeline Timeline
}

func newTenant(w *world, e Entrant) *tenant {
	s := e.Scenario
	t := &tenant{
		world: w, scenario: s, requests: s.Requests, steps: s.Steps, deploys: s.Service.Deploys, rollbackAt: s.Service.RollbackAt,
		plain: s.Service.Plain(), route: newRoute(&s.Service), sharing: sharing{app: s.App}, callers: callers{from: s.From},
	}
	t.begin(e.Autoscaler)
	return t
}

// report closes a second, and makes the changes to the Service that are due.
func (t *tenant) report() {
	for _, r := range t.revisions {
		if t.world.now == t.scenario.From {
			r.fleet.countFrom(t.world.now)
		}
		r.report(t.world.now)
	}
	if !t.plain {
		t.deploy()
	}
}

// record adds a Row for each Revision, and their sum, with the reason of the one that has most traffic.
func (t *tenant) record() (sum Row) {
	most := int64(-1)
	for _, r := range t.revisions {
		row := r.row(t.world.now)
		if t.scenario.Longest {
			row.WaitMillis, row.LatencyMillis = r.router.takeLongest()
		}
		if !t.plain {
			for r.timeline.Len() < t.timeline.Len() {
				r.timeline.add(Row{})
			}
			r.timeline.add(row)
		}
		if percent := t.route.ingress.split[r.name]; percent > most {
			most, sum.Reason = percent, row.Reason
		}
		sum.add(row)
	}
	t.timeline.add(sum)
	return sum
}

// nextEvent is when anything next happens, and to which Revision, unless that is an arrival or an end by sharing.
func (t *tenant) nextEvent() (at time.Duration, of *revision) {
	at = t.sharing.nextEnd()
	for _, r := range t.revisions {
		if next := r.nextEvent(); next < at {
			at, of = next, r
		}
	}
	if next := t.nextArrival(); next < at {
		return next, nil
	}
	return at, of
}

// handle plays the nextEvent.
func (t *tenant) handle(r *revision) {
	switch now := t.world.now; {
	case r == nil && now == t.sharing.nextEnd():
		t.finish(t.sharing.ending(), answered)
	case r == nil:
		t.traffic()
	case now == r.router.nextEnd():
		t.finish(r.router.ended())
	case now == r.fleet.nextReady():
		r.promote(now)
		t.decide(r)
	default:
		t.finish(r.router.expired())
	}
}

func (t *tenant) nextArrival() time.Duration {
	switch {
	case len(t.requests) > 0:
		return t.requests[0].Arrival
	case len(t.steps) > 0:
		return t.steps[0].At
	}
	return never
}

// traffic plays the next request or step.
func (t *tenant) traffic() {
	if len(t.requests) > 0 {
		t.arrive(t.route.ingress.pick(t.revisions), t.requests[0].Duration)
		t.requests = t.requests[1:]
		return
	}
	want := t.steps[0].Load
	t.steps = t.steps[1:]
	for len(t.held) < want {
		t.held = append(t.held, t.arrive(t.route.ingress.deal(t.revisions), never))
	}
	for ; len(t.held) > want; t.held = t.held[:len(t.held)-1] {
		t.finish(t.held[len(t.held)-1], answered)
	}
}

func (t *tenant) arrive(to *revision, duration time.Duration) *request {
	req := t.callers.begin(t.world.now, duration)
	t.send(to, req)
	return req
}

func (t *tenant) send(to *revision, req *request) {
	if to.admit(t.world.now, req) {
		t.decide(to)
	}
}

// finish ends a request. A caller that gives up may send another, which the ingress routes afresh.
func (t *tenant) finish(req *request, how outcome) {
	now := t.world.now
	req.to.finish(now, req)
	if how == gaveUp && req.retries < t.scenario.Limits.Retries {
		t.send(t.route.ingress.pick(t.revisions), t.callers.retry(now, req))
	} else {
		t.callers.end(now, req, how)
	}
}

func (t *tenant) decide(r *revision) {
	now := t.world.now
	if !t.plain {
		t.observe(r)
	}
	r.order = r.autoscaler.Step(now, r.fleet.readyCount(), r.startTime())
	if t.world.asked() <= MaxPods && (r.fleet.scale(now, r.order) || !t.plain || now == t.scenario.From) {
		t.world.place()
	}
	if overdue := r.progress.follow(now, &r.fleet); r.order.Ready && !overdue {
		r.readyAt = min(r.readyAt, now)
	}
}

func (t *tenant) result() *Result {
	now := t.world.now
	result := &Result{Length: now - t.scenario.From, MostPods: t.mostPods, Timeline: t.timeline}
	for _, r := range t.revisions {
		result.PodSeconds += r.fleet.podSeconds(now)
		result.PodStarts += r.fleet.starts
		result.ColdStarts += r.router.coldStarts
		result.Unserved += int(r.router.waiting)
		if !t.plain {
			result.Revisions = append(result.Revisions, RevisionResult{
				Name: r.name, CreatedAt: r.createdAt.Truncate(time.Second), ReadyAt: r.readyAt, Ready: r.readyAt != never,
				MissedAt: r.progress.missedAt, Broken: r.fleet.fails, Percent: t.route.ingress.split[r.name], Pods: r.order.Replicas,
				PodSeconds: r.fleet.podSeconds(now), Requests: r.router.arrived, Timeline: r.timeline,
			})
		}
	}
	t.callers.close(now)
	t.callers.addTo(result)
	return result
}
