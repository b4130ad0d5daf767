package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

// update applies a change to a Revision and decides again.
func (e *Engine) update(r *revision, change func(now time.Duration)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := e.now()
	change(now)
	e.step(now, r)
}

// step decides, and queues what the plan calls for. The caller holds r.mu.
func (e *Engine) step(now time.Duration, r *revision) {
	if r.gone {
		return
	}
	if !r.leading {
		// A standby follows the activators alone, and leaves the pods in peace.
		r.scaler.Scraped(now, observe.Scrape{})
	}
	r.world.Unheard = e.unheard.Load()
	r.world.StartTime = cmp.Or(r.startTime, r.stored.StartTime)
	r.world.Starting = max(cmp.Or(r.world.Admitted, r.target.Replicas)-r.world.Ready, 0)
	r.decide(now)
	r.track(now)
	if !r.leading || r.plan.Replicas == r.target.Replicas && !r.outdated {
		r.retry = retry{} // There is nothing left to write.
	}

	r.untold = r.show(now) || r.untold
	if r.leading {
		// A status write would compete with the growth that it tells of, so it follows, unless that fails.
		if r.untold && (r.plan.Replicas <= r.target.Replicas || r.retry.cause != "") {
			r.untold = false
			e.cluster.Changed(r.key)
		}
		e.queueWrite(now, r)
	}
	if !r.ticking && (!r.plan.Asleep || r.unsettled()) {
		r.ticking = true
		e.ticks.AddAfter(r, tickEvery-now%tickGrid)
	}
}

// tick is a waking Revision's once-a-second turn.
func (e *Engine) tick(ctx context.Context, r *revision) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := e.now()
	r.ticking = false
	if r.leading {
		r.checkRecord(now)
	}
	e.step(now, r)
	if r.gone || !r.leading || !e.cluster.Leads(r.key.Namespace) {
		return
	}

	// Ticks drift a little, so a scrape is due half a tick early.
	if every := r.plan.ScrapeEvery; every > 0 && !r.scraping && now-r.scrapedAt >= every-tickEvery/2 {
		r.scraping, r.scrapedAt = true, now
		go e.scrape(ctx, r)
	}
	e.poll(ctx, now, r)
	if r.plan.Probe && !r.probing {
		r.probing = true
		go e.probe(ctx, r, r.scaler.Settings().Lifecycle.BurstCapacity < 0)
	}
}

func (e *Engine) scrape(ctx context.Context, r *revision) {
	round := e.cluster.Scrape(ctx, r.key)
	e.update(r, func(now time.Duration) {
		r.scraping, r.trail.heardAt = false, now
		r.scaler.Scraped(now, round)
	})
}

func (e *Engine) probe(ctx context.Context, r *revision, always bool) {
	began := e.now()
	proxyFor, ok := e.cluster.Probe(ctx, r.key, always)
	e.update(r, func(now time.Duration) {
		r.probing = false
		// An answer proves nothing if the Revision was active again meanwhile.
		if ok && r.activeAt <= began {
			r.scaler.Probed(now, proxyFor)
		}
	})
}
