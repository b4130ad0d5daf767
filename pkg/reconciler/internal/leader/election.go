// Package leader runs one election for all the controllers of a process, and
// divides the work by namespace: everything in one namespace has one leader.
package leader

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/leaderelection"
	"knative.dev/pkg/reconciler"
)

// defaults make a standby take over within 12 s of a crash, and 2 s of a clean
// stop. Knative's own lease lasts a minute, in which nothing would wake.
var defaults = map[string]string{"lease-duration": "10s", "renew-deadline": "7s", "retry-period": "700ms"}

// Config reads a leader-election ConfigMap's data over our defaults.
func Config(data map[string]string) (*leaderelection.Config, error) {
	merged := maps.Clone(defaults)
	maps.Copy(merged, data)
	config, err := leaderelection.NewConfigFromMap(merged)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", leaderelection.ConfigMapName(), err)
	}
	return config, nil
}

// Election tells its members which namespaces they lead.
//
// A process that was paused wakes still believing that it leads. So a bucket
// counts as led only for the renew deadline after a renewal was sent, on this
// process's own monotonic clock, which is before any other can take the lease.
type Election struct {
	deadline time.Duration
	members  []member
	// identity is the name under which the elector holds leases.
	identity atomic.Pointer[string]

	// changing orders promotions and demotions.
	changing sync.Mutex
	mu       sync.RWMutex
	buckets  map[string]reconciler.Bucket
	renewed  map[string]time.Time
}

type member struct {
	reconciler.LeaderAware
	enqueue func(reconciler.Bucket, types.NamespacedName)
}

// New returns an Election that leads nothing yet.
func New(renewDeadline time.Duration) *Election {
	return &Election{deadline: renewDeadline, buckets: map[string]reconciler.Bucket{}, renewed: map[string]time.Time{}}
}

type electionKey struct{}

// With attaches an Election to a context.
func With(ctx context.Context, e *Election) context.Context {
	return context.WithValue(ctx, electionKey{}, e)
}

// From returns the Election that With attached.
func From(ctx context.Context) *Election {
	e, _ := ctx.Value(electionKey{}).(*Election)
	return e
}

// Join makes a controller follow this Election instead of holding its own. It
// must be called before the Campaign begins.
func (e *Election) Join(impl *controller.Impl) {
	if aware, ok := impl.Reconciler.(reconciler.LeaderAware); ok {
		e.members = append(e.members, member{aware, impl.MaybeEnqueueBucketKey})
		impl.Reconciler = struct{ controller.Reconciler }{impl.Reconciler}
	}
}

// Leads reports whether this process may write in a namespace right now.
func (e *Election) Leads(namespace string) bool {
	e.mu.RLock()
	defer e.mu.RUnlock()
	for name, b := range e.buckets {
		if e.fresh(name) && b.Has(types.NamespacedName{Namespace: namespace}) {
			return true
		}
	}
	return false
}

func (e *Election) fresh(lease string) bool { return time.Since(e.renewed[lease]) < e.deadline }

// Promote implements reconciler.LeaderAware.
func (e *Election) Promote(b reconciler.Bucket, _ func(reconciler.Bucket, types.NamespacedName)) error {
	e.changing.Lock()
	defer e.changing.Unlock()
	e.mu.Lock()
	e.buckets[b.Name()] = b
	e.mu.Unlock()
	return e.promoteMembers(b)
}

func (e *Election) promoteMembers(b reconciler.Bucket) error {
	var errs []error
	for _, m := range e.members {
		errs = append(errs, m.Promote(fenced{b, e}, m.enqueue))
	}
	return errors.Join(errs...)
}

// Demote implements reconciler.LeaderAware.
func (e *Election) Demote(b reconciler.Bucket) {
	e.changing.Lock()
	defer e.changing.Unlock()
	e.mu.Lock()
	delete(e.buckets, b.Name())
	e.mu.Unlock()
	for _, m := range e.members {
		m.Demote(fenced{b, e})
	}
}

// renew records a renewal that was sent at a time and accepted. If the lease
// had gone stale without being lost, members skipped work meanwhile, so they
// are promoted again.
func (e *Election) renew(lease string, sent time.Time) error {
	e.changing.Lock()
	defer e.changing.Unlock()
	e.mu.Lock()
	b, held := e.buckets[lease]
	stale := !e.fresh(lease)
	e.renewed[lease] = sent
	e.mu.Unlock()
	if held && stale {
		return e.promoteMembers(b)
	}
	return nil
}

// fenced is a bucket that holds whole namespaces, and none once its lease is stale.
type fenced struct {
	reconciler.Bucket
	election *Election
}

func (f fenced) Has(key types.NamespacedName) bool {
	f.election.mu.RLock()
	defer f.election.mu.RUnlock()
	return f.election.fresh(f.Name()) && f.Bucket.Has(types.NamespacedName{Namespace: key.Namespace})
}
