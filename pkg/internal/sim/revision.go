package sim

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/internal/scaler/load"
	"github.com/headroom-autoscaler/headroom/pkg/internal/scaler/service"
)

// revision is one Revision: its autoscaler, its pods and the requests sent to it.
type revision struct {
	name       string
	autoscaler Autoscaler
	order      Order

	fleet    fleet
	router   router
	reporter reporter
	timeline Timeline

	createdAt time.Duration
	// readyAt is when Serving could first route to it, and unroutedAt when it ceased to.
	readyAt, unroutedAt time.Duration
	// fails is set if its pods never become ready.
	fails bool
	// credit decides whose turn it is for a request of a Step.
	credit int64
}

func newRevision(s *Scenario, a Autoscaler, start Start, fails bool, shared *sharing) *revision {
	r := &revision{name: start.Name, autoscaler: a, reporter: newReporter(), createdAt: start.At, readyAt: never, unroutedAt: never, fails: fails}
	if start.At == 0 {
		r.fleet, r.readyAt = newFleet(s, start.Pods, fails), 0
	} else {
		r.fleet = newFleet(s, 0, fails)
		r.fleet.pending = start.Pods
	}
	r.router = newRouter(s, &r.fleet, shared)
	for _, p := range r.fleet.ready {
		r.router.offer(p)
	}
	start.StartTime = s.StartTime
	a.Begin(start)
	return r
}

// nextEvent is when a request next ends or fails, or a pod becomes ready.
func (r *revision) nextEvent() time.Duration {
	return min(r.router.nextEnd(), r.fleet.nextReady(), r.router.nextExpiry())
}

// promote puts the pods that are ready now to work.
func (r *revision) promote(now time.Duration) {
	for r.fleet.nextReady() == now {
		r.router.offer(r.fleet.promote())
	}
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
	r.reporter.ended(now, req.direct)
	r.router.release(now, req)
}

func (r *revision) report(now time.Duration) {
	if report, ok := r.reporter.report(now); ok {
		r.autoscaler.Report(now, report)
	}
}

func (r *revision) scrape(now time.Duration) {
	ready := r.fleet.readyCount()
	scrape := load.Scrape{Asked: ready, Answered: ready}
	if ready > 0 {
		scrape.Concurrency, scrape.Requests = r.reporter.direct()
	}
	r.autoscaler.Scraped(now, scrape)
}

func (r *revision) row(now time.Duration) Row {
	wait, latency := r.router.takeLongest()
	return Row{
		Load: r.router.inFlight, Waiting: r.router.waiting, Reason: r.order.Reason,
		Desired: r.order.Replicas, Ready: r.fleet.readyCount(), Pods: r.fleet.existing(now), WaitMillis: wait, LatencyMillis: latency,
	}
}

// describe is what the cluster shows of it.
func (r *revision) describe(now, startTime time.Duration) service.Revision {
	f := &r.fleet
	d := service.Revision{
		Name: r.name, Asked: f.asked(), Placed: f.asked() - f.pending, Ready: f.readyCount(),
		Initialized: r.readyAt <= now, Failed: r.fails && now >= r.createdAt+startTime,
		UnroutedFor: max(now-r.unroutedAt, 0), StartTime: startTime,
	}
	if d.Terminating = f.existing(now) - d.Placed; f.pending > 0 {
		d.Shortage = service.NoNode
	}
	return d
}
