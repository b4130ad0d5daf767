// Package engine owns the state of every Revision. It steps a Revision's
// Scaler when a report arrives and once a second while it is awake, and
// carries out the plan. A sleeping Revision costs no goroutine and no timer.
package engine

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"

	"github.com/headroom-autoscaler/headroom/pkg/engine/record"
	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

const (
	tickEvery = time.Second
	// Ticks fall on multiples of tickGrid, as waking the process costs more than a tick.
	tickGrid = 50 * time.Millisecond
	// Growth has workers of its own, and most of them, so that when the API
	// server is slow a wake never queues behind scale-ins and records.
	urgentWorkers  = 32
	routineWorkers = 8
)

// Observation is what the Kubernetes API says of a Revision.
type Observation struct {
	// UID tells a Revision from an earlier one of the same name.
	UID      types.UID
	Settings scaler.Settings
	// Good is the annotations to fall back on if a later edit is bad.
	Good map[string]string
	// World leaves out what the Engine knows, such as Unheard, Allowance and Bounds.
	World  scaler.World
	Found  scaler.Found
	Target Target
	// Service names the Configuration, and Predecessor the Revision that this one takes over from, if any.
	Service     Key
	Predecessor string
	// Pool is the namespace's budgets, or nil.
	Pool *Pool
	// StartTime is how long its pods take to become ready, to be stored; 0 is not known.
	StartTime time.Duration
}

// Engine is safe for concurrent use.
type Engine struct {
	cluster Cluster
	logger  *zap.SugaredLogger
	origin  time.Time
	unheard atomic.Bool
	journal journal

	// mu guards the maps alone, and is never held while a revision's lock is taken.
	mu        sync.RWMutex
	revisions map[Key]*revision
	groups    map[Key]*group

	ticks           workqueue.TypedDelayingInterface[*revision]
	urgent, routine workqueue.TypedInterface[*revision]
}

// New returns an Engine that takes the activators to be unheard until told otherwise.
func New(cluster Cluster, logger *zap.SugaredLogger) *Engine {
	e := &Engine{
		cluster:   cluster,
		logger:    logger,
		origin:    time.Now(),
		revisions: map[Key]*revision{},
		groups:    map[Key]*group{},
		ticks:     workqueue.NewTypedDelayingQueue[*revision](),
		urgent:    workqueue.NewTyped[*revision](),
		routine:   workqueue.NewTyped[*revision](),
	}
	e.unheard.Store(true)
	return e
}

// Run works until ctx ends.
func (e *Engine) Run(ctx context.Context) {
	var workers sync.WaitGroup
	work := func(n int, q workqueue.TypedInterface[*revision], do func(context.Context, *revision)) {
		context.AfterFunc(ctx, q.ShutDown)
		for range n {
			workers.Go(func() {
				for r, stop := q.Get(); !stop; r, stop = q.Get() {
					if ctx.Err() == nil {
						do(ctx, r)
					}
					q.Done(r)
				}
			})
		}
	}
	work(1, e.ticks, e.tick)
	work(urgentWorkers, e.urgent, e.grow)
	work(routineWorkers, e.routine, e.settle)
	workers.Wait()
}

// Sync brings a Revision up to date with the API, decides, and returns what
// its status should say. Calls for one key must not overlap each other or Forget.
func (e *Engine) Sync(key Key, o *Observation) Status {
	r := e.lookup(key)
	if r == nil || r.uid != o.UID {
		e.Forget(key)
		r = newRevision(key, o, e.clock())
		r.trail = e.journal.newTrail()
		e.inherit(r, o)
		e.mu.Lock()
		e.revisions[key] = r
		e.mu.Unlock()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	c := e.clock()
	e.join(r, o.Pool)
	e.joinService(r, o.Service)
	r.observe(c, o, e.cluster.Leads(key.Namespace))
	e.step(c.Now, r)
	return r.status
}

// Forget drops all that is known of a Revision.
func (e *Engine) Forget(key Key) {
	e.mu.Lock()
	r := e.revisions[key]
	delete(e.revisions, key)
	e.mu.Unlock()
	if r != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.gone = true
		e.join(r, nil)
		e.joinService(r, Key{})
	}
}

// LastGood returns the Revision's last good annotations: those of its latest
// Sync, or before any, those in its stored record.
func (e *Engine) LastGood(key Key, uid types.UID, stored string) map[string]string {
	if r := e.lookup(key); r != nil && r.uid == uid {
		r.mu.Lock()
		defer r.mu.Unlock()
		return r.good
	}
	rec, _ := record.Decode(stored, e.clock()) // An unreadable record has none.
	return rec.Settings
}

// Report acts on an activator's message. One for an unknown Revision is dropped.
func (e *Engine) Report(key Key, report observe.Report) {
	if r := e.lookup(key); r != nil {
		e.update(r, func(now time.Duration) {
			r.trail.heardAt = now
			r.scaler.Report(now, report)
		})
	}
}

// SetUnheard says whether some activator's reports fail to arrive.
func (e *Engine) SetUnheard(unheard bool) {
	if e.unheard.Swap(unheard) == unheard {
		return
	}
	for _, r := range e.all() {
		e.update(r, func(time.Duration) {})
	}
}

func (e *Engine) lookup(key Key) *revision {
	e.mu.RLock()
	defer e.mu.RUnlock()
	return e.revisions[key]
}

func (e *Engine) all() []*revision {
	e.mu.RLock()
	defer e.mu.RUnlock()
	all := make([]*revision, 0, len(e.revisions))
	for _, r := range e.revisions {
		all = append(all, r)
	}
	return all
}

func (e *Engine) now() time.Duration { return time.Since(e.origin) }

func (e *Engine) clock() record.Clock {
	wall := time.Now()
	return record.Clock{Now: wall.Sub(e.origin), Wall: wall}
}
