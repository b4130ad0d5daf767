package rollout

import (
	"math"
	"slices"
	"time"
)

// expect gives a Revision the pods for its traffic, as if there were room for them.
func (s *Service) expect(now time.Duration, m *member) Bounds {
	present, coming := s.route.Present.part(m.Name), s.coming(m)
	b := Bounds{Routed: s.route.Reaches(m.Name), Prove: s.mustProve(m)}
	candidate := slices.Contains(s.route.Candidates, m.Name)
	switch {
	case candidate && !m.state.Initialized && m != s.successor:
		s.standBy(now, m, &b)
	case coming > present:
		s.warm(now, m, &b, s.ahead(m, present, coming))
	case s.final(m) < present:
		b.Progress.Stage = Leaving
		if s.successor != nil {
			b.Progress.Other = s.successor.Name
		}
	case m.gained.happened && now < m.gained.done+m.state.Sizing.Window:
		// Its own demand takes a window to show all of the load. What was needed
		// before stands in until then: a rise since is its own rules' business.
		b.Progress = Progress{Stage: Receiving, Percent: percentOf(present)}
		if !s.policy.Cold {
			b.Need = podsFor(s.need.before(&m.state.Sizing), present)
		}
	case m.lost.happened && !b.Routed:
		b.Progress.Stage = Replaced
	}

	if b.Progress.Stage != Warming {
		m.awaited = nil
	}
	unsettled := m.gained.happened && !m.gained.settled || m.lost.happened && !m.lost.settled
	if coming > present || unsettled {
		b.Keep = min(m.state.Replicas, 1)
	}
	return b
}

// coming is the fraction of the traffic that a Revision gets if it is, or becomes, the latest ready one.
func (s *Service) coming(m *member) float64 {
	if slices.Contains(s.route.Candidates, m.Name) {
		return s.route.coming(m.Name, m.Name)
	}
	return s.route.coming(m.Name, "")
}

// final is the fraction of the traffic that a Revision has once the rollout is over.
func (s *Service) final(m *member) float64 {
	if s.successor == nil {
		return s.coming(m)
	}
	return s.route.coming(m.Name, s.successor.Name)
}

// gradual reports whether Serving moves traffic to a Revision step by step.
func (s *Service) gradual(m *member) bool {
	return s.route.Duration > 0 && slices.Contains(s.route.Candidates, m.Name)
}

// ahead is the fraction of the traffic that a Revision will have when a pod ordered now is ready.
//
// Short of room, that pod must first wait for another to drain. One of the two
// Revisions is then a pod short for a while, and it should be the larger. So
// the lead is a whole drain and start at first, and nothing at the end.
func (s *Service) ahead(m *member, present, coming float64) float64 {
	if !s.gradual(m) {
		return coming
	}
	// Serving's steps are whole percentages.
	const step = 0.01
	lead := coming * m.StartTime.Seconds()
	if s.short() {
		lead = (coming - present) * (m.StartTime + drainTime).Seconds()
	}
	return min(coming, present+step+lead/s.route.Duration.Seconds())
}

// warm gives a Revision the successor's floor for a fraction of the traffic.
func (s *Service) warm(now time.Duration, m *member, b *Bounds, fraction float64) {
	b.Progress = Progress{Stage: Warming, Percent: percentOf(fraction)}
	if m.state.Initialized {
		b.Progress.Stage = Receiving
	}
	if a := &m.state.Allowance; b.Prove && m.told && !m.state.Proven {
		b.Progress.Stopped, b.Progress.Stuck = m.state.Ceiling == 0, a.By != "" && a.Share == 0
	}
	if s.policy.Cold {
		return
	}
	need := s.need.at(now, s.members, &m.state.Sizing)
	// Pods for a later rise are ordered at once, but waiting for those too could go on for as long as it does.
	if m.awaited == nil {
		m.awaited = &need
	}
	b.Need, b.Await = podsFor(need, fraction), podsFor(min(need, *m.awaited), fraction)
	if b.Progress.Rescue = s.rescues(m); b.Progress.Rescue {
		b.Await = min(b.Await, 1)
	}
}

// rescues reports whether all the traffic that a Revision will get now goes to ones that are stalled.
func (s *Service) rescues(m *member) (stalled bool) {
	for _, other := range s.members {
		if other != m && s.final(other) < s.route.Present.part(other.Name) {
			if stalled = other.state.Stalled; !stalled {
				return false
			}
		}
	}
	return stalled
}

// mustProve reports whether a new Revision has to run before it is ready, and so could
// replace another. A surge of zero says to do without.
func (s *Service) mustProve(m *member) bool {
	return !m.state.Initialized && s.policy.Surge != Surge{Limited: true} &&
		slices.ContainsFunc(s.members, func(other *member) bool { return other != m && other.percent > 0 })
}

// standBy leaves one pod to a Revision that is failing, or that a newer one has
// overtaken. Serving would route to it if it became ready first, so it may do
// that only if one pod is enough.
func (s *Service) standBy(now time.Duration, m *member, b *Bounds) {
	s.warm(now, m, b, s.ahead(m, 0, s.coming(m)))
	b.Hold = b.Await > 1 || m.Ready == 0 || m.state.Replicas == 0
	b.Need, b.Progress = 0, Progress{Stage: Standby}
	if s.successor != nil && slices.Index(s.members, s.successor) > slices.Index(s.members, m) {
		// Its pod is the first to make way, and is not asked for again.
		b.Progress.Other = s.successor.Name
		b.Limit(m.state.Replicas)
	}
	b.Limit(1)
	if m.Failed && m.state.Want == 0 {
		b.Progress = Progress{} // It has timed out, and the others are free again.
	}
}

// keepSpares keeps pods that traffic may soon be sent to by hand: those of the
// Revision last replaced, and the first pod of a new one that gets no traffic yet.
func (s *Service) keepSpares(now time.Duration) {
	var previous *member
	for _, m := range s.members {
		if m.stage() == Replaced && (previous == nil || m.lost.at > previous.lost.at) {
			previous = m
		}
	}
	if previous != nil && now < previous.lost.at+s.policy.KeepPrevious {
		previous.bounds.Spare = previous.state.Replicas
	}

	newest := s.members[len(s.members)-1]
	if !newest.state.Initialized {
		newest.debutUntil = now + newest.state.Sizing.Window
	}
	if now < newest.debutUntil && !newest.bounds.Routed && !newest.lost.happened {
		newest.bounds.Spare = 1
	}
}

func percentOf(fraction float64) int32 { return int32(math.Round(100 * fraction)) }
