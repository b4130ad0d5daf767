package rollout

import (
	"math"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/allocate"
)

// ownLimit names the limits that are not a budget's.
const ownLimit = "rollout"

// onePod is the cost of a pod, where the limit is a number of them.
var onePod = []int64{1}

// Divide ranks each Revision's Claim, and holds the Service within rollout-max-surge and
// within the cluster. It leaves in each Bid what is still to be asked of a budget.
func (r *Rollout) Divide(now time.Duration) {
	if len(r.members) < 2 && !r.in(recovering) || !r.some(func(m *Member) bool { return m.Role.Progress.Stage != "" }) {
		r.room = room{}
		return
	}
	r.rank()
	successor := r.warming()
	if r.room.observe(now, successor, r.members); r.room.hopeless(successor) {
		// No pod that is given up makes a place for it, as with a node selector that matches nothing.
		successor.Role.Progress.Stuck = true
		successor.limit(1, 1)
		return
	}
	if r.policy.Surge.Limited && r.in(^settling) {
		r.limitSurge()
	}
	if r.room.known {
		r.fitCluster(now)
	}
	if successor != nil && r.room.futile && successor.Ready > 0 {
		if successor.Role.Await = min(successor.Role.Await, successor.Ready); r.room.known {
			successor.Role.fit(max(successor.Ready, r.least(successor)))
		}
	}
}

// warming is the Revision in that state, or nil.
func (r *Rollout) warming() *Member {
	for _, m := range r.members {
		if m.state == warming {
			return m
		}
	}
	return nil
}

// share has the allocator divide a number of pods. Each Revision has its pinned pods whether they fit or not.
func (r *Rollout) share(pods int32, pinned func(*Member) int32, allow func(m *Member, share, grant int32)) {
	r.sharers = r.sharers[:0]
	for _, m := range r.members {
		bid := m.Bid
		bid.Claim.Raise(allocate.Pinned, min(pinned(m), bid.Claim.Want()))
		if m.state == standby {
			bid.Claim.Lower(allocate.Held, 0)
		}
		r.sharers = append(r.sharers, allocate.Member{Bid: bid, Cost: onePod, Live: m.Placed, Terminating: m.Terminating})
	}
	r.allocator.Divide([]allocate.Limit{{Name: ownLimit, Amount: int64(pods)}}, r.sharers)
	for i, m := range r.members {
		s := &r.sharers[i]
		share, grant, pinned := s.Claim.Want(), s.Claim.Want(), s.Claim.UpTo[allocate.Pinned]
		if s.Allowance.By != "" {
			share, grant = max(s.Allowance.Share, pinned), max(s.Allowance.Grant, min(pinned, s.Asked))
		}
		allow(m, share, grant)
	}
}

// limit holds a Revision back, if it wants more than the grant.
func (m *Member) limit(share, grant int32) {
	if b := &m.Bid; grant < b.Claim.Want() {
		if b.Allowance.By != "" {
			grant = min(grant, b.Allowance.Grant)
		}
		b.Allowance = allocate.Allowance{By: ownLimit, Share: max(share, grant), Grant: grant}
		b.Claim.Lower(allocate.Surplus, b.Allowance.Share)
	}
}

// limitSurge gives out the Service's size plus the surge. A pod is added only
// once there is a place for it that no other pod holds.
func (r *Rollout) limitSurge() {
	limit := r.policy.Surge.Extra.Add(r.size())
	// Only if the last pods with traffic fill the limit must a Revision take over without having run.
	free := limit
	for _, m := range r.members {
		if m.percent > 0 {
			free -= min(free, m.Bid.Claim.Want(), 1)
		}
	}
	r.share(limit, r.indispensable, func(m *Member, share, grant int32) {
		if m.limit(share, grant); m.state == warming {
			m.Role.fit(max(share, min(free, 1)))
		}
	})
}

// indispensable is the pods that no limit of the Service's own may take.
func (r *Rollout) indispensable(m *Member) int32 {
	switch {
	case m.state == replaced && m.hung:
		// Its queue must drain, but not at the cost of the only pod for the traffic.
		if r.some(func(other *Member) bool { return other.present > 0 && other.Own.Replicas == 0 }) {
			return 0
		}
		return min(m.finishing(), 1)
	case m.state == replaced:
		return m.finishing()
	case m.state == steady:
		return m.Bid.Claim.UpTo[allocate.Demand]
	case m.carried > 0:
		return 1
	}
	return 0
}

// size is the pods that the Service would have with no rollout: before it, or after if that is more.
func (r *Rollout) size() int32 {
	var others, before, after int64
	for _, m := range r.members {
		switch {
		case m.state == steady && m.Routed:
			others += int64(m.Bid.Claim.Want())
		case m.final > 0:
			after += int64(r.atRest(m, m.final))
		}
		if m.state.is(yielding) {
			before = max(before, int64(r.atRest(m, r.moved())))
		}
	}
	return int32(min(others+max(before, after), math.MaxInt32))
}

// atRest is the count that a Revision's rules make of a fraction of the work, its bursts included.
func (r *Rollout) atRest(m *Member, fraction float64) int32 {
	demand := max(r.podsOf(m, fraction), podsFor(r.need.peak(&m.Own.Sizing), fraction))
	return min(max(m.Own.Buffer.Add(demand), m.Own.Floor), m.Own.Ceiling)
}

// fitCluster has spare pods make way for those that found no room. Busy ones do not, as room may yet come.
func (r *Rollout) fitCluster(now time.Duration) {
	successor := r.warming()
	pinned := func(m *Member) int32 {
		switch {
		case m.state.is(yielding) && successor != nil && successor.Placed == 0:
			// It does not take back the place that it has left for the first pod.
			return max(min(r.carrying(m), m.Own.Replicas), r.least(m), 1)
		case m.state.is(yielding):
			return max(r.carrying(m), r.least(m), 1)
		case m.state == steady && m.Routed:
			return max(m.Placed, r.indispensable(m))
		}
		return r.indispensable(m)
	}
	r.share(r.room.pods, pinned, func(m *Member, share, grant int32) {
		if m.state.is(receiving) {
			r.fitReceiver(now, m, share, grant)
		} else if m.state != steady {
			m.limit(share, share)
		}
	})
}

// fitReceiver withdraws the pods that would only make Serving fail the Revision, or that no node has come for.
func (r *Rollout) fitReceiver(now time.Duration, m *Member, share, grant int32) {
	role, least := &m.Role, r.least(m)
	role.Progress.Stuck = m.state == warming && share == 0 && m.Placed == 0 && !r.room.awaitsNodes(m)
	share = max(share, 1)
	switch {
	case m.state == warming && m.Own.Proven && share < least:
		// It keeps asking for its floor, or room that comes would go unnoticed.
		role.Progress.Floor = least
		m.limit(least, least)
		role.fit(least)
	case r.room.quota:
		// Serving fails a Revision while a quota refuses any of its pods.
		m.limit(share, max(grant, m.Placed, 1))
		role.fit(share)
	case r.room.awaitsNodes(m):
	case !m.Own.Proven && m.Placed > 0:
		// Until it has a ready pod, it does so for one that cannot be scheduled too.
		// Pods that are starting stay, as they will serve before any that took their places.
		if now-m.since < r.room.patience(m) {
			share = max(share, m.Placed)
		}
		m.limit(share, share)
	case m.state == warming && (r.room.futile || now-r.room.refusedAt >= r.room.patience(m)):
		m.limit(share, max(share, m.Placed))
		role.fit(share)
	}
}

// least is the floor that holds however short the cluster is of room. Only a surge lifts it.
func (r *Rollout) least(m *Member) int32 {
	if r.policy.Surge.Limited {
		return 0
	}
	return min(m.Own.Least, m.Bid.Claim.Want())
}
