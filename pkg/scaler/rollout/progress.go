package rollout

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/allocate"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

// Stage is a Revision's part in a rollout. The values appear in conditions and JSON.
type Stage string

const (
	// Warming is getting the pods for the traffic that it is about to have.
	Warming Stage = "Warming"
	// Receiving is taking over traffic.
	Receiving Stage = "Receiving"
	// Standby is a new Revision that keeps one pod: it is failing, or a newer one is warming.
	Standby Stage = "Standby"
	// Leaving still has traffic that is meant for another Revision.
	Leaving Stage = "Leaving"
	// Replaced has no traffic any more.
	Replaced Stage = "Replaced"
)

func stageOf(s state) Stage {
	switch s {
	case warming:
		return Warming
	case ramping, switching, settling, recovering:
		return Receiving
	case standby:
		return Standby
	case passing, leaving:
		return Leaving
	case draining, replaced:
		return Replaced
	default:
		return ""
	}
}

// Progress tells how a rollout is going. The zero value is no rollout.
type Progress struct {
	Stage Stage
	// Percent is the traffic that it is getting ready for.
	Percent int32
	// Other is the Revision that it waits for, or gives way to.
	Other string
	// Freeing is how many of the pods that it waits for Other is giving up.
	Freeing int32
	// GPUs is how many those hold.
	GPUs float64
	// Stuck is set when there is no room for its first pod, and none can be made.
	Stuck bool
	// Stopped is set when a Stop keeps it from having a first pod.
	Stopped bool
	// Rescue is set when it takes the traffic with its first pod, as requests hang where they go now.
	Rescue bool
	// Floor is its own floor, if there is no room for that, and none can be made.
	Floor int32
	// Advice is a rollout-duration that would hand over with no queue, where this rollout will not.
	Advice time.Duration
}

// Conclude takes in what a budget allows a Revision, and tells what it is waiting for.
func (r *Rollout) Conclude(m *Member, budget allocate.Allowance) {
	if !m.state.is(receiving) {
		return
	}
	p := &m.Role.Progress
	if m.state == warming && m.Role.Prove && !m.Own.Proven {
		p.Stopped, p.Stuck = m.Own.Ceiling == 0, p.Stuck || budget.By != "" && budget.Share == 0
	}
	if r.policy.Surge.Limited || r.room.known || budget.By != "" {
		r.tellWait(m)
	}
	r.advise(m, budget)
}

// tellWait notes whose pods a receiver is waiting for. While any are on their way out, it is not stuck.
func (r *Rollout) tellWait(m *Member) {
	p, lacking := &m.Role.Progress, max(m.Role.Need, min(m.Own.Floor, 1))-m.Placed
	for _, other := range r.members {
		going := min(other.Terminating+max(0, other.Placed-other.Own.Replicas), lacking)
		if other != m && going > p.Freeing {
			p.Other, p.Freeing, p.GPUs, p.Stuck = other.Name, going, float64(going)*other.GPUs, false
		}
	}
}

// advise gives a rollout-duration to a new Revision that takes its traffic all at once, with too few pods.
func (r *Rollout) advise(m *Member, budget allocate.Allowance) {
	role := &m.Role
	fits := role.Need
	if role.Tight {
		fits = min(fits, role.Fits)
	}
	if budget.By != "" {
		fits = min(fits, budget.Share)
	}
	if m.percent > 0 && role.Progress.Freeing > 0 {
		fits = m.Placed
	}
	if m.Own.Proven && fits < role.Need && r.route.Duration == 0 && r.route.candidate(m.Name) {
		role.Progress.Advice = Advise(r.podsOf(m, m.coming), m.StartTime)
	}
}

// Advise returns a rollout-duration with which pods can be handed over one by
// one: half as long again as it takes each to drain, and its replacement to start.
func Advise(pods int32, startTime time.Duration) time.Duration {
	const most = 1000
	each := (observe.DrainTime + min(startTime, time.Hour)) * 3 / 2
	return (time.Duration(min(pods, most))*each + time.Minute - 1).Truncate(time.Minute)
}
