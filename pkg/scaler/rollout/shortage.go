package rollout

import (
	"slices"
	"time"
)

// makeRoom holds the Service within rollout-max-surge, and within the cluster.
func (s *Service) makeRoom(now time.Duration) {
	warming := s.warming()
	if warming != nil && warming.Name != s.room.receiver {
		// What an earlier deploy found may be out of date.
		s.room = room{receiver: warming.Name, progressAt: now, activeAt: now}
	}
	s.room.measure(now, s.members)
	if warming != nil {
		s.room.follow(now, warming, s.members)
		if s.room.stalled && warming.Placed == 0 && warming.Shortage != NoShortage {
			warming.bounds.Progress.Stuck = true
			warming.bounds.Limit(1)
			return
		}
	}
	if s.policy.Surge.Limited {
		s.limitSurge(now)
	}
	if s.room.known {
		s.fitCluster(now)
	}
	if warming != nil {
		s.conclude(warming)
	}
	for _, m := range s.members {
		if m.receives() {
			s.tellWait(m)
			s.advise(now, m)
		}
	}
}

// warming is the Revision at that stage, or nil.
func (s *Service) warming() *member {
	if i := slices.IndexFunc(s.members, func(m *member) bool { return m.stage() == Warming }); i >= 0 {
		return s.members[i]
	}
	return nil
}

// limitSurge gives out the Service's need plus the surge. A pod is added only
// once there is a place for it that no other pod holds.
func (s *Service) limitSurge(now time.Duration) {
	limit := s.policy.Surge.Extra.Add(s.size(now))
	s.allot(now, limit, true)
	// Only if the last pods with traffic fill the limit must a Revision take over without having run.
	least := limit
	for _, m := range s.members {
		if m.percent > 0 {
			least -= min(least, s.due(now, m, true))
		}
	}
	for _, m := range s.members {
		if m.bounds.Limit(min(m.share, m.state.Replicas+s.free(limit))); m.stage() == Warming {
			m.bounds.fit(max(m.share, min(least, 1)))
		}
	}
}

// fitCluster has spare pods make way for those that found no room.
func (s *Service) fitCluster(now time.Duration) {
	s.allot(now, s.room.pods, false)
	for _, m := range s.members {
		b := &m.bounds
		switch {
		case m.stage() == "":
		case !m.receives():
			b.Limit(m.share)
		case m.stage() == Warming && m.state.Proven && m.share < s.least(m):
			// It keeps asking for its floor, or room that comes would go unnoticed.
			b.Progress.Floor = s.least(m)
			b.Limit(b.Progress.Floor)
			b.fit(b.Progress.Floor)
		case s.room.quota:
			// Serving fails a Revision while a quota refuses any of its pods.
			b.Limit(max(1, min(m.share, m.state.Replicas+s.free(s.room.pods)), m.Placed))
			b.fit(max(1, m.share))
		case !m.state.Proven && m.Placed > 0:
			// Until it has a ready pod, it does so for one that cannot be scheduled too.
			b.Limit(max(1, m.share))
			b.fit(max(1, m.share))
		case m.stage() == Warming && (s.room.stalled || now-s.room.refusedAt >= m.patience()):
			// No node has come for the pods that were left waiting.
			b.Limit(max(1, m.share, m.Placed))
			b.fit(max(1, m.share))
		}
		if m.stage() == Warming && m.share == 0 && m.Placed == 0 {
			b.Progress.Stuck = true
		}
	}
}

// conclude settles what a warming Revision waits for.
func (s *Service) conclude(m *member) {
	b := &m.bounds
	if s.room.stalled && m.Ready > 0 {
		if b.Await = min(b.Await, m.Ready); s.room.known {
			b.fit(max(m.Ready, s.least(m)))
		}
	}
	// What fits is known only once it has told what it wants, and again once it is proven.
	b.Hold = b.Tight && (!m.told || !m.state.Proven && b.Fits > 0 && m.state.Want > 0)
}
