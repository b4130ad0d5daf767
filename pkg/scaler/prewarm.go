package scaler

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/prewarm"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

// awakeFor is how long after a request the load counts as one pod's, so that a trickle is a load too.
const awakeFor = time.Minute

// prewarming is a Service's part in pre-warming.
type prewarming struct {
	// learner is nil unless a Revision has asked for it.
	learner *prewarm.Learner
	// paused is set while none that has traffic does.
	paused bool
	until  time.Duration
}

// Learner returns what learns when the Service's load returns, or nil.
func (s *Service) Learner() *prewarm.Learner { return s.prewarming.learner }

// Recall takes in what a Learner of this Service has stored.
func (s *Service) Recall(now time.Duration, m *prewarm.Memory) {
	s.prewarming.begin(now).Restore(now, m)
}

// WakeAt is when Step should next run though every Plan is Asleep, or prewarm.Never.
func (s *Service) WakeAt() time.Duration {
	if w := &s.prewarming; w.learner != nil && !w.paused {
		return w.until
	}
	return prewarm.Never
}

func (w *prewarming) begin(now time.Duration) *prewarm.Learner {
	if w.learner == nil {
		w.learner = prewarm.New(now)
	}
	return w.learner
}

// step learns from the Revisions that have traffic, and gives each that asks for it its part of the forecast.
func (w *prewarming) step(now time.Duration, members []*Member) {
	traffic, used := prewarm.Traffic{LastArrival: -prewarm.Never}, false
	for _, m := range members {
		if (m.settings.Prewarm || w.learner != nil) && m.share() > 0 {
			used = used || m.settings.Prewarm
			m.addTraffic(&traffic)
		}
	}
	resumes := w.paused
	if w.paused = !used; w.paused {
		return
	}
	if l := w.begin(now); resumes {
		l.Resume(now)
	}
	if traffic.LastArrival > now-awakeFor || traffic.Pods > 0 {
		traffic.Pods = max(traffic.Pods, 1)
	}
	w.learner.Observe(now, traffic)
	if w.until = prewarm.Never; traffic.Pods > 0 {
		w.until = now + awakeFor // It may be asleep before then.
	}
	for _, m := range members {
		if m.settings.Prewarm && m.share() > 0 {
			// A goal chooses for itself how long to keep an idle pod.
			m.Plan.Forecast = w.learner.Forecast(now, m.World.StartTime, !m.settings.Sizing.Goal.IsSet())
			w.until = min(w.until, m.Plan.Forecast.Until)
		}
	}
}

// Prewarmed reports whether the Revision follows its Service's forecast.
func (p *Plan) Prewarmed() bool { return p.Forecast.Until != 0 }

// share is the fraction of its Service's traffic that a Revision has, or is about to have.
func (m *Member) share() float64 {
	switch {
	case m.part != nil:
		return m.part.Share()
	case m.Plan.Unrouted || m.outside:
		return 0
	}
	return 1
}

// offered is the pods that its load would fill at their target, with any backlog left out.
func (m *Member) offered() float64 {
	p := &m.Plan
	return max(max(p.Load.Offered, p.Load.Filling)/m.settings.Sizing.Target, p.Working())
}

func (m *Member) addTraffic(t *prewarm.Traffic) {
	p := &m.Plan
	t.LastArrival = max(t.LastArrival, m.meter.LastArrival())
	t.Pods += m.offered()
	t.Blind = t.Blind || p.Gap == Unheard || p.Gap == Unscraped || m.World.Unscraped
}

// prewarm adds the pods for what is expected, and keeps those that a forecast or an override is about to ask for again.
func (m *Member) prewarm(now time.Duration) {
	p, policy := &m.Plan, &m.settings.Policy
	f := &p.Forecast
	if policy.Suspended() || p.Unrouted || m.life.Resting() {
		return
	}
	if policy.Coming > 0 {
		p.Decision.Apply(policy, rules.Bound{Kind: rules.Expected, Pods: min(policy.Coming, m.replicas), Reason: rules.ByComingFloor})
	}
	if !p.Prewarmed() {
		return
	}
	own, pods := p.Decision.Desired, max(m.forRush(f.Rush), min(m.forRush(f.Soon), m.replicas))
	if f.Call || f.Rush > 0 {
		pods = max(pods, 1, policy.Activation)
	}
	fits := m.cramp.fit(pods, &m.World, m.settings.Lifecycle.AlwaysSchedulable)
	p.Cramped = fits < pods
	p.Decision.Apply(policy, rules.Bound{Kind: rules.Expected, Pods: fits, Reason: rules.ByPrewarm})
	m.guesses.observe(now, p.Decision.Ranged, own, p.Decision.Desired, m.replicas)
}

// forRush is its part of a Service's pods. More than one come with the buffer, which stands in for a margin in each pod.
func (m *Member) forRush(pods int32) int32 {
	if part := demand.Pods(float64(pods)*m.share(), 1); pods > 1 {
		return m.settings.Policy.Buffer.Add(part)
	}
	return pods
}
