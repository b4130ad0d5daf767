package scaler

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/internal/load"
)

const (
	// deafAfter is how long activators may go unheard before a sleeping
	// Revision is given a pod, in case a request waits at one of them.
	deafAfter = 15 * time.Second
	// quietScrape is the time between scrapes while all load goes through the
	// activators: a scrape then only confirms that it does.
	quietScrape = 5 * time.Second
	// scrapeLife is how long a good round of scrapes stands.
	scrapeLife = quietScrape + 3*time.Second
	// pathLag is how long after the activator returns to the path that
	// requests may still go straight to pods.
	pathLag = 10 * time.Second
	// stallAfter is the time between steps of a waking Revision that shows
	// that this process was not running, and so was not listening.
	stallAfter = 3 * time.Second
)

// Gap says which data is missing. The count never falls while any is.
type Gap uint8

const (
	// NoGap is full sight of the load.
	NoGap Gap = iota
	// Warming is a Scaler that has not yet listened for long enough.
	Warming
	// Unscraped is fewer than half of the ready pods answering.
	Unscraped
	// Unheard is a ready activator whose reports do not arrive.
	Unheard
	// NoMetricsAPI, NoCPURequest and Unmeasured are the faults of a CPU reading.
	// They do not keep a Revision with no request from going to zero.
	NoMetricsAPI
	NoCPURequest
	Unmeasured
)

// sight follows which sources of load can be trusted.
type sight struct {
	// settledAt is when every activator has had time to report since listening
	// last began. Until heldUntil, what was heard is true but too little.
	settledAt, heldUntil time.Duration
	// scrapeGoodUntil is when the last round of scrapes stops standing.
	scrapeGoodUntil time.Duration
	// directUntil is until when requests may reach pods past the activators.
	directUntil time.Duration
	// heardAt and seenAt are the last times with every activator heard, and
	// with no source missing at all.
	heardAt, seenAt time.Duration
	unheard         bool
}

func newSight(now time.Duration) sight {
	return sight{settledAt: now + load.Settling, scrapeGoodUntil: now, directUntil: now, heardAt: now, seenAt: now}
}

func (s *sight) scraped(now time.Duration, round load.Scrape) {
	s.scrapeGoodUntil = now
	if 2*round.Answered >= round.Asked {
		s.scrapeGoodUntil += scrapeLife
	}
}

// look returns which source is missing now.
func (s *sight) look(now time.Duration, unheard, needScrapes bool) Gap {
	// A sleeping Revision takes no steps, so a gap starts when it is first seen.
	if unheard && !s.unheard {
		s.seenAt = now
	}
	if !unheard || !s.unheard {
		s.heardAt = now
	}
	if !unheard && s.unheard {
		s.settledAt = now + load.Settling
	}
	s.unheard = unheard
	switch {
	case unheard:
		return Unheard
	case needScrapes && now >= s.scrapeGoodUntil:
		return Unscraped
	}
	s.seenAt = now
	if now < s.settledAt {
		return Warming
	}
	return NoGap
}

func (s *sight) deaf(now time.Duration) bool { return now-s.heardAt >= deafAfter }
