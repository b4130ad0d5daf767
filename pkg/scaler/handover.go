package scaler

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/allocate"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
)

// settleRounds bounds the rounds in which a Revision and its Service answer each other.
const settleRounds = 4

// StepIn is Step for one of a Service's several Revisions. It tells the Service
// what it decides, and leaves in w the Bounds that it decided under.
func (s *Scaler) StepIn(now time.Duration, w *World, svc *rollout.Service, name string) Plan {
	w.Bounds = svc.Bounds(now, name)
	for round := 1; ; round++ {
		p := s.Step(now, *w)
		state := s.State(w, &p)
		svc.Report(now, name, state)
		if bounds := svc.Bounds(now, name); bounds != w.Bounds && round < settleRounds {
			w.Bounds = bounds
			continue
		}
		// The pods that it is about to add are booked, so that no other Revision takes their place.
		state.Replicas = max(state.Replicas, p.Replicas)
		svc.Report(now, name, state)
		return p
	}
}

// State is what a Service needs to know of a plan.
func (s *Scaler) State(w *World, p *Plan) rollout.State {
	set, own := &s.settings, &p.Decision.Own
	state := rollout.State{
		Policy: set.Rollout, Sizing: set.Sizing, Buffer: set.Policy.Buffer, Deadline: set.Lifecycle.ProgressDeadline,
		Load: p.Load.Counted(), Mean: p.Load.Mean, Busy: p.Load.Need, Demand: own.Demand,
		Floor: own.Floor, Ceiling: set.Policy.Ceiling().Pods, Want: own.Want, Replicas: s.replicas, Shed: w.Shed,
		Proven: s.proven(), Initialized: p.Initialized, Allowance: w.Allowance,
	}
	if state.Least = set.Policy.Min; !p.Initialized {
		state.Least = max(state.Least, set.Policy.Initial)
	}
	if d := &p.Decision; d.Ranged > d.OfMetric {
		state.Busy = max(state.Busy, d.Ranged) // An app's own gauge may show work that no request does.
	}
	if o := &p.Load.Outlook; o.Stalled {
		if state.Stalled = true; set.Sizing.Metric == observe.Concurrency {
			state.Load, state.Mean = o.Work, o.Work
		}
	}
	if w.Unscraped {
		// A takeover may come at any moment, and must not find a Service that seems idle.
		state.Demand = max(state.Demand, set.Policy.Buffer.Remove(s.replicas))
	}
	if p.Gap != NoGap || w.Unscraped {
		state.Busy = max(state.Busy, s.replicas)
	}
	return state
}

// proven reports whether a pod had been ready by the latest step.
func (s *Scaler) proven() bool { return s.life.Initialized || s.launch.ran }

// Inherit takes in what the Scaler of the Revision before this one has learned of the traffic.
func (s *Scaler) Inherit(now time.Duration, predecessor *Scaler) {
	learned := predecessor.meter.Legacy()
	learned.LastRequest = now
	s.meter.Restore(learned, 0)
}

// Settle decides under a budget: it steps until w has the Allowance that the
// plan's claim is granted. A claim hardly depends on the allowance, so a second
// round settles it. The plan never asks for more than was last granted.
func Settle(w *World, step func() Plan, claim func(allocate.Claim) allocate.Allowance) Plan {
	for round := 1; ; round++ {
		p := step()
		allowance := claim(p.Decision.Claim)
		within := allowance.By == "" || p.Replicas <= max(allowance.Grant, 1)
		if allowance == w.Allowance || within && round >= settleRounds {
			return p
		}
		w.Allowance = allowance
	}
}
