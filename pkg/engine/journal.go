package engine

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unique"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

// ByOther is the reason for a change of count that this Engine did not make.
const ByOther rules.Reason = "External"

// journalSize is how many changes are kept, of all Revisions together: 5 MB.
// One shared ring costs a sleeping Revision nothing.
const journalSize = 1 << 17

// Move is a change of a Revision's count.
type Move struct {
	At       time.Time
	From, To int32
	Reason   rules.Reason
	// By names the override or budget behind Reason, if there is one.
	By string
	// Load is the newest load when the change was decided.
	Load float64
}

// cause is why a write was made.
type cause struct {
	rule unique.Handle[rule]
	load float32
}

type rule struct {
	reason rules.Reason
	by     string
}

type entry struct {
	at       time.Duration
	cause    cause
	from, to int32
	revision uint64
}

// journal holds the newest changes. Its lock is taken while a service's is
// held, and never the other way round.
type journal struct {
	mu      sync.Mutex
	entries []entry
	// oldest is the entry to replace next, once there are journalSize.
	oldest int
	// lostAt is the time of the newest entry that has been replaced.
	lostAt  time.Duration
	lastID  uint64
	scaled  func(grew bool, latency time.Duration)
	stepped atomic.Pointer[func(Key)]
}

// trail is what a Revision keeps for the sake of those who ask about it.
type trail struct {
	journal *journal
	id      uint64
	// wantedAt is when the plan first differed from the Deployment, if wanted is set.
	wantedAt time.Duration
	wanted   bool
	// heardAt is the time of the newest report or reading.
	heardAt time.Duration
	// cutBy is the budget that has held it back, for as long as the peak that it then missed is remembered.
	cutBy string
}

// OnScaled sets a function to call for each change of count that the Engine
// makes, with the time from deciding it to the API server accepting it. It must
// not block, nor call back into the Engine.
func (e *Engine) OnScaled(scaled func(grew bool, latency time.Duration)) {
	e.journal.mu.Lock()
	defer e.journal.mu.Unlock()
	e.journal.scaled = scaled
}

func (j *journal) newTrail() trail {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lastID++
	return trail{journal: j, id: j.lastID}
}

// track follows each decision.
func (r *revision) track(now time.Duration) {
	t := &r.trail
	wanted := r.leading && r.Plan.Replicas != r.target.Replicas
	if wanted && !t.wanted {
		t.wantedAt = now
	}
	t.wanted = wanted
	if by := r.Plan.Allowance.By; by != "" || r.Plan.Decision.DelayedBy != rules.ByLoadGone {
		t.cutBy = by
	}
	if stepped := t.journal.stepped.Load(); stepped != nil {
		(*stepped)(r.key)
	}
}

// cause is the reason for writing the present plan.
func (r *revision) cause() cause { return cause{unique.Make(r.rule()), float32(r.Plan.Load.Newest)} }

func (r *revision) rule() rule {
	why := rule{reason: r.Plan.Reason}
	if why.reason == r.Plan.Decision.Reason {
		why.by = r.Plan.Decision.By
	}
	return why
}

// note records the change, if there is one, that a newer view of the Deployment brings.
func (r *revision) note(now time.Duration, next Target) {
	t, from := &r.trail, r.target.Replicas
	if !r.leading || next.Replicas == from {
		return
	}
	e := entry{at: now, revision: t.id, from: from, to: next.Replicas}
	// The write that landed may be an earlier try of the same move, so its text may differ.
	own := r.attempt != nil && next.Record != r.target.Record && next.Replicas == r.attempt.record.Replicas
	if own {
		e.cause = r.attempt.cause
	} else {
		e.cause = cause{unique.Make(rule{reason: ByOther}), float32(r.Plan.Load.Newest)}
	}
	if scaled := t.journal.add(e); own && scaled != nil {
		scaled(e.to > e.from, now-t.wantedAt)
	}
	t.wanted = false
}

// add returns the function that OnScaled set.
func (j *journal) add(e entry) func(bool, time.Duration) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.entries) < journalSize {
		j.entries = append(j.entries, e)
	} else {
		j.lostAt, j.entries[j.oldest] = j.entries[j.oldest].at, e
		j.oldest = (j.oldest + 1) % journalSize
	}
	return j.scaled
}

// Moves returns a Revision's newest changes since a time, oldest first and no
// more than most. None is missing from the time known on.
func (e *Engine) Moves(key Key, since time.Time, most int) (moves []Move, known time.Time) {
	r := e.lookup(key)
	if r == nil {
		return nil, time.Now()
	}
	r.service.mu.Lock()
	id, ledAt := r.trail.id, r.ledAt
	r.service.mu.Unlock()

	c, j := e.clock(), &e.journal
	wall := func(at time.Duration) time.Time { return c.Wall.Add(at - c.Now) }
	j.mu.Lock()
	defer j.mu.Unlock()
	from := max(ledAt, j.lostAt)
	for i := len(j.entries) - 1; i >= 0; i-- {
		m := &j.entries[(j.oldest+i)%len(j.entries)]
		if m.revision != id {
			continue
		}
		if m.at < ledAt || wall(m.at).Before(since) {
			break
		}
		if len(moves) == most {
			from = max(from, m.at)
			break
		}
		why := m.cause.rule.Value()
		moves = append(moves, Move{wall(m.at), m.from, m.to, why.reason, why.by, float64(m.cause.load)})
	}
	slices.Reverse(moves)
	return moves, wall(from)
}
