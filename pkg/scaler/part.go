package scaler

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/allocate"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

// tellRollout says what the Revision wants for itself, with any backlog left out.
func (m *Member) tellRollout(now time.Duration) {
	p, set := &m.Plan, &m.settings
	own, load := p.Decision.Own, &p.Load
	if m.World.Unscraped {
		// A takeover may come at any moment, and must not find a Service that seems idle.
		own.Lasting = max(own.Lasting, set.Policy.Buffer.Remove(m.replicas))
		own.Demand = max(own.Demand, own.Lasting)
	}
	// While there is a backlog, only the arrivals raise the pods for the work. They
	// do not lower it, as callers who wait for an answer send less.
	switch {
	case load.Outlook.Stalled && load.Queued:
		m.workPods = min(own.Demand, load.Arriving)
	case load.Queued:
		m.workPods = min(own.Demand, max(m.workPods, load.Arriving))
	default:
		m.workPods = own.Demand
	}
	if m.part == nil {
		return
	}

	o := rollout.Own{
		Told: true, Policy: set.Rollout, Sizing: set.Sizing, Buffer: own.Buffer,
		Deadline: set.Lifecycle.ProgressDeadline, AlwaysSchedulable: set.Lifecycle.AlwaysSchedulable,
		Work: load.Work, Mean: load.Mean, Need: min(own.Lasting, m.workPods), Peak: m.workPods, Filled: load.Need,
		Backlog: load.Queued && p.Decision.Ranged > m.workPods, Stalled: load.Outlook.Stalled, Idle: now - m.meter.LastRequest(),
		Floor: own.Floor, Ceiling: set.Policy.Ceiling().Pods, Least: set.Policy.Min, Replicas: m.replicas,
		Proven: m.proven(), Initialized: m.life.Initialized, TimedOut: m.life.Resting(),
	}
	if load.Queued {
		o.Mean = min(o.Mean, float64(o.Need)*set.Sizing.Target)
	}
	if !o.Initialized {
		o.Least = max(o.Least, set.Policy.Initial)
	}
	if d := &p.Decision; d.Ranged > d.OfMetric {
		o.Filled = max(o.Filled, d.Ranged) // An app's own gauge may show work that no request does.
	}
	if p.Gap != NoGap || m.World.Unscraped {
		o.Filled = max(o.Filled, m.replicas)
	}
	m.part.Own = o
}

// takeRole adds the bounds from outside the Revision's own rules, and makes its claim.
func (m *Member) takeRole(now time.Duration) {
	p, d, policy := &m.Plan, &m.Plan.Decision, &m.settings.Policy
	if m.part != nil && !m.life.Resting() {
		if p.Role = m.part.Role; !p.Unrouted {
			d.Inherit(now, policy, &m.history, p.Role.Need, p.Role.Peak)
		}
		d.Apply(policy, m.part.Bounds...)
	}
	m.prewarm(now)
	if ceiling, ok := m.launch.ceiling(now, &m.settings, d, m.World.Ready, m.life.Initialized); ok {
		d.Apply(policy, ceiling)
	}
	if d.Desired == 0 {
		d.Claim.Raise(allocate.Held, min(m.replicas, m.lastPods()))
	}
	if !m.proven() {
		// It may turn out not to work, so it takes one pod from others at most.
		d.Claim.Lower(allocate.Held, 1)
	}
	if m.part != nil {
		m.part.Own.Floor, m.part.Bid = d.Own.Floor, m.ownBid()
	}
}

func (m *Member) ownBid() allocate.Bid {
	return allocate.Bid{Name: m.Name, Claim: m.Plan.Decision.Claim, Asked: max(m.replicas, m.World.Writing), Unseen: m.World.Unseen}
}

// bid is what the Revision asks of a budget.
func (m *Member) bid() allocate.Bid {
	if m.part == nil {
		return m.ownBid()
	}
	return m.part.Bid
}

// accept applies what the Service's own limits and a budget allow, and returns the tighter of the two.
func (m *Member) accept(r *rollout.Rollout) (tightest allocate.Allowance) {
	p, policy := &m.Plan, &m.settings.Policy
	if m.part != nil && !m.life.Resting() {
		r.Conclude(m.part, p.Allowance)
		if p.Role, tightest = m.part.Role, m.part.Bid.Allowance; tightest.By != "" {
			p.Decision.Apply(policy, rules.Bound{Kind: rules.Ceiling, Pods: tightest.Grant, Reason: rules.ByRolloutRoom})
		}
	}
	budget := p.Allowance
	if budget.By == "" {
		return tightest
	}
	p.Decision.Apply(policy, rules.Bound{Kind: rules.Ceiling, Pods: budget.Grant, Reason: rules.ByBudget, By: budget.By})
	if tightest.By != "" {
		budget.Grant = min(budget.Grant, tightest.Grant)
	}
	return budget
}
