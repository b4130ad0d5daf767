package sim

import (
	"cmp"
	"time"

	"knative.dev/serving/pkg/deployment"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe/starts"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
)

// leastStart tells a start that took no time from one that is not measured.
const leastStart = time.Millisecond

// revision is one Revision: its autoscaler, its pods and the requests sent to it.
type revision struct {
	name       string
	autoscaler Autoscaler
	order      Order

	fleet    fleet
	router   router
	reporter reporter
	timings  timings
	timeline Timeline

	createdAt time.Duration
	// readyAt is when Serving could first route to it, and unroutedAt when it ceased to.
	readyAt, unroutedAt time.Duration
	// served is set once the Route has named it.
	served   bool
	progress progress
	// measured is the Time of starts. forerunner is the Revision before it, if there is one.
	starts     starts.Estimate
	measured   time.Duration
	forerunner *revision
	// credit decides whose turn it is for a request of a Step.
	credit int64
}

func newRevision(s *Scenario, a Autoscaler, start Start, fails bool, shared *sharing) *revision {
	r := &revision{name: start.Name, autoscaler: a, reporter: newReporter(), createdAt: start.At, readyAt: never, unroutedAt: never}
	if start.At == 0 {
		r.fleet, r.readyAt, r.served = newFleet(s, start.Pods, fails), 0, true
	} else {
		r.fleet = newFleet(s, 0, fails)
		r.fleet.pending.resize(start.At, start.Pods)
	}
	r.router = newRouter(s, &r.fleet, shared)
	for _, p := range r.fleet.ready {
		r.router.offer(p)
	}
	start.Deadline = cmp.Or(s.Deadline, deployment.ProgressDeadlineDefault)
	start.AlwaysSchedulable = s.Service.NodeTime > 0
	r.starts.Deadline, r.progress = start.Deadline, progress{deadline: start.Deadline, complete: !start.New, at: start.At}
	if !start.New {
		r.starts.Recall(max(s.StartTime, leastStart))
		r.measured = r.starts.Time()
	}
	a.Begin(start)
	return r
}

// startTime is what the controller would have learned from its pods or, until then, from its forerunners'.
func (r *revision) startTime() time.Duration {
	for r.measured == 0 && r.forerunner != nil {
		r = r.forerunner
	}
	return r.measured
}

// nextEvent is when a request next ends or fails, or a pod becomes ready.
func (r *revision) nextEvent() time.Duration {
	return min(r.router.nextEnd(), r.fleet.nextReady(), r.router.nextExpiry())
}

// promote puts the pods that are ready now to work.
func (r *revision) promote(now time.Duration) {
	for r.fleet.nextReady() == now {
		p := r.fleet.promote()
		r.starts.Observe(p.createdAt, p.scheduledAt, max(now, p.scheduledAt+leastStart))
		r.router.offer(p)
	}
	var before time.Duration
	if r.forerunner != nil {
		before = r.forerunner.startTime()
	}
	r.measured = r.starts.TimeAfter(before)
	r.router.dispatch(now)
}

// admit takes in a request, and reports whether the activator announces it.
func (r *revision) admit(now time.Duration, req *request) (announced bool) {
	// With no ready pod Serving keeps the activator in the path, whatever the class says.
	req.to, req.direct = r, r.order.Serve && r.fleet.readyCount() > 0
	r.router.admit(now, req)
	r.router.watch(req)
	if announced = r.reporter.began(now, req.direct); announced {
		r.autoscaler.Report(now, firstRequest)
	}
	return announced
}

func (r *revision) finish(now time.Duration, req *request) {
	if r.reporter.ended(now, req.direct); req.running {
		r.timings.add(now - req.started)
	}
	r.router.release(now, req)
}

func (r *revision) report(now time.Duration) {
	if report, ok := r.reporter.report(now); ok {
		r.autoscaler.Report(now, report)
	}
}

func (r *revision) scrape(now time.Duration) {
	ready := r.fleet.readyCount()
	scrape := observe.Scrape{Asked: ready, Answered: ready}
	if ready > 0 {
		scrape.Concurrency, scrape.Requests = r.reporter.direct()
	}
	r.autoscaler.Scraped(now, scrape)
	r.timings.deliver(now, r.order.TimeEvery, r.autoscaler)
}

func (r *revision) row(now time.Duration) Row {
	return Row{
		Load: r.router.inFlight, Waiting: r.router.waiting, Reason: r.order.Reason,
		Desired: r.order.Replicas, Ready: r.fleet.readyCount(), Pods: r.fleet.existing(now),
	}
}

// describe is what the cluster shows of it.
func (r *revision) describe(now time.Duration) rollout.Revision {
	f := &r.fleet
	crashes := f.fails && now >= r.createdAt+f.startTime
	// A lack of room is no fault of its own.
	late := r.progress.missedAt > 0 && r.readyAt == never && f.readyCount() == 0 && f.pending.count == 0
	d := rollout.Revision{
		Name: r.name, Asked: f.asked(), Placed: f.asked() - f.pending.count, Ready: f.readyCount(),
		Initialized: r.readyAt <= now, Failed: crashes || late,
		UnroutedFor: max(now-r.unroutedAt, 0), StartTime: r.startTime(),
	}
	if d.Terminating = f.existing(now) - d.Placed; f.pending.count > 0 {
		d.Shortage = rollout.NoNode
	}
	return d
}
