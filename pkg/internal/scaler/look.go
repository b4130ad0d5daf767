package scaler

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/internal/load"
)

// unroutedWindow caps the window of an unrouted Revision: its load is not coming back.
const unroutedWindow = 15 * time.Second

// look fills in the load, and how far it can be trusted.
func (s *Scaler) look(now time.Duration, w World, p *Plan) {
	// With no ready pod, or an activator that never leaves the path, the
	// activators see everything.
	needScrapes := w.Ready > 0 && (s.settings.Lifecycle.BurstCapacity >= 0 || s.mayBeDirect(now))
	if !needScrapes {
		s.Scraped(now, load.Scrape{})
	} else if p.ScrapeEvery = quietScrape; s.mayBeDirect(now) || now >= s.sight.scrapeGoodUntil {
		p.ScrapeEvery = time.Second
	}
	p.Gap = s.sight.look(now, w.Unheard, needScrapes)
	p.DataAge = now - s.sight.seenAt
	sizing := s.settings.Sizing.Requests()
	if w.Unrouted {
		sizing.Window = min(sizing.Window, unroutedWindow)
	}
	s.meter.Resize(sizing)
	p.Load = s.meter.Demand(now, w.Ready, p.Gap == NoGap)
	if p.Gap == NoGap && now < s.sight.heldUntil && !w.Unrouted {
		p.Gap = Warming
	}
}

// catchUp notices a stall, and keeps its silence from counting as no load.
func (s *Scaler) catchUp(now time.Duration) {
	if s.last.awake && now-s.last.at > stallAfter {
		s.meter.Demand(s.last.at, s.last.ready, false)
		s.sight.settledAt = now + load.Settling
		s.last.awake = false
	}
}

// mayBeDirect reports whether requests may be reaching pods past the activators.
func (s *Scaler) mayBeDirect(now time.Duration) bool {
	return s.path.Serve || s.meter.Direct() || now < s.sight.directUntil
}
