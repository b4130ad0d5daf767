package engine

import (
	"maps"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/internal/record"
)

const (
	// A record that changes with no change of count waits for recordSettle, in
	// case it changes back, and is written at most once in recordEvery between
	// changes of count.
	recordSettle = 5 * time.Second
	recordEvery  = 30 * time.Second
)

// restore takes up the history in the Deployment's record.
func (r *revision) restore(c record.Clock) {
	t := &r.target
	r.stored, r.unreadable = record.Record{Replicas: t.Replicas}, ""
	if t.Record != "" {
		stored, err := record.Decode(t.Record, c)
		switch {
		case err != nil:
			r.stored.LostAt, r.unreadable = &c.Now, err.Error()
		case stored.Replicas != t.Replicas:
			// Something else has scaled since, so the history is not this count's.
			r.stored.Settings, r.stored.Memory.ServiceTime = stored.Settings, stored.Memory.ServiceTime
			r.stored.LostAt, r.stored.StartTime = stored.LostAt, stored.StartTime
		default:
			r.stored = stored
		}
	}
	if lost := r.lostAt(c.Now); lost != nil {
		r.scaler.HoldUntil(*lost + r.lookBack())
	}
	r.scaler.Restore(c.Now, r.stored.Memory, t.Replicas)
}

// lookBack is how long the count holds after a record is lost: any delay may
// have just begun, and any velocity be spent.
func (r *revision) lookBack() time.Duration {
	s := r.scaler.Settings()
	return max(s.Sizing.Window, s.Policy.DownDelay, s.Policy.Down.Period())
}

// lostAt is when a record was found unreadable, for as long as that matters.
func (r *revision) lostAt(now time.Duration) *time.Duration {
	if lost := r.stored.LostAt; lost != nil && now-*lost < r.lookBack() {
		return lost
	}
	return nil
}

// checkRecord notes whether the stored record has fallen behind.
func (r *revision) checkRecord(now time.Duration) {
	memory := r.scaler.Memory(now, r.target.Replicas)
	outdated := memory.Outdates(&r.stored.Memory) || !maps.Equal(r.good, r.stored.Settings) ||
		r.target.Record != "" && r.stored.Replicas != r.target.Replicas || r.unreadable != ""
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
