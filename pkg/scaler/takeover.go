package scaler

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/lifecycle"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

// Found is a Revision's standing as Serving's objects tell it.
type Found struct {
	Phase lifecycle.Phase
	// For is how long it has been in Phase.
	For         time.Duration
	Initialized bool
	Serve       bool
}

// Resume takes up a Revision in the middle of its life.
func (s *Scaler) Resume(now time.Duration, f Found) {
	s.life = lifecycle.State{Phase: f.Phase, Since: now - max(f.For, 0), Initialized: f.Initialized}
	s.path = lifecycle.NewPath(now, f.Serve)
}

// Recover returns the Scaler of a Revision that this process has not followed,
// from what was stored along with its count of replicas. It has not seen the
// load that the pods were bought for, so it keeps them for a window, and until
// an activator that was hanging already would have shown.
func Recover(now time.Duration, settings Settings, f Found, stored Memory, replicas int32) *Scaler {
	s := New(now, settings, replicas)
	s.Resume(now, f)
	s.Restore(now, stored, replicas)
	if replicas > 0 && f.Initialized {
		s.freshness.holdUntil(now + max(settings.Sizing.Window, demand.HangLife))
	}
	return s
}

// TakeOver turns a standby's Scaler into the leader's. A standby has heard the
// activators but has scraped no pod, so what the last leader stored beats what
// the standby made of the load.
func (s *Scaler) TakeOver(now time.Duration, f Found, stored Memory, replicas int32) {
	seen := s.history.Highs
	s.Resume(now, f)
	s.Restore(now, stored, replicas)
	// A record lags, by all of an outage of the API server, so peaks seen here count too.
	s.history.Highs = rules.Highest(s.history.Highs, seen)

	// Requests may have gone past the activators until the last leader saw them stop.
	lastRequest := now
	if stored.IdleSince != nil {
		lastRequest = max(*stored.IdleSince, s.meter.LastRequest())
	}
	s.meter.ResetIdle(lastRequest)

	// The count holds until the pods have answered, and if requests go straight
	// to them, or they have extra measures, until there is a window of their load.
	s.freshness.scrapeGoodUntil = now
	if f.Initialized {
		// Serving sends requests past unready activators unasked, and a standby would not know.
		s.freshness.directUntil = now + pathLag
	}
	if f.Serve || len(s.settings.Sizing.Extra) > 0 {
		s.freshness.holdUntil(now + s.settings.Sizing.Window)
	}
}
