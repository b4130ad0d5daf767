package watch

import (
	"context"
	"maps"
	"sync"
	"time"

	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

// Derived holds a value, made from caches, for each namespace that has an
// object of one kind. It is safe for concurrent use.
type Derived[T any] struct {
	kind    cache.SharedIndexInformer
	derive  func(namespace string, before *T) *T
	changed func(namespace string, before, after *T)
	queue   workqueue.TypedDelayingInterface[string]

	// refreshing keeps an older value from replacing a newer one.
	refreshing sync.Mutex
	mu         sync.RWMutex
	values     map[string]*T
}

// NewDerived returns an empty Derived. derive gives nil for a namespace with no
// object of the kind. changed follows once its result is in place, unless that
// is nil as before. Their calls never overlap, and they must not call Current.
func NewDerived[T any](kind cache.SharedIndexInformer, derive func(namespace string, before *T) *T, changed func(namespace string, before, after *T)) *Derived[T] {
	return &Derived[T]{kind: kind, derive: derive, changed: changed, queue: workqueue.NewTypedDelayingQueue[string](), values: map[string]*T{}}
}

// Run refreshes what is queued, from when the informers have synced until ctx ends.
func (d *Derived[T]) Run(ctx context.Context, synced ...cache.InformerSynced) {
	context.AfterFunc(ctx, d.queue.ShutDown)
	if !cache.WaitForCacheSync(ctx.Done(), synced...) {
		return
	}
	for namespace, stop := d.queue.Get(); !stop; namespace, stop = d.queue.Get() {
		d.refreshing.Lock()
		d.refresh(namespace)
		d.refreshing.Unlock()
		d.queue.Done(namespace)
	}
}

// Queue has a namespace's value made anew soon.
func (d *Derived[T]) Queue(namespace string) { d.queue.Add(namespace) }

// QueueAfter is Queue after a delay. Of several that wait, only the earliest counts.
func (d *Derived[T]) QueueAfter(namespace string, delay time.Duration) {
	d.queue.AddAfter(namespace, delay)
}

// Latest returns a namespace's value as it stands, or nil. It never makes one,
// so an event handler may call it before the informers have synced.
func (d *Derived[T]) Latest(namespace string) *T {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.values[namespace]
}

// All returns every Latest, by namespace.
func (d *Derived[T]) All() map[string]*T {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return maps.Clone(d.values)
}

// Current is Latest, but first makes a value that is missing or not recent enough.
func (d *Derived[T]) Current(namespace string, recent func(*T) bool) *T {
	if value, ok := d.usable(namespace, recent); ok {
		return value
	}
	d.refreshing.Lock()
	defer d.refreshing.Unlock()
	// Another caller may have made it during the wait.
	if value, ok := d.usable(namespace, recent); ok {
		return value
	}
	return d.refresh(namespace)
}

func (d *Derived[T]) usable(namespace string, recent func(*T) bool) (*T, bool) {
	if value := d.Latest(namespace); value != nil {
		return value, recent(value)
	}
	keys, _ := d.kind.GetIndexer().IndexKeys(cache.NamespaceIndex, namespace) // It fails only for an unknown index.
	return nil, len(keys) == 0
}

// refresh replaces a namespace's value. The caller holds d.refreshing.
func (d *Derived[T]) refresh(namespace string) *T {
	before := d.Latest(namespace)
	after := d.derive(namespace, before)
	if before == nil && after == nil {
		return nil
	}
	d.mu.Lock()
	if d.values[namespace] = after; after == nil {
		delete(d.values, namespace)
	}
	d.mu.Unlock()
	d.changed(namespace, before, after)
	return after
}
