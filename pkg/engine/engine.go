// Package engine owns the state of every Service. It steps one when a report
// arrives and once a second while it is awake, and carries out the plans. A
// sleeping Service costs no goroutine, and a timer only if it is pre-warmed.
package engine

import (
	"cmp"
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
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
)

const (
	tickEvery = time.Second
	// Ticks fall on multiples of tickGrid, as waking the process costs more than a tick.
	tickGrid = 200 * time.Millisecond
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
	// World leaves out what the Engine knows, such as Unheard.
	World  scaler.World
	Found  scaler.Found
	Target Target
	// Service names the Configuration, which never changes, and Predecessor the Revision that this one takes over from, if any.
	Service     Key
	Predecessor string
	// View, if set, reads how the Service's Revisions stand together. It is called
	// under the Service's lock, so that an older view never follows a newer one.
	View func() (*rollout.Route, []rollout.Revision)
	// Pool is the namespace's budgets, or nil.
	Pool *Pool
	// StartTime is how long its pods take to become ready, to be stored; 0 is not known.
	StartTime time.Duration
}

// Engine is safe for concurrent use.
//
// Each service has a lock, which is held for a whole step and never during I/O. Under it may be
// taken that of its Pool, of the journal or of the maps, and never the other way round. No two
// services' locks are held at once.
type Engine struct {
	cluster Cluster
	logger  *zap.SugaredLogger
	origin  time.Time
	unheard atomic.Bool
	unwell  atomic.Bool
	journal journal

	// mu guards the maps alone, and is never held while a service's lock is taken.
	mu        sync.RWMutex
	revisions map[Key]*revision
	services  map[Key]*service

	// ticks has each waking service once a second, and woken the Revisions whose share of a budget has
	// changed. urgent has those whose count must rise, and routine those whose count must fall or whose
	// record is out of date. None holds a count: a worker decides afresh just before it writes, so
	// nothing stale is sent after an outage.
	ticks                  workqueue.TypedDelayingInterface[*service]
	woken, urgent, routine workqueue.TypedInterface[*revision]
}

// New returns an Engine that takes the activators to be unheard until told otherwise.
func New(cluster Cluster, logger *zap.SugaredLogger) *Engine {
	e := &Engine{
		cluster:   cluster,
		logger:    logger,
		origin:    time.Now(),
		revisions: map[Key]*revision{},
		services:  map[Key]*service{},
		ticks:     workqueue.NewTypedDelayingQueue[*service](),
		woken:     workqueue.NewTyped[*revision](),
		urgent:    workqueue.NewTyped[*revision](),
		routine:   workqueue.NewTyped[*revision](),
	}
	e.unheard.Store(true)
	return e
}

// Run works until ctx ends.
func (e *Engine) Run(ctx context.Context) {
	var workers sync.WaitGroup
	work(ctx, &workers, 1, e.ticks, e.tick)
	work(ctx, &workers, 1, e.woken, func(_ context.Context, r *revision) { e.update(r, func(time.Duration) {}) })
	work(ctx, &workers, urgentWorkers, e.urgent, e.grow)
	work(ctx, &workers, routineWorkers, e.routine, e.settle)
	workers.Wait()
}

// work starts n workers on a queue.
func work[T comparable](ctx context.Context, workers *sync.WaitGroup, n int, q workqueue.TypedInterface[T], do func(context.Context, T)) {
	context.AfterFunc(ctx, q.ShutDown)
	for range n {
		workers.Go(func() {
			for item, stop := q.Get(); !stop; item, stop = q.Get() {
				if ctx.Err() == nil {
					do(ctx, item)
				}
				q.Done(item)
			}
		})
	}
}

// Sync brings a Revision up to date with the API, decides, and returns what
// its status should say. Calls for one key must not overlap each other or Forget.
func (e *Engine) Sync(key Key, o *Observation) Status {
	r := e.lookup(key)
	isNew := r == nil || r.uid != o.UID
	if isNew {
		e.Forget(key)
		r = newRevision(key, o, e.clock())
		r.trail, r.service = e.journal.newTrail(), e.acquire(Key{Namespace: key.Namespace, Name: cmp.Or(o.Service.Name, key.Name)})
	}
	s := r.service
	s.mu.Lock()
	defer s.mu.Unlock()
	c := e.clock()
	if isNew {
		e.inherit(c.Now, r, o)
		e.mu.Lock()
		e.revisions[key] = r
		e.mu.Unlock()
	}
	e.join(r, o.Pool)
	r.observe(c, o, e.cluster.Leads(key.Namespace))
	if o.View != nil {
		e.review(s, o.View)
	}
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
		r.service.mu.Lock()
		defer r.service.mu.Unlock()
		r.gone = true
		e.join(r, nil)
		e.release(r)
	}
}

// LastGood returns the Revision's last good annotations: those of its latest
// Sync, or before any, those in its stored record.
func (e *Engine) LastGood(key Key, uid types.UID, stored string) map[string]string {
	if r := e.lookup(key); r != nil && r.uid == uid {
		r.service.mu.Lock()
		defer r.service.mu.Unlock()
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
			r.Report(now, report)
		})
	}
}

// SetUnheard says whether some activator's reports fail to arrive.
func (e *Engine) SetUnheard(unheard bool) { e.setForAll(&e.unheard, unheard) }

// SetUnwell says whether every unheard activator hangs or is down.
func (e *Engine) SetUnwell(unwell bool) { e.setForAll(&e.unwell, unwell) }

func (e *Engine) setForAll(fact *atomic.Bool, value bool) {
	if fact.Swap(value) == value {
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
