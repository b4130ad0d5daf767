package scaler

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

// observed is what the rules need to know of the load, beside the Plan's estimate.
type observed struct {
	extra rules.Extra
	// missing is set while the load is only a lower bound.
	missing bool
}

// begin starts a new Plan.
func (m *Member) begin(r *rollout.Rollout) {
	if m.part = nil; r != nil {
		m.part = r.Member(m.Name)
	}
	m.outside = r != nil && m.part == nil
	m.Plan = Plan{NoRoom: m.World.Shortage != rollout.NoShortage, Unrouted: m.World.Unrouted && (m.part == nil || !m.part.Routed)}
}

// surroundings is the World as the Service sees it: Serving's routing state lags behind the traffic.
func (m *Member) surroundings() World {
	w := m.World
	w.Unrouted = m.Plan.Unrouted
	return w
}

// observe reads the load, and how far it can be trusted.
func (m *Member) observe(now time.Duration) (o observed) {
	p, w := &m.Plan, m.surroundings()
	m.catchUp(now)
	m.readLoad(now, w, p)
	m.requests = requests{load: max(p.Load.Newest, p.Load.Mean), present: p.Load.Newest > 0, long: p.Load.Outlook.Long, slows: p.Load.Found.Capacity > 0}
	unseen := p.Gap != NoGap
	o.extra, o.missing = m.measure(now, w, p)
	o.missing = o.missing || unseen
	m.pollTimings(now, w, p)

	if m.demanded = p.Load.Pods > 0 || o.extra.Pods > 0; m.demanded {
		m.life.Wake(now)
	}
	if !m.life.Initialized {
		m.meter.ResetIdle(now) // No request is sent to a Revision before it is ready.
	}
	m.launch.observe(now, &m.settings, &w, m.life.Initialized)
	return o
}

// want applies the Revision's own rules.
func (m *Member) want(now time.Duration, o observed) {
	p, set := &m.Plan, &m.settings
	p.Decision = rules.Decide(now, &set.Policy, &m.history, &rules.Input{
		Demand:      p.Load,
		Extra:       o.extra,
		Capacity:    set.Sizing.Capacity,
		Current:     m.replicas,
		Unplaced:    m.World.unplaced(m.replicas),
		Idle:        now - m.meter.LastRequest(),
		MissingData: o.missing,
		LongUnheard: m.freshness.precaution(now) && !set.SleepUnheard,
		Initialized: m.life.Initialized,
		JustReady:   now < m.launch.until && set.Policy.Initial > 1,
		Retired:     p.Unrouted || m.life.Resting(),
	})
}
