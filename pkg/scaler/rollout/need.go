package rollout

import (
	"math"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
)

const (
	// smoothing is the time constant of the load that is followed while traffic moves.
	smoothing = 20 * time.Second
	// tolerance is the rise in that load which is put down to the move itself:
	// two Revisions report the same second, and requests queue for a moment.
	tolerance = 1.2
)

// need is the pods that a Service's load needs, whichever Revision carries it.
//
// At rest, that is the sum of its Revisions' demand. While traffic moves, the
// sum counts the same load twice: one Revision remembers it, and another has it.
// So the sum from before the move is held, and only a rise in the load adds to it.
type need struct {
	held  []carried
	until time.Duration
}

// carried is the load that one Revision had, and the pods that it needed for that.
type carried struct {
	sizing demand.Sizing
	mean   float64
	pods   int32
}

// in returns how many pods of another size that is.
//
// Eight pods with a target of 2.8 and a mean of 21 are 15 with a target of 1.4.
// Where the mean is not known, or is not what set the count, all but the last
// pod are taken to be full.
func (c *carried) in(to *demand.Sizing) float64 {
	if c.pods == 0 || c.sizing.Metric != to.Metric || c.sizing.Target == to.Target {
		return float64(c.pods)
	}
	const trace = 0.01
	return max(c.mean, (float64(c.pods)-1+trace)*c.sizing.Target) / to.Target
}

// carried leaves out the pods that a Revision has for the successor's floor. A
// Freeze, a range or missing data makes demand of those, which would raise the floor again.
func (m *member) carried() carried {
	c := carried{m.state.Sizing, m.state.Mean, m.state.Demand}
	switch {
	case m.state.Stalled:
		c.pods = min(c.pods, demand.Pods(c.mean, c.sizing.Target))
	case m.told:
		c.pods = min(c.pods, max(m.unaided, demand.Pods(c.mean, c.sizing.Target)))
	}
	return c
}

// smooth follows a Revision's load in a way that adds up over Revisions.
func (m *member) smooth(now time.Duration, next *State) {
	if m.told {
		m.load = m.smoothed(now)
	} else {
		m.load = min(next.Mean, next.Load)
	}
	m.loadAt = now
}

func (m *member) smoothed(now time.Duration) float64 {
	return m.state.Load + (m.load-m.state.Load)*math.Exp(-(now-m.loadAt).Seconds()/smoothing.Seconds())
}

// hold notes the demand of the Revisions that had the traffic until now.
func (n *need) hold(now time.Duration, members []*member) {
	var live []carried
	window := RouteLag
	for _, m := range members {
		if window = max(window, m.state.Sizing.Window); m.percent > 0 {
			live = append(live, m.carried())
		}
	}
	if now >= n.until || len(live) == 1 && float64(live[0].pods) > n.before(&live[0].sizing) {
		n.held = live
	}
	n.until = now + window
}

// before is the pods of a size that were needed before traffic began to move.
func (n *need) before(to *demand.Sizing) (pods float64) {
	for i := range n.held {
		pods += n.held[i].in(to)
	}
	return pods
}

// at is the pods of a size that are needed now.
func (n *need) at(now time.Duration, members []*member, to *demand.Sizing) float64 {
	var summed, smoothed float64
	for _, m := range members {
		if m.percent > 0 {
			c := m.carried()
			summed += c.in(to)
		}
		if m.percent > 0 || m.lost.happened {
			smoothed += m.smoothed(now) / m.targetIn(to)
		}
	}
	if now >= n.until {
		return summed
	}
	if before := n.before(to); smoothed <= before*tolerance {
		return before
	}
	return smoothed
}

// targetIn is how much of a Revision's load one pod of a size takes.
func (m *member) targetIn(to *demand.Sizing) float64 {
	if m.state.Sizing.Metric == to.Metric {
		return to.Target
	}
	return m.state.Sizing.Target
}

// podsFor is the pods that carry a fraction of a need.
func podsFor(need, fraction float64) int32 { return demand.Pods(need*fraction, 1) }
