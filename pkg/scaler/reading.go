package scaler

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand/goal"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

// unroutedWindow caps the window of an unrouted Revision: its load is not coming back.
const unroutedWindow = 15 * time.Second

// readLoad fills in the load, and how far it can be trusted.
func (s *Scaler) readLoad(now time.Duration, w World, p *Plan) {
	// The activators see everything if there is no ready pod, or if they never
	// leave the path. What an unheard one sees shows only at the pods, and if it is
	// unready, Serving may send requests past it until some time after it is back.
	if w.Unheard || w.Unrelayed {
		s.freshness.directUntil = now + pathLag
	}
	podsKnowMore := s.mayBeDirect(now)
	needScrapes := w.Ready > 0 && (s.settings.Lifecycle.BurstCapacity >= 0 || podsKnowMore)
	if !needScrapes {
		s.Scraped(now, observe.Scrape{})
	} else if p.ScrapeEvery = quietScrape; podsKnowMore || now >= s.freshness.scrapeGoodUntil {
		p.ScrapeEvery = time.Second
	}
	s.followWake(now, &w)
	s.freshness.settledAt = max(s.freshness.settledAt, s.meter.DoubtUntil(now))
	p.Gap = s.freshness.gap(now, &w, needScrapes)
	p.DataAge = now - s.freshness.seenAt
	sizing := s.settings.Sizing.Requests()
	startTime := w.StartTime
	if w.Unrouted {
		sizing.Window, startTime = min(sizing.Window, unroutedWindow), min(startTime, unroutedWindow)
		sizing.Goal = goal.Goal{}
	}
	s.meter.Resize(sizing)
	s.meter.Expect(w.Starting, startTime)
	p.Load = s.meter.Demand(now, w.Ready, p.Gap == NoGap)
	if !s.freshness.hidden && !w.Unrelayed {
		s.saturation = saturation{}
	}
	s.saturation.raise(&p.Load)
	if p.Gap == NoGap && now < s.freshness.heldUntil && !w.Unrouted {
		p.Gap = Unsettled
	}
}

// catchUp notices a stall, and keeps its silence from counting as no load.
func (s *Scaler) catchUp(now time.Duration) {
	if s.last.awake && now-s.last.at > stallAfter {
		s.meter.Demand(s.last.at, s.last.ready, false)
		s.freshness.settledAt = now + demand.Settling
		s.last.awake = false
	}
}

// mayBeDirect reports whether requests may be reaching pods past the activators.
func (s *Scaler) mayBeDirect(now time.Duration) bool {
	return s.path.Serve || s.meter.Direct() || now < s.freshness.directUntil
}
