package scaler

import (
	"math"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

// unrelayed is the state of a shadow that has no relay to listen to. The pods then show all that reaches
// them, and nothing shows the activators' queue. Full pods are a sign of one, as while an activator is
// unheard. At zero, the sign is the count that the other autoscaler wakes the Revision with.
type unrelayed struct {
	on bool
	// queued is the requests that are taken to have come during a wake, and not to have reached a pod yet.
	queued float64
}

// podsOnly reports whether the load that activators pass on is known only from the pods.
func (s *Scaler) podsOnly() bool { return s.freshness.unheard || s.unrelayed.on }

// followWake must come after the pods' readings, which it replaces while there are none.
func (s *Scaler) followWake(now time.Duration, w *World) {
	u := &s.unrelayed
	switch u.on = w.Unrelayed; {
	case u.on && w.WokenTo > 0:
		queued := max(u.queued, s.queueBehind(w.WokenTo))
		s.meter.Awaited(now, queued, queued-u.queued)
		u.queued = queued
	case w.Ready == 0:
		u.queued = 0
	}
}

// queueBehind is the fewest requests for which the KPA would ask for some pods.
func (s *Scaler) queueBehind(pods int32) float64 {
	sizing, policy := &s.settings.Sizing, &s.settings.Policy
	if sizing.Metric != observe.Concurrency || pods <= max(policy.Min, policy.Activation) {
		return 1
	}
	return math.Floor(float64(pods-1)*sizing.Target) + 1
}

// drain takes the queued requests to be the first that reach the pods, so that none arrives twice. The rest wait while the pods are full.
func (u *unrelayed) drain(round observe.Scrape, slots, ready int32) observe.Scrape {
	if round.Answered == 0 {
		return round
	}
	share := float64(round.Answered) / float64(round.Asked)
	reached := min(u.queued, round.Requests/share)
	if u.queued -= reached; slots == 0 || round.Concurrency/share < fullShare*float64(slots)*float64(ready) {
		u.queued = 0
	}
	round.Requests, round.Concurrency = max(0, round.Requests-reached*share), round.Concurrency+u.queued*share
	return round
}
