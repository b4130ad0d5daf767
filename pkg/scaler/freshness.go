package scaler

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

const (
	// precautionAfter is how long an activator may be well but unheard before
	// a sleeping Revision is given a pod, in case a request waits there.
	precautionAfter = 15 * time.Second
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
	// NoGap is every source heard.
	NoGap Gap = iota
	// Unsettled is a Scaler that has not listened for long enough, since it began or an activator fell silent.
	Unsettled
	// Unscraped is fewer than half of the ready pods answering.
	Unscraped
	// Unheard is an activator that may hold requests, and whose reports do not arrive.
	Unheard
	// Unmeasured is a fault in a polled measure. It does not keep a Revision
	// with no request from going to zero in the end.
	Unmeasured
)

// freshness follows which sources of load can be trusted.
type freshness struct {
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
	// unheard is as it was at the time asOf.
	unheard bool
	asOf    time.Duration
	// hidden is set while an unheard activator is well, so that requests may wait there
	// for want of a pod. It has been since hiddenAt.
	hidden   bool
	hiddenAt time.Duration
}

func newFreshness(now time.Duration) freshness {
	return freshness{settledAt: now + demand.Settling, scrapeGoodUntil: now, directUntil: now, heardAt: now, seenAt: now}
}

// holdUntil keeps the count from falling before a time.
func (f *freshness) holdUntil(t time.Duration) { f.heldUntil = max(f.heldUntil, t) }

func (f *freshness) scraped(now time.Duration, round observe.Scrape) {
	f.scrapeGoodUntil = now
	if 2*round.Answered >= round.Asked {
		f.scrapeGoodUntil += scrapeLife
	}
}

// gap returns which source is missing now.
func (f *freshness) gap(now time.Duration, w *World, needScrapes bool) Gap {
	unheard := w.Unheard
	if !f.hidden {
		f.hiddenAt = now
	}
	f.hidden = unheard && !w.Unwell
	// A sleeping Revision takes no steps, so a gap starts when it is first seen.
	if unheard && !f.unheard {
		f.seenAt = now
	}
	if !unheard || !f.unheard {
		f.heardAt = now
	}
	if f.unheard {
		// Both are times for listening, so they stand still while that cannot be done.
		f.settledAt = now + max(f.settledAt-f.asOf, demand.Settling)
		f.heldUntil = now + max(f.heldUntil-f.asOf, 0)
	}
	f.unheard, f.asOf = unheard, now
	switch {
	case unheard:
		return Unheard
	case needScrapes && now >= f.scrapeGoodUntil:
		return Unscraped
	}
	f.seenAt = now
	if now < f.settledAt {
		return Unsettled
	}
	return NoGap
}

func (f *freshness) longUnheard(now time.Duration) bool { return now-f.heardAt >= precautionAfter }

// precaution reports whether a Revision at zero should have a pod.
func (f *freshness) precaution(now time.Duration) bool {
	return f.hidden && now-f.hiddenAt >= precautionAfter
}
