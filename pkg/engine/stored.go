package engine

import (
	"maps"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/engine/record"
)

const (
	// A record that changes with no change of count waits for recordSettle, in
	// case it changes back, and is written at most once in recordEvery between
	// changes of count.
	recordSettle = 5 * time.Second
	recordEvery  = 30 * time.Second
)

// readRecord decodes the Deployment's record into stored.
func (r *revision) readRecord(c record.Clock) {
	t := &r.target
	r.stored, r.unreadable = record.Record{Replicas: t.Replicas}, ""
	if t.Record == "" {
		return
	}
	stored, err := record.Decode(t.Record, c)
	switch {
	case err != nil:
		r.stored.Memory.LostAt, r.unreadable = &c.Now, err.Error()
	case stored.Replicas != t.Replicas:
		// Something else has scaled since, so the history is not this count's.
		r.stored.Settings, r.stored.StartTime, r.stored.Prewarm = stored.Settings, stored.StartTime, stored.Prewarm
		r.stored.Memory.ServiceTime, r.stored.Memory.LostAt = stored.Memory.ServiceTime, stored.Memory.LostAt
		r.stored.Memory.Goal, r.stored.Memory.Capacity = stored.Memory.Goal, stored.Memory.Capacity
	default:
		r.stored = stored
	}
}

// checkRecord notes whether the stored record has fallen behind.
func (r *revision) checkRecord(now time.Duration) {
	memory := r.Memory(now, r.target.Replicas)
	outdated := memory.Outdates(&r.stored.Memory) || !maps.Equal(r.good, r.stored.Settings) ||
		r.target.Record != "" && r.stored.Replicas != r.target.Replicas || r.unreadable != "" ||
		r.Plan.Prewarmed() && r.service.state.Learner().Outdates(now, r.stored.Prewarm)
	if outdated && !r.outdated {
		r.recordDue = max(now+recordSettle, r.recordedAt+recordEvery)
		// A delay whose start was never stored begins again at each takeover. A
		// new leader does not wait, so that a string of short ones cannot prolong it.
		if now-r.ledAt < recordSettle {
			r.recordDue = max(now, r.recordedAt+recordEvery)
		}
	}
	r.outdated = outdated
}
