package engine

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/prewarm"
)

// What a Service has learned of when its load returns is stored with each of its Revisions
// that is pre-warmed. Whoever reads their records takes the newest.

// recall gives the Service what is in a Revision's record, if that is news.
func (r *revision) recall(now time.Duration) {
	if m := r.stored.Prewarm; m != nil {
		r.service.state.Recall(now, m)
	}
}

// learned is what belongs in its record. One that is no longer pre-warmed keeps what it has until another has something newer.
func (r *revision) learned(now time.Duration) *prewarm.Memory {
	switch l, stored := r.service.state.Learner(), r.stored.Prewarm; {
	case r.Plan.Prewarmed():
		return l.Memory(now)
	case stored != nil && l != nil && l.Supersedes(stored):
		return nil
	default:
		return stored
	}
}

// HandOver gives the live Engine what has been learned in the shadow of a Revision that has moved to it.
// It reports false if there is something to give, and that Engine does not know the Revision yet.
func (s *Shadow) HandOver(key Key, live *Engine) bool {
	from := s.lookup(key)
	if from == nil {
		return true
	}
	from.service.mu.Lock()
	var learned *prewarm.Memory
	if l := from.service.state.Learner(); l != nil {
		learned = l.Memory(s.now())
	}
	from.service.mu.Unlock()
	to := live.lookup(key)
	if learned != nil && to != nil && to.uid == from.uid {
		learned.Shift(s.origin.Sub(live.origin))
		live.update(to, func(now time.Duration) { to.service.state.Recall(now, learned) })
	}
	return learned == nil || to != nil
}
