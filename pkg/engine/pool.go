package engine

import (
	"sync"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/allocate"
)

// Pool is the budgets of one namespace. It is safe for concurrent use. Its
// lock is taken while a revision's is held, and never the other way round.
type Pool struct {
	mu     sync.Mutex
	ledger allocate.Ledger
	// wake makes a Revision decide again, without blocking.
	wake    map[string]func()
	changed func(name string)
}

// NewPool returns a Pool that limits nothing until it is Reset. It calls
// changed, which must not block, whenever an allowance changes.
func NewPool(changed func()) *Pool {
	p := &Pool{wake: map[string]func(){}}
	p.changed = func(name string) {
		if wake := p.wake[name]; wake != nil {
			wake()
		}
		changed()
	}
	return p
}

// Reset is allocate.Ledger.Reset.
func (p *Pool) Reset(limits []allocate.Limit, members []allocate.Member) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ledger.Reset(limits, members, p.changed)
}

// Report is allocate.Ledger.Report.
func (p *Pool) Report(name string) ([]allocate.Use, []allocate.Member) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.ledger.Report(name)
}

// Allowance is allocate.Ledger.Allowance.
func (p *Pool) Allowance(revision string) allocate.Allowance {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.ledger.Allowance(revision)
}

// join moves a Revision to a Pool, or with nil out of any. The caller holds r.mu.
func (e *Engine) join(r *revision, p *Pool) {
	if r.pool == p {
		return
	}
	if old := r.pool; old != nil {
		old.mu.Lock()
		delete(old.wake, r.key.Name)
		old.ledger.Withdraw(r.key.Name, old.changed)
		old.mu.Unlock()
	}
	if r.pool, r.allowance = p, (allocate.Allowance{}); p != nil {
		p.mu.Lock()
		p.wake[r.key.Name] = func() { e.ticks.Add(r) }
		p.mu.Unlock()
	}
}

// decide makes the plan. Every write follows a call to it, and the pods of a
// plan are booked in the Pool before it returns, so no write can overspend.
// The caller holds r.mu.
func (r *revision) decide(now time.Duration) {
	r.unseen.expire(now)
	r.world.Allowance, r.world.Shed = r.allowance, r.unseen.shed
	if r.pool == nil {
		r.plan = r.stepScaler(now)
		return
	}
	r.plan = scaler.Settle(&r.world, func() scaler.Plan { return r.stepScaler(now) }, func(claim allocate.Claim) allocate.Allowance {
		claim.Shed = r.world.Shed
		r.pool.mu.Lock()
		defer r.pool.mu.Unlock()
		r.allowance = r.pool.ledger.Claim(r.key.Name, claim, r.asked(), r.pool.changed)
		return r.allowance
	})
}

// asked is the highest count that the Deployment has or may yet be given: a
// write can land for as long as the version it names is the current one.
func (r *revision) asked() int32 {
	if a := r.attempt; a != nil && a.version == r.target.Version {
		return max(r.target.Replicas, a.record.Replicas)
	}
	return r.target.Replicas
}
