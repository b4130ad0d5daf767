// Package leader runs one election for all the controllers of a process, and
// divides the work by namespace: everything in one namespace has one leader.
package leader

import (
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/reconciler"
)

// ErrNotLeading is work that was not begun, as this process does not lead its namespace.
var ErrNotLeading = errors.New("this controller does not lead the namespace")

// Election tells its members which namespaces they lead.
//
// A process that was paused wakes still believing that it leads. So a bucket
// counts as led only for the renew deadline after a renewal was sent, on this
// process's own monotonic clock, which is before any other can take the lease.
type Election struct {
	deadline time.Duration
	members  []member

	// changing orders promotions and demotions.
	changing sync.Mutex
	mu       sync.RWMutex
	// terms and renewed are by the name of the lease, which is also its bucket's.
	terms   map[string]*term
	renewed map[string]time.Time
}

var _ reconciler.LeaderAware = (*Election)(nil)

// term is a bucket from its promotion to its demotion.
type term struct {
	bucket reconciler.Bucket
	// work is the calls of WhileLeading that are under way.
	work sync.WaitGroup
}

type member struct {
	reconciler.LeaderAware
	enqueue func(reconciler.Bucket, types.NamespacedName)
}

// New returns an Election that leads nothing yet.
func New(renewDeadline time.Duration) *Election {
	return &Election{deadline: renewDeadline, terms: map[string]*term{}, renewed: map[string]time.Time{}}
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
	return e.termOf(namespace) != nil
}

// WhileLeading calls do if this process leads a namespace, and does not give the
// lease up before do returns. So the next leader finds every such write in place.
func (e *Election) WhileLeading(namespace string, do func() error) error {
	e.mu.RLock()
	t := e.termOf(namespace)
	if t == nil {
		e.mu.RUnlock()
		return ErrNotLeading
	}
	t.work.Add(1)
	e.mu.RUnlock()
	defer t.work.Done()
	return do()
}

// termOf needs e.mu, as fresh does.
func (e *Election) termOf(namespace string) *term {
	for name, t := range e.terms {
		if e.fresh(name) && t.bucket.Has(types.NamespacedName{Namespace: namespace}) {
			return t
		}
	}
	return nil
}

func (e *Election) fresh(lease string) bool { return time.Since(e.renewed[lease]) < e.deadline }

// lastRenewal returns when a lease's last accepted renewal was sent, and whether that still stands.
func (e *Election) lastRenewal(lease string) (sent time.Time, fresh bool) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	return e.renewed[lease], e.fresh(lease)
}

// Promote implements reconciler.LeaderAware.
func (e *Election) Promote(b reconciler.Bucket, _ func(reconciler.Bucket, types.NamespacedName)) error {
	e.changing.Lock()
	defer e.changing.Unlock()
	e.mu.Lock()
	e.terms[b.Name()] = &term{bucket: b}
	e.mu.Unlock()
	return e.promoteMembers(b)
}

// Demote implements reconciler.LeaderAware.
func (e *Election) Demote(b reconciler.Bucket) {
	e.changing.Lock()
	defer e.changing.Unlock()
	e.mu.Lock()
	delete(e.terms, b.Name())
	e.mu.Unlock()
	e.demoteMembers(b)
}

// renew records a renewal that was sent at a time and accepted. If the lease
// had gone stale without being lost, members skipped work meanwhile, so they
// are promoted again.
func (e *Election) renew(lease string, sent time.Time) error {
	e.changing.Lock()
	defer e.changing.Unlock()
	e.mu.Lock()
	t, stale := e.terms[lease], !e.fresh(lease)
	e.renewed[lease] = sent
	e.mu.Unlock()
	if t != nil && stale {
		return e.promoteMembers(t.bucket)
	}
	return nil
}

// resign stops all work under a lease, so that it can be given up. Only another renewal resumes it.
func (e *Election) resign(lease string) {
	e.changing.Lock()
	e.mu.Lock()
	t := e.terms[lease]
	delete(e.renewed, lease)
	e.mu.Unlock()
	if t != nil {
		e.demoteMembers(t.bucket)
		// This may take seconds, in which other leases must be renewed.
		defer t.work.Wait()
	}
	e.changing.Unlock()
}

func (e *Election) promoteMembers(b reconciler.Bucket) error {
	var errs []error
	for _, m := range e.members {
		errs = append(errs, m.Promote(fenced{b, e}, m.enqueue))
	}
	return errors.Join(errs...)
}

func (e *Election) demoteMembers(b reconciler.Bucket) {
	for _, m := range e.members {
		m.Demote(fenced{b, e})
	}
}

// fenced is a bucket that holds whole namespaces, and none once its lease is stale.
type fenced struct {
	reconciler.Bucket
	election *Election
}

func (f fenced) Has(key types.NamespacedName) bool {
	_, fresh := f.election.lastRenewal(f.Name())
	return fresh && f.Bucket.Has(types.NamespacedName{Namespace: key.Namespace})
}
