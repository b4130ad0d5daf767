package scaler

import (
	"math"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/lifecycle"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
)

// requests is what the path goes by, whatever the metric.
type requests struct {
	load                 float64
	present, long, slows bool
}

// live finishes the Plan: the count to ask for, the phase and the path.
func (m *Member) live(now time.Duration, r *rollout.Rollout) {
	p, set := &m.Plan, &m.settings
	allowed := m.accept(r)
	barred := set.Policy.Ceiling().Pods == 0 || p.Allowance.By != "" && p.Allowance.Grant == 0
	in := lifecycle.Input{
		Desired: p.Decision.Desired, Current: m.replicas, Ready: m.ownReady(now), Threshold: m.threshold(), Keep: m.lastPods(),
		Window: set.Sizing.Window, Demanded: m.demanded, Unrouted: p.Unrouted, ExitHidden: m.World.ExitHidden,
		Waiting: p.NoRoom || barred && m.mustRun(), Displaced: allowed.By != "" && allowed.Share == 0 || p.Cramped && m.World.Placed == 0,
	}
	if allowed.By != "" {
		in.Keep = min(in.Keep, max(allowed.Grant, 1))
	}
	if in.Displaced && !m.life.Initialized {
		in.Keep = 0 // No request can be on its way to it.
	}

	p.Replicas, p.Probe = m.life.Step(now, &set.Lifecycle, &in)
	p.Phase, p.Initialized, p.Reason = m.life.Phase, m.life.Initialized, p.Decision.Reason
	if p.Replicas != p.Decision.Desired {
		p.Reason = ByHandshake
	}
	m.choosePath(now)
	p.Asleep = m.asleep(now)
	m.last.at, m.last.ready, m.last.awake = now, m.World.Ready, !p.Asleep
}

// ownReady is the ready pods that its life goes by. A shadow's are those that it would have had.
func (m *Member) ownReady(now time.Duration) int32 {
	if w := &m.World; w.Shadow && now-m.wokeAt >= w.StartTime {
		return max(w.Ready, m.replicas)
	}
	return m.World.Ready
}

// lastPods is how many stay through the handshake on the way to zero.
func (m *Member) lastPods() int32 {
	policy, pods := &m.settings.Policy, int32(1)
	if !m.Plan.Unrouted {
		pods = max(pods, policy.Activation)
	}
	return min(pods, policy.Ceiling().Pods)
}

// threshold is the ready pods that readiness waits for. The buffer is left
// out, or a shortage of spare GPUs would block a rollout.
func (m *Member) threshold() int32 {
	p, policy := &m.Plan, &m.settings.Policy
	pods := policy.Min
	if !m.life.Initialized {
		if p.Role.Barred() {
			return math.MaxInt32
		}
		pods = max(pods, policy.Initial, p.Role.Await)
	}
	if p.Unrouted {
		// One that has run, and gave its only pod to a newer Revision, has not failed.
		if pods = min(pods, 1); m.replicas == 0 && m.life.Phase == lifecycle.Activating {
			pods = 0
		}
	}
	if p.Role.Tight {
		pods = min(pods, p.Role.Fits)
	}
	if p.Allowance.By != "" {
		pods = min(pods, p.Allowance.Share)
	}
	if pods = min(pods, policy.Ceiling().Pods); m.mustRun() {
		return max(pods, 1)
	}
	return pods
}

// mustRun reports whether a pod must have been ready before the Revision is. Serving
// routes to a ready Revision, and a ceiling of zero would make any image look like one.
func (m *Member) mustRun() bool {
	doubted := m.Plan.Role.Prove || m.World.Failed || m.Plan.Unrouted || m.life.Resting()
	return doubted && m.settings.Policy.Initial > 0 && !m.proven()
}

// choosePath says whether requests should pass through the activators.
func (m *Member) choosePath(now time.Duration) {
	p, config := &m.Plan, &m.settings.Lifecycle
	capacity := float64(m.World.Ready) * m.settings.Sizing.Requests().Capacity
	running := m.World.Ready > 0 && p.Replicas > 0 && (p.Phase == lifecycle.Active || p.Phase == lifecycle.Activating)
	served := m.path.Serve
	m.path.Step(now, config, running, m.settings.Sizing.Slots > 0 && m.requests.long || m.requests.slows, capacity-m.requests.load)
	if m.path.Serve != served && m.requests.present {
		// The old source may fall silent before the new one speaks.
		m.freshness.settledAt = now + demand.Settling + time.Second
	}
	if m.path.Serve {
		m.freshness.directUntil = now + pathLag
		p.ScrapeEvery = time.Second
	}
	p.Serve, p.Activators = m.path.Serve, config.Activators(capacity)
}

// asleep reports whether time alone can no longer change the plan.
func (m *Member) asleep(now time.Duration) bool {
	p, w := &m.Plan, &m.World
	atZero := m.replicas == 0 && p.Replicas == 0 && w.Ready == 0
	settled := p.Phase == lifecycle.Inactive || p.Phase == lifecycle.TimedOut || m.life.Parked() && p.Decision.Limited == 0
	// One that will get no precautionary pod still stays awake until its gap has shown.
	mayNeedPrecaution := w.Unheard && !p.Unrouted && (!m.settings.SleepUnheard && !w.Unwell || !m.freshness.longUnheard(now))
	return atZero && settled && (p.Decision.Buffered == 0 || m.settings.Policy.Suspended()) && p.Load.Pods == 0 && !mayNeedPrecaution &&
		p.Role.Progress.Stage == ""
}
