// Package rollout sees the Revisions of a Service together: their shares of the
// traffic, their demand, and the room that there is. It gives each its Bounds.
//
// Load belongs to the Service, and a Revision only carries it for a while. So
// one that is about to get traffic first gets the pods for it, and where room is
// short, the one that is losing the traffic makes way.
//
// It is pure. Time is an argument: a duration since any fixed origin on a
// monotonic clock. Nothing is stored: a Service that is made in the middle of a
// rollout takes it up from the Route and the pods.
package rollout

import (
	"slices"
	"time"
)

const (
	// RouteLag is the longest that the ingress is given to follow the Route.
	RouteLag = 30 * time.Second
	// drainTime is how long Serving's queue-proxy keeps a deleted pod alive.
	drainTime = 30 * time.Second
)

// Service is the zero value until it has been told what to Observe. It is not
// safe for concurrent use.
type Service struct {
	route Route
	// members is oldest first.
	members []*member
	// policy and successor are worked out anew for each call of Bounds.
	policy    Policy
	successor *member

	begun bool
	need  need
	room  room
}

// member is a Revision that traffic may reach, or that has or awaits pods.
type member struct {
	Revision
	state State
	told  bool
	// unaided is its demand when it last had no successor's floor.
	unaided int32
	// load is State.Load, smoothed as of loadAt.
	load   float64
	loadAt time.Duration

	// percent is the traffic that it was last seen to have.
	percent int64
	// gained and lost are the latest rise of that, and its fall to nothing.
	gained, lost move
	// debutUntil is when a new Revision that gets no traffic may lose its first pod.
	debutUntil time.Duration

	// awaited is the Service's need when it began to warm; nil unless it is warming.
	awaited *float64

	bounds Bounds
	// share is its due while room is being divided.
	share int32
}

// move is a change in a Revision's traffic.
type move struct {
	happened bool
	// at is when the Route made it, and done when the ingress had, as far as is known yet.
	at, done time.Duration
	settled  bool
}

func (m *move) follow(now time.Duration, settled bool) {
	if m.happened && !m.settled {
		m.done, m.settled = now, settled || now-m.at >= RouteLag
	}
}

// Observe takes in what the cluster shows. The Revisions come oldest first.
func (s *Service) Observe(route Route, revisions []Revision) {
	members := make([]*member, len(revisions))
	for i := range revisions {
		m := s.find(revisions[i].Name)
		if m == nil {
			m = &member{}
		}
		if m.Revision = revisions[i]; !m.told {
			m.state = presume(&m.Revision)
		}
		members[i] = m
	}
	s.route, s.members = route, members
}

// Report takes in a Revision's latest decision.
func (s *Service) Report(now time.Duration, name string, state State) {
	if m := s.find(name); m != nil {
		if m.state.Stalled && m.lost.happened {
			// Its hung requests outlast its traffic, and are still no work for another Revision.
			state.Stalled, state.Load, state.Mean = true, 0, 0
		}
		if m.smooth(now, &state); !m.told || m.bounds.Need == 0 {
			m.unaided = state.Demand
		}
		m.state, m.told = state, true
	}
}

// Withdraw says that a Revision will report no more, as when its class changes.
func (s *Service) Withdraw(name string) {
	if m := s.find(name); m != nil {
		m.state, m.told, m.load = presume(&m.Revision), false, 0
	}
}

// Bounds decides for every Revision, and returns what it asks of one. It may
// run at any time, and any number of times.
func (s *Service) Bounds(now time.Duration, name string) Bounds {
	asking := s.find(name)
	if asking == nil {
		return Bounds{}
	}
	// 1. Whose rules count, and where has traffic moved?
	s.policy, s.successor = s.newestPolicy(), s.newestHealthy()
	s.follow(now)

	// 2. What does each Revision need for the traffic that it has, or will have?
	for _, m := range s.members {
		m.bounds = s.expect(now, m)
	}
	s.keepSpares(now)

	// 3. Who makes way, if that is more than there is room for?
	if s.underWay() {
		s.claimOnce(now)
		s.makeRoom(now)
	} else {
		s.room = room{}
	}
	return asking.bounds
}

// Load is the load on all of the Service's Revisions that have reported it.
func (s *Service) Load() (load float64) {
	for _, m := range s.members {
		load += m.state.Load
	}
	return load
}

func (s *Service) find(name string) *member {
	for _, m := range s.members {
		if m.Name == name {
			return m
		}
	}
	return nil
}

func (s *Service) newestPolicy() Policy {
	for _, m := range slices.Backward(s.members) {
		if m.told {
			return m.state.Policy
		}
	}
	return Policy{}
}

// newestHealthy is the Revision that "latest ready" is expected to end at, or nil.
func (s *Service) newestHealthy() *member {
	for _, name := range slices.Backward(s.route.Candidates) {
		if m := s.find(name); m != nil && (m.state.Initialized || !m.Failed) {
			return m
		}
	}
	return nil
}

// follow notices traffic that has moved.
func (s *Service) follow(now time.Duration) {
	if !s.begun {
		s.begin(now)
	}
	if slices.ContainsFunc(s.members, func(m *member) bool { return m.percent != s.route.Present[m.Name] }) {
		s.need.hold(now, s.members)
	}
	for _, m := range s.members {
		percent := s.route.Present[m.Name]
		switch {
		case percent > m.percent:
			m.gained, m.lost = move{happened: true, at: now}, move{}
		case percent == 0 && m.percent > 0:
			m.gained, m.lost = move{}, move{happened: true, at: now - m.UnroutedFor}
		}
		m.percent = percent
		m.gained.follow(now, s.route.Settled)
		m.lost.follow(now, s.route.Settled)
	}
}

// begin guesses where the traffic was a moment ago. A Service is first looked
// at when it gets a second Revision, and in a rollback the Route has changed by then.
func (s *Service) begin(now time.Duration) {
	s.begun = true
	served := slices.ContainsFunc(s.members, func(m *member) bool { return s.route.Present[m.Name] > 0 && m.Asked > 0 })
	for _, m := range s.members {
		switch {
		case m.Asked == 0:
		case s.route.Reaches(m.Name):
			m.percent = s.route.Present[m.Name]
		case !m.state.Initialized:
		case served:
			m.lost = move{happened: true, at: now - m.UnroutedFor}
		default:
			m.percent = 100
		}
	}
}

// underWay reports whether any Revision has a part in a rollout.
func (s *Service) underWay() bool {
	return slices.ContainsFunc(s.members, func(m *member) bool { return m.stage() != "" })
}

func (m *member) stage() Stage { return m.bounds.Progress.Stage }

func (m *member) receives() bool { return m.stage() == Warming || m.stage() == Receiving }
