package leader

import (
	"context"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	coordinationinformers "k8s.io/client-go/informers/coordination/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/system"
)

// watch follows the leases, so that a standby need not poll. It speaks only of
// a lease that it has just seen change: silence may be the holder's or its own.
// Nothing that it says is needed for safety, as every write names a version.
type watch struct {
	// patience is longer than the time between two renewals.
	patience time.Duration

	mu   sync.Mutex
	seen map[string]*sighting
}

// sighting is one state of a lease's spec.
type sighting struct {
	lease *coordinationv1.Lease
	since time.Time
	// told is set once next has returned it.
	told bool
	// over is closed when the spec changes.
	over chan struct{}
}

func newWatch(patience time.Duration) *watch {
	return &watch{patience: patience, seen: map[string]*sighting{}}
}

func (w *watch) run(ctx context.Context, client kubernetes.Interface) {
	informer := coordinationinformers.NewLeaseInformer(client, system.Namespace(), controller.DefaultResyncPeriod, cache.Indexers{})
	see := func(object any) {
		if lease, ok := object.(*coordinationv1.Lease); ok {
			w.see(lease)
		}
	}
	// Only a stopped informer refuses a handler. A deleted lease falls silent like any other.
	_, _ = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: see, UpdateFunc: func(_, object any) { see(object) }})
	informer.RunWithContext(ctx)
}

func (w *watch) see(lease *coordinationv1.Lease) {
	w.mu.Lock()
	defer w.mu.Unlock()
	last := w.seen[lease.Name]
	if last != nil && equality.Semantic.DeepEqual(last.lease.Spec, lease.Spec) {
		last.lease = lease
		return
	}
	w.seen[lease.Name] = &sighting{lease: lease, since: time.Now(), over: make(chan struct{})}
	if last != nil {
		close(last.over)
	}
}

// latest returns a lease, which must not be changed, or nil if it has fallen silent.
func (w *watch) latest(name string) *coordinationv1.Lease {
	w.mu.Lock()
	defer w.mu.Unlock()
	if s := w.seen[name]; s != nil && time.Since(s.since) < w.patience {
		return s.lease
	}
	return nil
}

// next waits for a state of a lease that it has not returned before, and
// returns nil if the lease falls silent. latest must have known the lease.
func (w *watch) next(ctx context.Context, name string) *coordinationv1.Lease {
	for {
		lease, last := w.untold(name)
		if lease != nil {
			return lease
		}
		select {
		case <-last.over:
		case <-time.After(w.patience - time.Since(last.since)):
			return nil
		case <-ctx.Done():
			return nil
		}
	}
}

func (w *watch) untold(name string) (*coordinationv1.Lease, *sighting) {
	w.mu.Lock()
	defer w.mu.Unlock()
	s := w.seen[name]
	if s.told {
		return nil, s
	}
	s.told = true
	return s.lease.DeepCopy(), s
}
