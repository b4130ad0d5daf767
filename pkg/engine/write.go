package engine

import (
	"cmp"
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"github.com/headroom-autoscaler/headroom/pkg/engine/record"
)

const (
	// writeTimeout is within the margin between a leader ceasing to write and
	// its lease running out, so a write that was held up is not sent late.
	writeTimeout = 3 * time.Second
	// markTimeout is the longest that marking pods may delay a scale-in.
	markTimeout = 3 * time.Second
	// A Deployment's status changes often while pods start, and each change is a
	// conflict. So one is tried again at once, and only maxConflicts in a row are a failure.
	maxConflicts = 5
)

// queueWrite queues the Revision if its Deployment differs from the plan. The
// queues hold no count: a write sends the plan of its own moment, so nothing
// is replayed after an outage. The caller holds the Service's lock.
func (e *Engine) queueWrite(now time.Duration, r *revision) {
	switch {
	case r.writing || r.paused(now):
	case r.Plan.Replicas > r.target.Replicas:
		e.urgent.Add(r)
	case r.Plan.Replicas < r.target.Replicas || r.outdated && now >= r.recordDue:
		e.routine.Add(r)
	}
}

// paused reports whether the plan's write must wait after one that failed.
func (r *revision) paused(now time.Duration) bool {
	return r.retry.waits(now, r.Plan.Replicas > r.target.Replicas)
}

// Touched takes in a view of the Deployment in which only its status may be new.
// While pods start, a Sync can lag by a whole status write, and growth that named
// the old version would take three calls in place of one.
func (e *Engine) Touched(key Key, t Target) {
	if r := e.lookup(key); r != nil {
		r.service.mu.Lock()
		defer r.service.mu.Unlock()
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
	r.service.mu.Lock()
	keep, shrinks := r.Plan.Replicas, r.Plan.Replicas < r.target.Replicas && !r.gone
	settings, paused := *r.Settings(), r.paused(e.now())
	r.service.mu.Unlock()
	if paused {
		return
	}
	if shrinks && keep > 0 && e.cluster.Leads(r.key.Namespace) {
		marking, cancel := context.WithTimeout(ctx, markTimeout)
		e.cluster.MarkIdlePods(marking, r.key, keep, &settings)
		cancel()
	}
	// If the plan has fallen further meanwhile, the pods were marked for keep alone.
	e.write(ctx, r, keep, func(from, to int32) bool {
		return to < from || to == from && r.outdated && e.now() >= r.recordDue
	})
}

// write writes the plan's count, but no less than least, if the move is wanted.
func (e *Engine) write(ctx context.Context, r *revision, least int32, wanted func(from, to int32) bool) {
	for left := maxConflicts; left > 0; left-- {
		ctx, cancel := context.WithTimeout(ctx, writeTimeout)
		again := e.try(ctx, r, least, wanted, left == 1)
		cancel()
		if !again {
			return
		}
	}
}

// try makes one write, and reports whether it met a conflict. On the last try, that is a failure.
func (e *Engine) try(ctx context.Context, r *revision, least int32, wanted func(from, to int32) bool, last bool) bool {
	change, ok := e.begin(r, least, wanted)
	if !ok {
		return false
	}
	target, err := e.cluster.Write(ctx, r.key, change)
	conflict := errors.Is(err, ErrConflict)
	if conflict && !last {
		target, err = e.cluster.Read(ctx, r.key)
	}
	if err != nil {
		e.logger.Warnw("Could not write the pod count; will try again",
			zap.Stringer("revision", r.key), zap.Int32("replicas", change.To), zap.Error(err))
	}
	e.update(r, func(now time.Duration) {
		r.writing = false
		if err != nil {
			r.retry.failed(now, err, change.To > change.From)
			return
		}
		r.adopt(e.clock(), target)
		if conflict {
			return
		}
		if r.retry, r.recordedAt = (retry{}), now; change.From != change.To {
			r.recordedAt = now - recordEvery
		}
	})
	return conflict && err == nil
}

// begin decides afresh, and returns the write that the plan calls for.
func (e *Engine) begin(r *revision, least int32, wanted func(from, to int32) bool) (Change, bool) {
	r.service.mu.Lock()
	defer r.service.mu.Unlock()
	c := e.clock()
	if r.gone || r.writing || r.paused(c.Now) || !r.leading || !e.cluster.Leads(r.key.Namespace) {
		return Change{}, false
	}
	r.writing = true
	e.step(c.Now, r)
	from := r.target.Replicas
	to := max(r.Plan.Replicas, min(least, from))
	if r.writing = wanted(from, to); !r.writing {
		e.queueWrite(c.Now, r)
		return Change{}, false
	}
	next := record.Record{
		Replicas: to, Settings: r.good, Memory: r.Memory(c.Now, to), StartTime: cmp.Or(r.startTime, r.stored.StartTime), Prewarm: r.learned(c.Now),
	}
	r.attempt = &attempt{record.Encode(&next, c), next, r.target.Version, r.cause()}
	return Change{Version: r.target.Version, From: from, To: to, Record: r.attempt.text, Reason: r.Plan.Reason}, true
}
