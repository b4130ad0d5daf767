package rollout

import (
	"math"
	"slices"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

// Role is what a rollout asks of a Revision, beside its Bounds. The zero value is nothing.
type Role struct {
	// Need is the successor's floor: the pods for traffic that its own demand
	// does not show yet. Peak is those for the bursts of that traffic too.
	Need, Peak int32
	// Await is the ready pods that it should have before it first takes traffic.
	Await int32
	// Fits, if Tight is set, is the most pods that it should wait for, whatever its floors.
	Fits  int32
	Tight bool
	// Prove keeps it from becoming ready before a pod of it has been, whatever its ceilings.
	Prove bool

	Progress Progress
}

// never is an Await that keeps a Revision from becoming ready at all.
const never = math.MaxInt32

// Barred reports whether the Revision must not become ready, however many pods it has.
func (r *Role) Barred() bool { return r.Await == never }

// fit lowers the pods that a Revision waits for.
func (r *Role) fit(pods int32) {
	if !r.Tight || pods < r.Fits {
		r.Fits, r.Tight = pods, true
	}
}

// cast gives a Revision the Role and the Bounds of its state, as if there were room for them.
func (r *Rollout) cast(m *Member) {
	m.Role = Role{Prove: r.mustProve(m), Progress: Progress{Stage: stageOf(m.state)}}
	m.Bounds = m.Bounds[:0]
	switch m.state {
	case warming:
		r.warm(m, r.need.at(&m.Own.Sizing), r.ahead(m))
	case ramping:
		r.receive(m, r.need.at(&m.Own.Sizing), r.ahead(m))
	case switching, settling, recovering, passing:
		// Once new requests come to it, a rise is its own rules' business.
		need := r.need.earlier(&m.Own.Sizing)
		if r.in(draining) {
			need = r.need.at(&m.Own.Sizing)
		}
		r.receive(m, need, m.carried)
	case standby:
		r.standBy(m)
	default:
	}
	if m.state.is(passing|leaving) && r.successor != nil {
		m.Role.Progress.Other = r.successor.Name
	}
	if m.state.is(warming | standby | ramping | draining) {
		// Requests may come at any moment.
		m.bound(rules.Floor, min(m.Own.Replicas, 1), rules.ByRollout)
	}
}

func (m *Member) bound(kind rules.Kind, pods int32, why rules.Reason) {
	m.Bounds = append(m.Bounds, rules.Bound{Kind: kind, Pods: pods, Reason: why})
}

// receive gives a Revision the successor's floor for a fraction of a need.
func (r *Rollout) receive(m *Member, need, fraction float64) {
	if m.Role.Progress.Percent = percentOf(fraction); !r.policy.Cold {
		m.Role.Need, m.Role.Peak = podsFor(need, fraction), podsFor(r.need.peak(&m.Own.Sizing), fraction)
	}
}

// warm is receive for a Revision that is not ready until it has those pods.
func (r *Rollout) warm(m *Member, need, fraction float64) {
	r.receive(m, need, fraction)
	m.Role.Await = min(m.Role.Need, podsFor(m.awaited, fraction))
	if m.Role.Progress.Rescue = !r.policy.Cold && r.rescues(m); m.Role.Progress.Rescue {
		m.Role.Await = min(m.Role.Await, 1)
	}
}

// ahead is the fraction of the traffic that a Revision will have when a pod ordered now is ready.
//
// Short of room, that pod must first wait for another to drain. One of the two
// Revisions is then a pod short for a while, and it should be the larger. So
// the drain counts in full at first, and not at all towards the end.
func (r *Rollout) ahead(m *Member) float64 {
	if !r.gradual(m) {
		return m.coming
	}
	// Serving's steps are whole percentages.
	const step = 0.01
	lead := max(m.coming*m.StartTime.Seconds(), (m.coming-m.present)*(m.StartTime+observe.DrainTime).Seconds())
	return min(m.coming, m.present+step+lead/r.route.Duration.Seconds())
}

// gradual reports whether Serving moves traffic to a Revision step by step.
func (r *Rollout) gradual(m *Member) bool { return r.route.Duration > 0 && r.route.candidate(m.Name) }

// rescues reports whether all the traffic that a Revision will get now goes to ones that are stalled.
func (r *Rollout) rescues(m *Member) bool {
	gives := func(stalled bool) bool {
		return r.some(func(other *Member) bool {
			return other != m && other.final < other.present && other.Own.Stalled == stalled
		})
	}
	return gives(true) && !gives(false)
}

// mustProve reports whether a new Revision has to run before it is ready, and so could
// replace another. A surge of zero says to do without.
func (r *Rollout) mustProve(m *Member) bool {
	return !m.Own.Initialized && r.policy.Surge != Surge{Limited: true} &&
		r.some(func(other *Member) bool { return other != m && other.percent > 0 })
}

// standBy leaves one pod to a Revision that is failing, or that a newer one has
// overtaken. Serving would route to it if it became ready first, so it may do
// that only if one pod is enough.
func (r *Rollout) standBy(m *Member) {
	role := &m.Role
	if r.warm(m, r.need.at(&m.Own.Sizing), r.ahead(m)); role.Await > 1 || m.Ready == 0 || m.Own.Replicas == 0 {
		role.Await = never
	}
	role.Need, role.Peak, role.Progress = 0, 0, Progress{Stage: Standby}
	most := int32(1)
	if r.superseded(m) {
		// Its pod is the first to make way, and is not asked for again.
		role.Progress.Other, most = r.successor.Name, min(m.Own.Replicas, 1)
	}
	if m.bound(rules.Ceiling, most, rules.ByRolloutRoom); m.Own.TimedOut {
		role.Progress = Progress{} // The others are free again.
	}
}

// superseded reports whether the successor is newer than a Revision.
func (r *Rollout) superseded(m *Member) bool {
	return slices.Index(r.members, r.successor) > slices.Index(r.members, m)
}

// keepSpares keeps pods that traffic may soon be sent to by hand: those of the
// Revision last replaced, and the first pod of a new one that gets no traffic yet.
func (r *Rollout) keepSpares(now time.Duration) {
	var previous *Member
	for _, m := range r.members {
		if m.state.is(draining|replaced) && (previous == nil || m.since > previous.since) {
			previous = m
		}
	}
	if previous != nil && now < previous.since+r.policy.KeepPrevious {
		previous.bound(rules.Spare, previous.Own.Replicas, rules.ByRolloutSpare)
	}

	newest := r.members[len(r.members)-1]
	if !newest.Own.Initialized {
		newest.spareUntil = now + newest.Own.Sizing.Window
	}
	if now < newest.spareUntil && !newest.Routed && newest.state == steady && (!newest.Own.Proven || newest.Own.Replicas > 0) {
		newest.bound(rules.Spare, 1, rules.ByRolloutSpare)
	}
}

func percentOf(fraction float64) int32 { return int32(math.Round(100 * fraction)) }
