package engine

import (
	"cmp"
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"github.com/headroom-autoscaler/headroom/pkg/internal/record"
)

const (
	// writeTimeout is within the margin between a leader ceasing to write and
	// its lease running out, so a write that was held up is not sent late.
	writeTimeout = 3 * time.Second
	// spareTimeout is the longest that marking pods may delay a scale-in.
	spareTimeout = 3 * time.Second
	// retryAfter keeps a failing write to about one try a tick.
	retryAfter = tickEvery / 2
	// A Deployment's status changes often while pods start, and each change is a conflict.
	maxConflicts = 5
)

// queueWrite queues the Revision if its Deployment differs from the plan. The
// queues hold no count: a write sends the plan of its own moment, so nothing
// is replayed after an outage. The caller holds r.mu.
func (e *Engine) queueWrite(now time.Duration, r *revision) {
	switch {
	case r.writing || now < r.retryAt:
	case r.plan.Replicas > r.target.Replicas:
		e.urgent.Add(r)
	case r.plan.Replicas < r.target.Replicas || r.outdated && now >= r.recordDue:
		e.routine.Add(r)
	}
}

// Touched takes in a view of the Deployment in which only its status may be new.
// While pods start, a Sync can lag by a whole status write, and growth that named
// the old version would take three calls in place of one.
func (e *Engine) Touched(key Key, t Target) {
	if r := e.lookup(key); r != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		// A write under way brings back a view that is at least as new.
		if !r.writing && t.UID == r.target.UID && t.Generation == r.target.Generation {
			r.target.Version = t.Version
		}
	}
}

// grow writes a higher count.
func (e *Engine) grow(ctx context.Context, r *revision) {
	e.write(ctx, r, 0, func(from, to int32) bool { return to > from })
}

// settle writes a lower count, or the record alone.
func (e *Engine) settle(ctx context.Context, r *revision) {
	r.mu.Lock()
	keep, shrinks := r.plan.Replicas, r.plan.Replicas < r.target.Replicas && !r.gone
	r.mu.Unlock()
	if shrinks && keep > 0 && e.cluster.Leads(r.key.Namespace) {
		marking, cancel := context.WithTimeout(ctx, spareTimeout)
		e.cluster.Spare(marking, r.key, keep)
		cancel()
	}
	// If the plan has fallen further meanwhile, the pods were marked for keep alone.
	e.write(ctx, r, keep, func(from, to int32) bool {
		return to < from || to == from && r.outdated && e.now() >= r.recordDue
	})
}

// write writes the plan's count, but no less than least, if the move is wanted.
func (e *Engine) write(ctx context.Context, r *revision, least int32, wanted func(from, to int32) bool) {
	for range maxConflicts {
		ctx, cancel := context.WithTimeout(ctx, writeTimeout)
		again := e.try(ctx, r, least, wanted)
		cancel()
		if !again {
			return
		}
	}
}

// try makes one write, and reports whether it met a conflict.
func (e *Engine) try(ctx context.Context, r *revision, least int32, wanted func(from, to int32) bool) bool {
	change, ok := e.begin(r, least, wanted)
	if !ok {
		return false
	}
	target, err := e.cluster.Write(ctx, r.key, change)
	conflict := errors.Is(err, ErrConflict)
	if conflict {
		target, err = e.cluster.Read(ctx, r.key)
	}
	if err != nil {
		e.logger.Warnw("Could not write the pod count; will try again",
			zap.Stringer("revision", r.key), zap.Int32("replicas", change.To), zap.Error(err))
	}
	e.update(r, func(now time.Duration) {
		r.writing = false
		if err != nil {
			r.retryAt = now + retryAfter
			return
		}
		r.adopt(e.clock(), target)
		if !conflict && change.From == change.To {
			r.recordedAt = now
		} else if !conflict {
			r.recordedAt = now - recordEvery
		}
	})
	return conflict && err == nil
}

// begin decides afresh, and returns the write that the plan calls for.
func (e *Engine) begin(r *revision, least int32, wanted func(from, to int32) bool) (Change, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := e.clock()
	if r.gone || r.writing || c.Now < r.retryAt || !r.leading || !e.cluster.Leads(r.key.Namespace) {
		return Change{}, false
	}
	r.writing = true
	e.step(c.Now, r)
	from := r.target.Replicas
	to := max(r.plan.Replicas, min(least, from))
	if r.writing = wanted(from, to); !r.writing {
		e.queueWrite(c.Now, r)
		return Change{}, false
	}
	next := record.Record{Replicas: to, Settings: r.good, Memory: r.scaler.Memory(c.Now, to), StartTime: cmp.Or(r.startTime, r.stored.StartTime)}
	next.LostAt = r.lostAt(c.Now)
	r.attempt = &attempt{record.Encode(&next, c), next, r.target.Version, r.cause()}
	return Change{Version: r.target.Version, From: from, To: to, Record: r.attempt.text, Reason: r.plan.Reason}, true
}
