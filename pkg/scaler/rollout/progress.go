package rollout

import (
	"slices"
	"time"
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

// advise gives a rollout-duration to a new Revision that takes its traffic all at once, with too few pods.
func (s *Service) advise(now time.Duration, m *member) {
	b := &m.bounds
	fits := b.Need
	if b.Tight {
		fits = min(fits, b.Fits)
	}
	if a := &m.state.Allowance; a.By != "" && !a.Provisional {
		fits = min(fits, a.Share)
	}
	if m.percent > 0 && b.Progress.Freeing > 0 {
		fits = m.Placed
	}
	if m.state.Proven && fits < b.Need && s.route.Duration == 0 && slices.Contains(s.route.Candidates, m.Name) {
		b.Progress.Advice = Advise(podsFor(s.need.at(now, s.members, &m.state.Sizing), s.coming(m)), m.StartTime)
	}
}

// Advise returns a rollout-duration with which pods can be handed over one by
// one: half as long again as it takes each to drain, and its replacement to start.
func Advise(pods int32, startTime time.Duration) time.Duration {
	const most = 1000
	each := (drainTime + min(startTime, time.Hour)) * 3 / 2
	return (time.Duration(min(pods, most))*each + time.Minute - 1).Truncate(time.Minute)
}

// tellWait notes whose pods a receiver is waiting for.
func (s *Service) tellWait(m *member) {
	lacking := m.bounds.Need - m.Placed
	if lacking <= 0 || !s.short() {
		return
	}
	for _, other := range s.members {
		going := min(other.Terminating+max(0, other.Placed-other.state.Replicas), lacking)
		if p := &m.bounds.Progress; other != m && going > p.Freeing {
			p.Other, p.Freeing, p.GPUs = other.Name, going, float64(going)*other.GPUs
		}
	}
}
