package rollout

import (
	"slices"
	"time"
)

// claimOnce keeps a rollout from claiming the same load twice of a budget, at
// the cost of other Services' requests. The Revisions that receive and lose the
// traffic divide the Service's claim, and each gets the rest only from pods
// that nobody's requests need.
func (s *Service) claimOnce(now time.Duration) {
	var moved, taking int32
	for _, m := range s.members {
		if !m.receives() || s.coming(m) <= s.route.Present.part(m.Name) {
			continue
		}
		urgent := s.urgent(now, m)
		m.bounds.Shared = m.bounds.Need - urgent
		moved, taking = moved+urgent, max(taking, m.state.Floor, 1)
	}
	for _, m := range s.members {
		b := &m.bounds
		switch m.stage() {
		case Leaving:
			own := max(s.retained(now, m, moved), min(m.state.Demand, 1))
			b.Shared = m.state.Demand - own
			// A successor's floors are served first, and must not take all the busy pods.
			b.Keep = max(b.Keep, min(own, taking, m.state.Replicas))
		case Replaced:
			if s.budgetShort() {
				b.Limit(m.inUse())
			}
		case Standby:
			if b.Progress.Other != "" && s.budgetShort() {
				b.Limit(0)
			}
		default:
		}
	}
}

// retained is the part of a leaving Revision's demand that stays with it, when
// those that receive its traffic claim moved pods.
func (s *Service) retained(now time.Duration, m *member, moved int32) int32 {
	if s.route.Duration > 0 {
		// Its demand lags behind the traffic that it has lost already.
		return min(m.state.Demand, podsFor(s.need.at(now, s.members, &m.state.Sizing), 1-s.pinned())-moved)
	}
	return m.state.Demand - moved
}

// pinned is the fraction of the traffic that does not follow the latest Revision.
func (s *Service) pinned() (fraction float64) {
	for name := range s.route.Pinned {
		fraction += s.route.coming(name, "")
	}
	return fraction
}

// finishing is the pods that a replaced Revision needs for its last requests.
func (m *member) finishing() int32 {
	return max(min(m.state.Busy, max(m.state.Replicas, 1)), m.bounds.Keep)
}

// inUse is the pods that a replaced Revision has a use for.
func (m *member) inUse() int32 { return max(m.finishing(), m.bounds.Spare) }

// budgetShort reports whether a budget holds back a Revision that traffic reaches.
func (s *Service) budgetShort() bool {
	return slices.ContainsFunc(s.members, func(m *member) bool { return m.state.Allowance.By != "" && s.route.Reaches(m.Name) })
}

// short reports whether pods are known to have to wait for others to go.
func (s *Service) short() bool { return s.policy.Surge.Limited || s.room.known || s.budgetShort() }
