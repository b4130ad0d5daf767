package rollout

import (
	"slices"
	"time"
)

const (
	// leastPatience is the least that a rollout waits for a node, or for any progress.
	leastPatience = time.Minute
	// refillTime is how long a place that has come free may stay empty before it is doubted.
	refillTime = 15 * time.Second
)

// room is what a rollout has found out about the cluster.
//
// Nothing says how many pods will fit. But when one is refused, those that the
// Service has are all that do: as its pods go, as many others can come.
type room struct {
	// pods is that number, if known is set. quota is set once a quota has refused a pod.
	known, quota bool
	pods         int32
	// fullAt is when there last was no free place that a pod failed to get.
	fullAt time.Duration

	// receiver is the Revision whose progress is followed, and mostReady the most ready pods that it has had.
	receiver  string
	mostReady int32
	// progressAt is when that last rose, and activeAt when a pod was last starting or draining.
	progressAt, activeAt time.Duration
	// refusedAt is when it began to wait for a node.
	refusedAt time.Duration
	// startTime is what was known before it had a ready pod: later starts include their wait for room.
	startTime time.Duration
	// futile is set once there has been no progress for too long.
	futile bool
}

// observe takes in the pods, and the progress of the Revision that is warming, if one is.
func (r *room) observe(now time.Duration, successor *Member, members []*Member) {
	if successor != nil && successor.Name != r.receiver {
		// What an earlier deploy found may be out of date.
		*r = room{receiver: successor.Name, progressAt: now, activeAt: now}
	}
	if r.measure(now, members); successor != nil {
		r.follow(now, successor, members)
	}
}

// hopeless reports whether a Revision has waited in vain for its first place.
func (r *room) hopeless(m *Member) bool {
	return m != nil && r.futile && m.Placed == 0 && m.Shortage != NoShortage
}

// awaitsNodes reports whether a Revision's pending pods stay, as the cluster says that nodes will come for them.
func (r *room) awaitsNodes(m *Member) bool { return m.Own.AlwaysSchedulable && !r.quota && !r.futile }

// measure takes in the pods that the Service has, and whether more are refused.
func (r *room) measure(now time.Duration, members []*Member) {
	var placed, nodeless int32
	var refused bool
	for _, m := range members {
		placed, nodeless = placed+m.Placed+m.Terminating, nodeless+m.Nodeless
		if m.Shortage != NoShortage && m.Routed {
			refused, r.quota = true, r.quota || m.Shortage == NoQuota
		}
	}
	// At first a pod may yet get a node, and too high a number only delays. Later, counting it would undo what was found.
	if r.known && !r.quota {
		placed -= nodeless
	}
	switch {
	case !r.known:
		r.known, r.pods, r.fullAt, r.refusedAt = refused, placed, now, now
	case !refused || placed >= r.pods:
		r.pods, r.fullAt = max(r.pods, placed), now
	case now-r.fullAt >= refillTime:
		// Something else has taken the place, or the new pods are larger.
		r.pods, r.fullAt = placed, now
	}
}

// follow notices whether a warming Revision is getting anywhere. Pods that start
// or drain are a reason to wait on, as a node that must pull the image is slow.
func (r *room) follow(now time.Duration, m *Member, members []*Member) {
	if m.Ready > r.mostReady {
		r.mostReady, r.progressAt, r.activeAt, r.futile = m.Ready, now, now, false
	}
	if m.Placed > m.Ready || m.Shortage == NoNode && r.awaitsNodes(m) || slices.ContainsFunc(members, func(other *Member) bool { return other.Terminating > 0 }) {
		r.activeAt = now
	}
	if !m.Own.Proven {
		r.refusedAt = now
	}
	if !m.Own.Proven || r.startTime == 0 {
		r.startTime = m.StartTime
	}
	r.futile = r.futile || now-r.activeAt >= r.patience(m) || now-r.progressAt >= m.longestWait()
}

// patience is two pod starts.
func (r *room) patience(m *Member) time.Duration {
	return min(max(leastPatience, 2*r.startTime), m.longestWait())
}
