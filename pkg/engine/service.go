package engine

import (
	"slices"
	"sync"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
)

// service is the Engine's state for one Service. Its lock guards its Revisions
// too. It is held for a whole step, never during I/O, and never with another Service's.
type service struct {
	key Key
	// revisions counts those that belong to it, and is guarded by Engine.mu.
	revisions int

	mu    sync.Mutex
	state scaler.Service
	// snapshot has a Member for each of active, which leaves out the sleepers that have no part in the view and are not pre-warmed.
	snapshot scaler.Snapshot
	active   []*revision
	// ticking is set while a tick is queued.
	ticking bool
}

// acquire returns the Service of a new Revision.
func (e *Engine) acquire(key Key) *service {
	e.mu.Lock()
	defer e.mu.Unlock()
	s := e.services[key]
	if s == nil {
		s = &service{key: key}
		e.services[key] = s
	}
	s.revisions++
	return s
}

// release takes a Revision that is gone out of its Service. The caller holds the Service's lock.
func (e *Engine) release(r *revision) {
	s := r.service
	s.prune()
	e.mu.Lock()
	defer e.mu.Unlock()
	if s.revisions--; s.revisions == 0 {
		delete(e.services, s.key)
	}
}

// review takes in a new view of a Service. Those who leave it take one more step, which ends their part.
func (e *Engine) review(s *service, view func() (*rollout.Route, []rollout.Revision)) {
	s.snapshot.Route, s.snapshot.Revisions = view()
	for _, r := range s.active {
		r.viewed = false
	}
	for i := range s.snapshot.Revisions {
		if r := e.sibling(s, s.snapshot.Revisions[i].Name); r != nil {
			r.viewed = true
			s.activate(r)
		}
	}
}

// sibling returns the Revision of a Service that has a name, or nil.
func (e *Engine) sibling(s *service, name string) *revision {
	if r := e.lookup(Key{Namespace: s.key.Namespace, Name: name}); r != nil && r.service == s {
		return r
	}
	return nil
}

func (s *service) activate(r *revision) {
	if !r.active && !r.gone {
		r.active, s.active, s.snapshot.Members = true, append(s.active, r), append(s.snapshot.Members, &r.Member)
	}
}

// prune leaves out of later steps the Revisions that those would not change.
func (s *service) prune() {
	for i, r := range slices.Backward(s.active) {
		if r.gone || r.idle() && !r.viewed && !r.Plan.Prewarmed() {
			r.active, s.active, s.snapshot.Members = false, slices.Delete(s.active, i, i+1), slices.Delete(s.snapshot.Members, i, i+1)
		}
	}
}

// inherit gives a new Revision what its predecessor has learned of the traffic. The caller holds the Service's lock.
func (e *Engine) inherit(now time.Duration, r *revision, o *Observation) {
	if from := e.sibling(r.service, o.Predecessor); from != nil && o.Target.Record == "" && !o.Found.Initialized {
		r.Inherit(now, from.Scaler)
	}
}
