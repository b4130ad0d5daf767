package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/prewarm"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
)

// update applies a change to a Revision and decides again.
func (e *Engine) update(r *revision, change func(now time.Duration)) {
	r.service.mu.Lock()
	defer r.service.mu.Unlock()
	now := e.now()
	change(now)
	e.step(now, r)
}

// step decides for a Revision and its Service. The caller holds the Service's lock.
func (e *Engine) step(now time.Duration, r *revision) {
	if s := r.service; !r.gone {
		if s.snapshot.Budget = nil; r.pool != nil {
			s.snapshot.Budget = r.pool
		}
		s.activate(r)
		e.stepService(now, s)
	}
}

// stepService decides, and queues what the plans call for.
func (e *Engine) stepService(now time.Duration, s *service) {
	for _, r := range s.active {
		e.prepare(now, r)
	}
	s.state.Step(now, &s.snapshot)
	for _, r := range s.active {
		e.act(now, r)
		if !s.ticking && !r.idle() {
			s.ticking = true
			e.ticks.AddAfter(s, tickEvery-now%tickGrid)
		}
	}
	if at := s.state.WakeAt(); !s.ticking && at != prewarm.Never {
		e.ticks.AddAfter(s, at-now) // The queue keeps only the earliest time of each Service.
	}
	s.prune()
}

// prepare adds to a Revision's World what only the Engine knows.
func (e *Engine) prepare(now time.Duration, r *revision) {
	if !r.leading {
		// A standby follows the activators alone, and leaves the pods in peace.
		r.Scraped(now, observe.Scrape{})
	}
	r.unseen.expire(now)
	w, coming := &r.World, r.target.Replicas
	if w.Shortage == rollout.NoQuota && w.Placed > 0 {
		coming = w.Placed
	}
	w.Starting, w.StartTime = max(coming-w.Ready, 0), cmp.Or(r.startTime, r.stored.StartTime)
	w.Unheard, w.Unwell, w.Writing, w.Unseen = e.unheard.Load(), e.unwell.Load(), r.inDoubt(), r.unseen.pods
}

// act queues what a Revision's plan calls for.
func (e *Engine) act(now time.Duration, r *revision) {
	r.track(now)
	if !r.leading || r.Plan.Replicas == r.target.Replicas && !r.outdated {
		r.retry = retry{} // There is nothing left to write.
	}
	r.untold = r.show(now) || r.untold
	if !r.leading {
		return
	}
	// A status write would compete with the growth that it tells of, so it follows, unless that fails.
	if r.untold && (r.Plan.Replicas <= r.target.Replicas || r.retry.cause != "") {
		r.untold = false
		e.cluster.Changed(r.key)
	}
	e.queueWrite(now, r)
}

// tick is a waking Service's once-a-second turn, and a sleeping one's when its forecast changes.
func (e *Engine) tick(ctx context.Context, s *service) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := e.now()
	s.ticking = false
	for _, r := range s.active {
		if r.leading {
			r.checkRecord(now)
		}
	}
	if e.stepService(now, s); !e.cluster.Leads(s.key.Namespace) {
		return
	}
	for _, r := range s.active {
		if r.leading {
			e.read(ctx, now, r)
		}
	}
}

// read starts the scrapes, polls and probes that are due.
func (e *Engine) read(ctx context.Context, now time.Duration, r *revision) {
	// Ticks drift a little, so a scrape is due half a tick early.
	if every := r.Plan.ScrapeEvery; every > 0 && !r.scraping && now-r.scrapedAt >= every-tickEvery/2 {
		r.scraping, r.scrapedAt = true, now
		go e.scrape(ctx, r)
	}
	e.poll(ctx, now, r)
	if r.Plan.Probe && !r.probing {
		r.probing = true
		go e.probe(ctx, r, r.Settings().Lifecycle.BurstCapacity < 0)
	}
}

func (e *Engine) scrape(ctx context.Context, r *revision) {
	round := e.cluster.Scrape(ctx, r.key)
	e.update(r, func(now time.Duration) {
		r.scraping, r.trail.heardAt = false, now
		r.Scraped(now, round)
	})
}

func (e *Engine) probe(ctx context.Context, r *revision, always bool) {
	began := e.now()
	proxyFor, ok := e.cluster.Probe(ctx, r.key, always)
	e.update(r, func(now time.Duration) {
		r.probing = false
		// An answer proves nothing if the Revision was active again meanwhile.
		if ok && r.activeAt <= began {
			r.Probed(now, proxyFor)
		}
	})
}
