package scaler

import (
	"math"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/lifecycle"
)

// lifeInput leaves out Desired, which is not decided yet.
func (s *Scaler) lifeInput(w World, demanded bool) lifecycle.Input {
	policy := &s.settings.Policy
	keep := int32(1)
	if !w.Unrouted {
		keep = max(keep, policy.Activation)
	}
	keep = min(keep, policy.Ceiling().Pods)
	if w.Allowance.By != "" {
		keep = min(keep, max(w.Allowance.Grant, 1))
	}
	displaced := w.Allowance.By != "" && w.Allowance.Share == 0
	if b := &w.Bounds; b.Limited {
		keep, displaced = min(keep, max(b.Room, 1)), displaced || b.Room == 0
	}
	if displaced && !s.life.Initialized {
		keep = 0 // No request can be on its way to it.
	}
	barred := policy.Ceiling().Pods == 0 || w.Allowance.By != "" && w.Allowance.Grant == 0
	return lifecycle.Input{
		Current: s.replicas, Ready: w.Ready, Threshold: s.threshold(w), Keep: keep,
		Window: s.settings.Sizing.Window, Demanded: demanded, Unrouted: w.Unrouted,
		Waiting: w.Waiting || barred && s.mustRun(&w), Displaced: displaced,
	}
}

// threshold is the ready pods that readiness waits for. The buffer is left
// out, or a shortage of spare GPUs would block a rollout.
func (s *Scaler) threshold(w World) int32 {
	policy, b := &s.settings.Policy, &w.Bounds
	pods := policy.Min
	if !s.life.Initialized {
		// A budget gives one pod until that has been ready, and only then the true share.
		if b.Hold || w.Allowance.Provisional && w.Allowance.Share > 0 {
			return math.MaxInt32
		}
		pods = max(pods, policy.Initial, b.Await)
	}
	if w.Unrouted {
		// One that has run, and gave its only pod to a newer Revision, has not failed.
		if pods = min(pods, 1); s.replicas == 0 && s.life.Phase == lifecycle.Activating {
			pods = 0
		}
	}
	if b.Tight {
		pods = min(pods, b.Fits)
	}
	if w.Allowance.By != "" {
		pods = min(pods, w.Allowance.Share)
	}
	if pods = min(pods, policy.Ceiling().Pods); s.mustRun(&w) {
		return max(pods, 1)
	}
	return pods
}

// mustRun reports whether a pod must have been ready before the Revision is. Serving
// routes to a ready Revision, and a ceiling of zero would make any image look like one.
func (s *Scaler) mustRun(w *World) bool {
	return (w.Bounds.Prove || w.Failed || w.Unrouted) && s.settings.Policy.Initial > 0 && !s.proven()
}

// route fills in the path that requests should take.
func (s *Scaler) route(now time.Duration, w World, requests *demand.Estimate, p *Plan) {
	config := &s.settings.Lifecycle
	capacity := float64(w.Ready) * s.settings.Sizing.Requests().Capacity
	running := w.Ready > 0 && p.Replicas > 0 && (p.Phase == lifecycle.Active || p.Phase == lifecycle.Activating)
	served := s.path.Serve
	long := s.settings.Sizing.Slots > 0 && requests.Outlook.Long
	s.path.Step(now, config, running, long, capacity-max(requests.Newest, requests.Mean))
	if s.path.Serve != served && requests.Newest > 0 {
		// The old source may fall silent before the new one speaks.
		s.freshness.settledAt = now + demand.Settling + time.Second
	}
	if s.path.Serve {
		s.freshness.directUntil = now + pathLag
		p.ScrapeEvery = time.Second
	}
	p.Serve, p.Activators = s.path.Serve, config.Activators(capacity)
}

// asleep reports whether time alone can no longer change the plan.
func (s *Scaler) asleep(now time.Duration, w World, p *Plan) bool {
	atZero := s.replicas == 0 && p.Replicas == 0 && w.Ready == 0
	settled := p.Phase == lifecycle.Inactive || p.Phase == lifecycle.TimedOut || s.life.Parked() && w.Bounds.Spare == 0
	// One that will get no precautionary pod still stays awake until its gap has shown.
	mayNeedPrecaution := w.Unheard && !w.Unrouted && (!s.settings.SleepUnheard || !s.freshness.longUnheard(now))
	return atZero && settled && (p.Decision.Buffered == 0 || s.settings.Policy.Held()) && p.Load.Pods == 0 && !mayNeedPrecaution &&
		w.Bounds.Progress.Stage == ""
}
