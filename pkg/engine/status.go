package engine

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/lifecycle"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

// showAfter is how long a new verdict or a gap in the data must last before it
// is shown. Each change of Status is a write to the API.
const showAfter = 5 * time.Second

// Status is the part of a plan that shows in the API. It holds no live
// figure, so it does not change in steady state.
type Status struct {
	Replicas    int32
	Phase       lifecycle.Phase
	Initialized bool
	Serve       bool
	Activators  int32
	Verdict     Verdict
	// Rollout is its part in one, and Need the pods for the traffic that it is getting.
	Rollout rollout.Progress
	Need    int32
	// Miss is why a goal cannot be met.
	Miss scaler.Miss
	// Futile is set while answers are slow, and more pods have not helped.
	Futile bool
	// Gap is a source of load that has been missing for a while.
	Gap scaler.Gap
	// Fault is why polled measures have been unreadable for a while.
	Fault observe.Fault
	// Unreadable says what is wrong with the stored record, until it is replaced.
	Unreadable string
	Unwritten  Unwritten
}

// Verdict is what decided the count.
type Verdict struct {
	Reason rules.Reason
	// By names the override or budget behind it, if there is one.
	By string
	// BufferShort is a ceiling that cuts into the buffer; Conflict, into a floor.
	BufferShort, Conflict bool
}

// shown is a Revision's Status, and what may soon become part of it.
type shown struct {
	status      Status
	candidate   Verdict
	candidateAt time.Duration
	unreadable  string
	// activeAt is the last time at which the plan did not wait for a probe.
	activeAt time.Duration
	// untold is set while the Cluster has not been told of a change to status.
	untold bool
}

// show brings the Status up to date with the plan, and reports whether it changed.
func (r *revision) show(now time.Duration) bool {
	p := &r.Plan
	if !p.Probe {
		r.activeAt = now
	}
	if v := (Verdict{p.Reason, p.Decision.By, p.Decision.BufferShort(), p.Decision.Conflict()}); v != r.candidate {
		r.candidate, r.candidateAt = v, now
	}
	next := Status{
		Replicas: p.Replicas, Phase: p.Phase, Initialized: p.Initialized, Serve: p.Serve,
		Activators: p.Activators, Verdict: r.status.Verdict, Unreadable: r.unreadable,
		Unwritten: r.retry.unwritten(r.target.Replicas),
	}
	next.Rollout, next.Need = p.Role.Progress, p.Role.Need
	if next.Replicas != r.status.Replicas || next.Verdict.Reason == "" || p.Asleep || now-r.candidateAt >= showAfter {
		next.Verdict = r.candidate
	}
	next.Miss, next.Futile = p.Miss(), p.Load.Found.Futile
	if p.DataAge >= showAfter {
		next.Gap = p.Gap
	}
	if p.FaultAge >= showAfter {
		next.Fault = p.Fault
	}
	changed := next != r.status
	r.status = next
	return changed
}
