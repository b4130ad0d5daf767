package rollout

import "github.com/headroom-autoscaler/headroom/pkg/scaler/allocate"

// rank sorts the pods of each Revision by how much the Service needs them.
//
// A Service claims its work once as demand, and the Revisions that give and take
// it divide that claim. The rest of what they need is overlap. Take five busy pods
// and a new Revision: it claims one as demand and the old one four. Once it is proven,
// they claim two and three. With room for six, both then get three.
func (r *Rollout) rank() {
	var taken, floors int32
	for _, m := range r.members {
		if c := &m.Bid.Claim; m.state.is(receiving) {
			urgent := min(r.urgent(m), c.Want())
			if c.Raise(allocate.Demand, urgent); !m.state.is(settling | recovering) {
				taken, floors = taken+urgent, max(floors, m.Own.Floor, 1)
			}
		}
	}
	for _, m := range r.members {
		c := &m.Bid.Claim
		if m.carried > 0 && max(m.Own.Peak, r.podsOf(m, m.carried)) > 0 {
			c.Raise(allocate.Floor, min(c.Want(), 1)) // A Revision with traffic keeps its last pod.
		}
		switch m.state {
		case passing, leaving, draining:
			r.rankYielding(m, taken, floors)
		case replaced:
			c.Lower(allocate.Held, max(m.finishing(), c.UpTo[allocate.Floor]))
		case standby:
			if r.superseded(m) {
				c.Lower(allocate.Held, 0)
			}
		default:
		}
	}
}

// rankYielding leaves out of a Revision's demand its backlog, and the work that others claim now.
func (r *Rollout) rankYielding(m *Member, taken, floors int32) {
	c, carrying := &m.Bid.Claim, r.carrying(m)
	least := int32(1)
	if z := &m.Own.Sizing; r.route.Duration > 0 && z.Capacity > 0 {
		least = max(least, r.podsOf(m, m.carried*z.Target/z.Capacity)) // Step by step, no pod that requests fill need go.
	}
	retained := min(carrying, max(r.podsOf(m, r.moved())-taken, least))
	// A successor's floors are served first, and must not take all the busy pods.
	c.Raise(allocate.Floor, min(retained, floors, m.Own.Replicas))
	floor := c.UpTo[allocate.Floor]
	c.Lower(allocate.Demand, max(retained, floor))
	c.Lower(allocate.Overlap, max(carrying, floor))
	c.Lower(allocate.Buffer, max(m.Own.Buffer.Add(carrying), floor))
}

// urgent is the part of a receiver's Need for which busy pods are given up: one
// until it is proven, and then half. In a gradual rollout it is also a pod more
// than its present traffic takes.
func (r *Rollout) urgent(m *Member) int32 {
	need := m.Role.Need
	switch {
	case !m.Own.Proven:
		return min(need, 1)
	case !r.in(yielding):
		return need
	case !r.gradual(m):
		return min(need, max(need/2, 1))
	}
	return min(need, max(r.podsOf(m, m.coming)/2, r.podsOf(m, m.present)+1))
}

// carrying is the pods that a yielding Revision needs for the traffic that it still has.
// Its own need lags behind the traffic that it has lost already.
func (r *Rollout) carrying(m *Member) int32 {
	return min(max(m.Own.Need, m.Role.Need), r.podsOf(m, m.carried), m.Bid.Claim.Want())
}

// moved is the fraction of the traffic that the rollout bears on.
func (r *Rollout) moved() float64 {
	fraction := 1.0
	for _, m := range r.members {
		if m.state == steady {
			fraction -= m.present
		}
	}
	return fraction
}

// finishing is the pods that a replaced Revision needs for its last requests.
func (m *Member) finishing() int32 {
	return min(m.Own.Filled, max(m.Own.Replicas, 1), m.Bid.Claim.Want())
}
