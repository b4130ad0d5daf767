package scaler

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/internal/lifecycle"
	"github.com/headroom-autoscaler/headroom/pkg/internal/load"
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
	return lifecycle.Input{
		Current: s.replicas, Ready: w.Ready, Threshold: s.threshold(w), Keep: keep,
		Window: s.settings.Sizing.Window, Demanded: demanded, Unrouted: w.Unrouted, Waiting: w.Waiting,
		Displaced: w.Allowance.By != "" && w.Allowance.Share == 0,
	}
}

// threshold is the ready pods that readiness waits for. The buffer is left
// out, or a shortage of spare GPUs would block a rollout.
func (s *Scaler) threshold(w World) int32 {
	policy := &s.settings.Policy
	pods := policy.Min
	if !s.life.Initialized {
		pods = max(pods, policy.Initial)
	}
	if w.Unrouted {
		pods = min(pods, 1)
	}
	if w.Allowance.By != "" {
		pods = min(pods, w.Allowance.Share)
	}
	return min(pods, policy.Ceiling().Pods)
}

// route fills in the path that requests should take.
func (s *Scaler) route(now time.Duration, w World, requests *load.Demand, p *Plan) {
	config := &s.settings.Lifecycle
	capacity := float64(w.Ready) * s.settings.Sizing.Requests().Capacity
	running := w.Ready > 0 && p.Replicas > 0 && (p.Phase == lifecycle.Active || p.Phase == lifecycle.Activating)
	served := s.path.Serve
	s.path.Step(now, config, running, capacity-max(requests.Newest, requests.Mean))
	if s.path.Serve != served && requests.Newest > 0 {
		// The old source may fall silent before the new one speaks.
		s.sight.settledAt = now + load.Settling + time.Second
	}
	if s.path.Serve {
		s.sight.directUntil = now + pathLag
		p.ScrapeEvery = time.Second
	}
	p.Serve, p.Activators = s.path.Serve, config.Activators(capacity)
}

// asleep reports whether time alone can no longer change the plan.
func (s *Scaler) asleep(w World, p *Plan) bool {
	atZero := s.replicas == 0 && p.Replicas == 0 && w.Ready == 0
	settled := p.Phase == lifecycle.Inactive || p.Phase == lifecycle.TimedOut
	mayGoDeaf := w.Unheard && !w.Unrouted
	return atZero && settled && (p.Decision.Buffered == 0 || s.settings.Policy.Held()) && p.Load.Pods == 0 && !mayGoDeaf
}
