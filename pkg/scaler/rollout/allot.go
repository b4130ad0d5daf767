package rollout

import (
	"math"
	"time"
)

// size is the pods that the Service would have with no rollout: before it, or after if that is more.
func (s *Service) size(now time.Duration) int32 {
	var before, after int64
	for _, m := range s.members {
		need := s.need.at(now, s.members, &m.state.Sizing)
		if final := s.final(m); final > 0 {
			after += int64(m.atRest(podsFor(need, final)))
		}
		switch {
		case m.stage() == Leaving && m.percent < 100 && s.route.Duration > 0:
			// Halfway, each of the two would round up.
			before = max(before, int64(m.atRest(podsFor(need, 1))))
		case m.stage() == Leaving:
			before += int64(m.atRest(m.state.Demand))
		case m.stage() == "" && m.bounds.Routed:
			before += int64(m.state.Want)
		}
	}
	return int32(min(max(before, after), math.MaxInt32))
}

// atRest is the count that a Revision's rules make of a demand.
func (m *member) atRest(demand int32) int32 {
	return min(max(m.state.Buffer.Add(demand), m.state.Floor), m.state.Ceiling)
}

// free is the places within a limit that no pod holds, or has been promised.
func (s *Service) free(limit int32) int32 {
	left := int64(limit)
	for _, m := range s.members {
		seen := int64(max(m.state.Replicas, m.Placed)) + int64(m.Terminating)
		left -= max(seen, int64(m.state.Replicas)+int64(m.state.Shed))
	}
	return int32(max(left, 0)) //nolint:gosec // It is at most limit.
}

// allotment is a limit being divided into the members' shares.
type allotment struct {
	members []*member
	left    int64
}

// give raises each share towards a goal, newest Revision first, as far as there is room.
func (a *allotment) give(goal func(*member) int32) {
	for i := len(a.members) - 1; i >= 0; i-- {
		m := a.members[i]
		if more := min(int64(goal(m)-m.share), a.left); more > 0 {
			m.share, a.left = m.share+int32(more), a.left-more //nolint:gosec // It is at most the goal.
		}
	}
}

// insist is give for pods that are kept whether there is room or not.
func (a *allotment) insist(goal func(*member) int32) {
	for _, m := range a.members {
		if more := goal(m) - m.share; more > 0 {
			m.share, a.left = m.share+more, a.left-int64(more)
		}
	}
}

// allot divides a limit, by urgency. Busy pods are given up only if takeBusy is set.
//
// Take room for six, five busy pods and a new Revision. It gets one. Once that
// has been ready, and with takeBusy, both get three: the Service is then two pods
// short on either side of the switch, in place of four after it.
func (s *Service) allot(now time.Duration, limit int32, takeBusy bool) {
	a := allotment{members: s.members, left: int64(limit)}
	for _, m := range s.members {
		m.share = 0
	}

	// 1. Requests keep their pods.
	a.insist(func(m *member) int32 { return s.due(now, m, takeBusy) })

	// 2. A receiver's first pod, or in a gradual rollout, those for the traffic that is on its way.
	a.give(only(Warming, Receiving, func(m *member) int32 {
		if s.gradual(m) {
			return min(max(s.urgent(now, m), 1), m.state.Want)
		}
		return min(1, m.state.Want)
	}))
	busy := only(Leaving, Leaving, func(m *member) int32 { return s.carrying(now, m) })
	if s.route.Duration > 0 {
		a.give(busy)
	}

	// 3. Demand and floors, with half of what they can have between them for each side.
	needed := only(Warming, Receiving, (*member).needed)
	half := int32(min((max(a.left, 0)+s.sharesOf(Warming, Receiving, Leaving)+1)/2, math.MaxInt32))
	a.give(func(m *member) int32 { return min(needed(m), half) })
	a.give(func(m *member) int32 { return min(max(busy(m), m.floorIf(Leaving)), m.state.Want) })
	a.give(needed)

	// 4. Spare pods, for those with traffic first.
	a.give(func(m *member) int32 { return wantIf(m, m.percent > 0) })
	a.give(func(m *member) int32 { return wantIf(m, m.receives()) })
	a.give(func(m *member) int32 {
		if m.stage() == Replaced {
			return m.inUse()
		}
		return m.state.Want
	})
}

// due is the pods that a Revision keeps whatever else needs them.
func (s *Service) due(now time.Duration, m *member, takeBusy bool) int32 {
	demand := min(m.state.Demand, m.state.Want)
	switch m.stage() {
	case Leaving:
		if takeBusy {
			return min(m.state.Want, 1)
		}
		return max(s.carrying(now, m), s.least(m), min(m.state.Want, 1))
	case Replaced:
		return m.finishing()
	case Warming, Standby:
		return 0
	case Receiving:
		return min(m.state.Want, 1)
	}
	if m.bounds.Routed {
		return min(max(demand, m.state.Floor), m.state.Want)
	}
	return 0
}

// least is the floor that holds however short the cluster is of room. Only a surge lifts it.
func (s *Service) least(m *member) int32 {
	if s.policy.Surge.Limited {
		return 0
	}
	return min(m.state.Least, m.state.Want)
}

// urgent is the part of a receiver's Need for which busy pods are given up: one
// until it is proven, and then half. In a gradual rollout it is also a pod more
// than its present traffic takes.
func (s *Service) urgent(now time.Duration, m *member) int32 {
	need := m.bounds.Need
	switch {
	case !m.state.Proven:
		return min(need, 1)
	case !s.gradual(m):
		return min(need, max(need/2, 1))
	}
	whole := s.need.at(now, s.members, &m.state.Sizing)
	return min(need, max(podsFor(whole, s.coming(m))/2, podsFor(whole, s.route.Present.part(m.Name))+1))
}

// carrying is the pods that a leaving Revision needs for the traffic that it still has.
func (s *Service) carrying(now time.Duration, m *member) int32 {
	pods := min(m.state.Demand, m.state.Want)
	if s.route.Duration > 0 {
		// Its demand lags behind the traffic that it has lost already.
		return min(pods, podsFor(s.need.at(now, s.members, &m.state.Sizing), s.route.Present.part(m.Name)))
	}
	return pods
}

// needed is the pods that a receiver needs, spare ones aside. One proves it first.
func (m *member) needed() int32 {
	if !m.state.Proven {
		return min(1, m.state.Want)
	}
	return min(max(m.bounds.Need, m.state.Demand, m.state.Floor), m.state.Want)
}

func (m *member) floorIf(stage Stage) int32 {
	if m.stage() == stage {
		return m.state.Floor
	}
	return 0
}

func wantIf(m *member, applies bool) int32 {
	if applies {
		return m.state.Want
	}
	return 0
}

// only limits a goal to the Revisions at either of two stages.
func only(a, b Stage, goal func(*member) int32) func(*member) int32 {
	return func(m *member) int32 {
		if stage := m.stage(); stage == a || stage == b {
			return goal(m)
		}
		return 0
	}
}

func (s *Service) sharesOf(stages ...Stage) (pods int64) {
	for _, m := range s.members {
		for _, stage := range stages {
			if m.stage() == stage {
				pods += int64(m.share)
			}
		}
	}
	return pods
}
