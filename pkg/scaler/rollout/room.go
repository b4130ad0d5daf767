package rollout

import (
	"cmp"
	"slices"
	"time"
)

const (
	// leastPatience is the least that a rollout waits for a node, or for any progress.
	leastPatience = time.Minute
	// usualDeadline is Serving's default progress deadline.
	usualDeadline = 10 * time.Minute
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
	// stalled is set once there has been no progress for too long.
	stalled bool
}

// measure takes in the pods that the Service has, and whether more are refused.
func (r *room) measure(now time.Duration, members []*member) {
	var placed, nodeless int32
	var refused bool
	for _, m := range members {
		placed, nodeless = placed+m.Placed+m.Terminating, nodeless+m.Nodeless
		if m.Shortage != NoShortage && m.bounds.Routed {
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
func (r *room) follow(now time.Duration, m *member, members []*member) {
	if m.Ready > r.mostReady {
		r.mostReady, r.progressAt, r.activeAt, r.stalled = m.Ready, now, now, false
	}
	if m.Placed > m.Ready || slices.ContainsFunc(members, func(other *member) bool { return other.Terminating > 0 }) {
		r.activeAt = now
	}
	if !m.state.Proven {
		r.refusedAt = now
	}
	r.stalled = r.stalled || now-r.activeAt >= m.patience() || now-r.progressAt >= m.longestWait()
}

// patience is two pod starts.
func (m *member) patience() time.Duration {
	return min(max(leastPatience, 2*m.StartTime), m.longestWait())
}

// longestWait ends before Serving would fail the Revision.
func (m *member) longestWait() time.Duration {
	return cmp.Or(m.state.Deadline, usualDeadline) * 4 / 5
}
