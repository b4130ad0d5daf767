package engine

import (
	"sync"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/allocate"
)

// Pool is the budgets of one namespace. It is safe for concurrent use. Its
// lock is taken while a service's is held, and never the other way round.
type Pool struct {
	mu     sync.Mutex
	ledger allocate.Ledger
	// wake makes a Revision decide again, without blocking.
	wake map[string]func()
}

// NewPool returns a Pool that limits nothing until it is Reset. It calls
// changed, which must not block, whenever an allowance changes.
func NewPool(changed func()) *Pool {
	p := &Pool{wake: map[string]func(){}}
	p.ledger.Changed = func(name string) {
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
	p.ledger.Reset(limits, members)
}

// Report is allocate.Ledger.Report.
func (p *Pool) Report(name string) ([]allocate.Use, []allocate.Bid) {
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

// Answer is allocate.Ledger.Answer. Every write follows a step, and so a call to this, so no write can overspend.
func (p *Pool) Answer(bids []allocate.Bid) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ledger.Answer(bids)
}

// join moves a Revision to a Pool, or with nil out of any. The caller holds the Service's lock.
func (e *Engine) join(r *revision, p *Pool) {
	if r.pool == p {
		return
	}
	if old := r.pool; old != nil {
		old.mu.Lock()
		delete(old.wake, r.key.Name)
		old.ledger.Withdraw(r.key.Name)
		old.mu.Unlock()
	}
	if r.pool = p; p != nil {
		p.mu.Lock()
		p.wake[r.key.Name] = func() { e.woken.Add(r) }
		p.mu.Unlock()
	}
}

// inDoubt is the count of a write that may yet land, or 0. It can for as long as the version that it names is the current one.
func (r *revision) inDoubt() int32 {
	if a := r.attempt; a != nil && a.version == r.target.Version {
		return a.record.Replicas
	}
	return 0
}
