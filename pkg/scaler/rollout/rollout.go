// Package rollout moves a Service's load from one Revision to another.
//
// Load belongs to the Service, and a Revision only carries it for a while. So
// one that is about to get traffic first gets the pods for it, and where room is
// short, the one that is losing the traffic makes way.
//
// It is pure. Time is an argument: a duration since any fixed origin on a
// monotonic clock. Nothing is stored: a Rollout that is made in the middle of a
// deploy takes it up from the Route and the pods.
package rollout

import (
	"slices"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/allocate"
)

const (
	// RouteLag is how long requests may still come to a Revision after the last one did.
	RouteLag = 30 * time.Second
)

// Rollout follows a Service's Revisions. Each step calls Observe, Advance,
// Divide and Conclude once, in that order. The zero value has seen nothing.
type Rollout struct {
	route *Route
	// members is oldest first.
	members []*Member
	byName  map[string]*Member
	// policy is that of the newest Revision that has one, and successor the Revision that "latest ready" will end at.
	policy    Policy
	successor *Member

	begun bool
	need  need
	room  room

	allocator allocate.Allocator
	sharers   []allocate.Member
}

// Observe takes in what the cluster shows. The Revisions come oldest first. Each
// is presumed to need the pods that it has, until its Member is given an Own.
func (r *Rollout) Observe(now time.Duration, route *Route, revisions []Revision) {
	same := len(revisions) == len(r.members)
	for i := 0; same && i < len(revisions); i++ {
		same = r.members[i].Name == revisions[i].Name
	}
	if !same {
		known := r.byName
		r.members, r.byName = make([]*Member, len(revisions)), make(map[string]*Member, len(revisions))
		for i := range revisions {
			m := known[revisions[i].Name]
			if m == nil {
				m = &Member{}
			}
			r.members[i], r.byName[revisions[i].Name] = m, m
		}
	}
	r.route = route
	for i, m := range r.members {
		m.Revision = revisions[i]
		m.presume()
	}
	if !r.begun {
		r.begin(now)
	}
	for _, m := range r.members {
		m.Routed = route.Reaches(m.Name) || !route.Settled && (m.carried > 0 || m.state == draining)
	}
}

// Member returns one of the Revisions last observed, or nil.
func (r *Rollout) Member(name string) *Member { return r.byName[name] }

// Advance moves each Revision on to its next state, and gives it the Role and the Bounds of that.
func (r *Rollout) Advance(now time.Duration) {
	r.policy, r.successor = r.newestPolicy(), r.newestHealthy()
	r.route.apportion(r.members, r.successor)
	r.need.observe(now, r.members)
	for _, m := range r.members {
		r.advance(now, m)
	}
	for _, m := range r.members {
		r.cast(m)
	}
	r.keepSpares(now)
}

// Load is the work on all of the Service's Revisions that report it.
func (r *Rollout) Load() (load float64) {
	for _, m := range r.members {
		load += m.Own.Work
	}
	return load
}

func (r *Rollout) newestPolicy() Policy {
	for _, m := range slices.Backward(r.members) {
		if m.Own.Told {
			return m.Own.Policy
		}
	}
	return Policy{}
}

func (r *Rollout) newestHealthy() *Member {
	for _, name := range slices.Backward(r.route.Candidates) {
		if m := r.byName[name]; m != nil && (m.Own.Initialized || !m.Failed) {
			return m
		}
	}
	return nil
}

// begin guesses where the traffic was a moment ago. If no Revision that has it
// now has a pod, the Route has just left one that does, as in a rollback.
func (r *Rollout) begin(now time.Duration) {
	r.begun = true
	served := r.some(func(m *Member) bool { return r.route.Present[m.Name] > 0 && m.Asked > 0 })
	for _, m := range r.members {
		switch {
		case m.Asked == 0:
		case r.route.Reaches(m.Name):
			m.percent = r.route.Present[m.Name]
		case !m.Initialized:
		case served:
			m.state, m.since = draining, now-m.UnroutedFor
		default:
			m.percent, m.carried = 100, 1
		}
	}
}

func (r *Rollout) some(is func(*Member) bool) bool { return slices.ContainsFunc(r.members, is) }

// in reports whether any Revision is in one of some states.
func (r *Rollout) in(states state) bool {
	return r.some(func(m *Member) bool { return m.state.is(states) })
}
