package engine

import (
	"slices"
	"sync"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
)

// group is a Service that has several Revisions at work. One with a single
// Revision has no group, and costs nothing.
//
// Its lock is taken while a revision's is held, and never the other way round.
type group struct {
	key Key

	mu      sync.Mutex
	service rollout.Service

	// names is its Revisions, and joined counts those that decide under it. Both are guarded by Engine.mu.
	names  []string
	joined int
}

// ObserveService takes in what the API says of a Service's Revisions, oldest
// first, and has them decide again. Calls for one key must not overlap.
func (e *Engine) ObserveService(key Key, route rollout.Route, revisions []rollout.Revision) {
	e.mu.RLock()
	g := e.groups[key]
	e.mu.RUnlock()
	if len(revisions) < 2 {
		if revisions = nil; g == nil {
			return
		}
	}
	names := make([]string, len(revisions))
	for i := range revisions {
		names[i] = revisions[i].Name
	}

	isNew := g == nil
	if isNew {
		g = &group{key: key}
	}
	g.mu.Lock()
	g.service.Observe(route, revisions)
	g.mu.Unlock()
	if isNew {
		// Traffic may have moved already, and the first to decide needs to know the others' load.
		e.each(key.Namespace, names, func(r *revision) {
			g.service.Report(e.now(), r.key.Name, r.scaler.State(&r.world, &r.plan))
		})
	}

	e.mu.Lock()
	affected := slices.Compact(slices.Sorted(slices.Values(slices.Concat(g.names, names))))
	if g.names, e.groups[key] = names, g; len(names) == 0 {
		delete(e.groups, key)
	}
	e.mu.Unlock()
	e.each(key.Namespace, affected, func(r *revision) {
		e.joinService(r, key)
		e.step(e.now(), r)
	})
}

// each calls do with the lock held, for those of the Revisions that are known.
func (e *Engine) each(namespace string, names []string, do func(*revision)) {
	for _, name := range names {
		if r := e.lookup(Key{Namespace: namespace, Name: name}); r != nil {
			r.mu.Lock()
			if !r.gone {
				do(r)
			}
			r.mu.Unlock()
		}
	}
}

// joinService moves a Revision to its Service's group, if there is one that
// counts it, and otherwise out of any. The caller holds r.mu.
func (e *Engine) joinService(r *revision, key Key) {
	e.mu.Lock()
	g, old := e.groups[key], r.group
	if g != nil && !slices.Contains(g.names, r.key.Name) {
		g = nil
	}
	if g != nil {
		g.joined++
	}
	if old != nil {
		if old.joined--; old.joined == 0 && e.groups[old.key] == old {
			delete(e.groups, old.key)
		}
	}
	e.mu.Unlock()

	if r.group = g; old != nil && old != g {
		old.mu.Lock()
		old.service.Withdraw(r.key.Name)
		old.mu.Unlock()
	}
}

// stepScaler decides within the Revision's Service. The caller holds r.mu.
func (r *revision) stepScaler(now time.Duration) scaler.Plan {
	if r.group == nil {
		r.world.Bounds = rollout.Bounds{}
		return r.scaler.Step(now, r.world)
	}
	r.group.mu.Lock()
	defer r.group.mu.Unlock()
	return r.scaler.StepIn(now, &r.world, &r.group.service, r.key.Name)
}

// serviceLoad is the load on all Revisions of the Revision's Service. The caller holds r.mu.
func (r *revision) serviceLoad() float64 {
	if r.group == nil {
		return r.plan.Load.Newest
	}
	r.group.mu.Lock()
	defer r.group.mu.Unlock()
	return r.group.service.Load()
}

// inherit gives a new Revision, which nothing else knows of yet, what its predecessor has learned of the traffic.
func (e *Engine) inherit(r *revision, o *Observation) {
	if o.Target.Record == "" && !o.Found.Initialized {
		e.each(r.key.Namespace, []string{o.Predecessor}, func(from *revision) { r.scaler.Inherit(e.now(), from.scaler) })
	}
}
