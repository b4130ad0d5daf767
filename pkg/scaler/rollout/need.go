package rollout

import (
	"math"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
)

const (
	// smoothing is the time constant of the work that is followed while traffic moves.
	smoothing = 20 * time.Second
	// tolerance is the rise in that work which is put down to the move itself: two Revisions report the same second.
	tolerance = 1.2
)

// need is the pods that a Service's work needs, whichever Revision carries it.
//
// At rest, that is the sum of its Revisions' needs. While traffic moves, the sum
// counts the same work twice: one Revision remembers it, and another has it.
// So the sum from before the move is kept, and only a clear change in the work moves it.
type need struct {
	before, live []part
	members      []*Member
	moving       bool
}

// part is the work that one Revision had, and the pods that it needed for that.
type part struct {
	sizing     demand.Sizing
	mean       float64
	need, peak int32
}

// in returns how many pods of another size some of its pods are.
//
// Eight pods with a target of 2.8 and a mean of 21 are 15 with a target of 1.4.
// Where the mean is not known, or is not what set the count, all but the last
// pod are taken to be full.
func (p *part) in(to *demand.Sizing, pods int32) float64 {
	if pods == 0 || p.sizing.Metric != to.Metric || p.sizing.Target == to.Target {
		return float64(pods)
	}
	const trace = 0.01
	return max(p.mean, (float64(pods)-1+trace)*p.sizing.Target) / to.Target
}

// observe comes before the step's transitions, and so sees who had the traffic until now.
func (n *need) observe(now time.Duration, members []*Member) {
	var states state
	var outgoing bool
	n.members, n.live = members, n.live[:0]
	for _, m := range members {
		states |= m.state
		if m.smooth(now); m.percent > 0 {
			n.live = append(n.live, part{m.Own.Sizing, m.Own.Mean, m.Own.Need, m.Own.Peak})
			outgoing = m.final == 0
		}
	}
	arriving := states.is(switching | settling | recovering | passing)
	n.moving = arriving || states.is(ramping)
	var changed bool
	if len(n.live) > 0 {
		live, earlier := sum(n.live, &n.live[0].sizing), n.earlier(&n.live[0].sizing)
		// One Revision's own need counts nothing twice, and while none awaits its load, their sum is never too low.
		changed = len(n.live) == 1 && outgoing && live > earlier || !arriving && live*tolerance < earlier
	}
	if !n.moving || changed {
		n.before, n.live = n.live, n.before
	}
}

func sum(parts []part, to *demand.Sizing) (pods float64) {
	for i := range parts {
		pods += parts[i].in(to, parts[i].need)
	}
	return pods
}

// smooth follows a Revision's work in a way that adds up over Revisions.
func (m *Member) smooth(now time.Duration) {
	work := m.Own.Work
	if m.hung {
		work = 0
	}
	if !m.heard {
		m.load = min(m.Own.Mean, work)
	}
	m.load = work + (m.load-work)*math.Exp(-(now-m.loadAt).Seconds()/smoothing.Seconds())
	m.loadAt, m.heard = now, m.Own.Told
}

// earlier is the pods of a size that were needed before traffic began to move.
func (n *need) earlier(to *demand.Sizing) float64 { return sum(n.before, to) }

// peak is the same for the work's bursts.
func (n *need) peak(to *demand.Sizing) (pods float64) {
	for i := range n.before {
		pods += n.before[i].in(to, n.before[i].peak)
	}
	return pods
}

// at is the pods of a size that are needed now.
func (n *need) at(to *demand.Sizing) float64 {
	earlier := n.earlier(to)
	if !n.moving {
		return earlier
	}
	var now float64
	for _, m := range n.members {
		if m.percent > 0 || m.state.is(yielding|replaced) {
			now += m.load / m.targetIn(to)
		}
	}
	if now <= earlier*tolerance {
		return earlier
	}
	return now
}

// targetIn is how much of a Revision's work one pod of a size takes.
func (m *Member) targetIn(to *demand.Sizing) float64 {
	if m.Own.Sizing.Metric == to.Metric {
		return to.Target
	}
	return m.Own.Sizing.Target
}

// podsFor is the pods that carry a fraction of a need.
func podsFor(need, fraction float64) int32 { return demand.Pods(need*fraction, 1) }

// podsOf is the pods of a Revision that carry a fraction of the Service's work.
func (r *Rollout) podsOf(m *Member, fraction float64) int32 {
	return podsFor(r.need.at(&m.Own.Sizing), fraction)
}
