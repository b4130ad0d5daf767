package history

import (
	"slices"
	"time"
)

const (
	// recoveryLimit is how long after the calm a loaded Service may lack pods. After an outage of the API server,
	// Kubernetes' own watches take up to a minute of it.
	recoveryLimit = 90 * time.Second
	// bypassLasts is how long after a fault Headroom may take to move an activator back to the relay.
	bypassLasts = 3 * time.Minute
	// restartInterval is the rest that the stock autoscaler must get in a fight over the selector.
	restartInterval = time.Hour
)

// Settled reports whether every Service has its pods and is at rest, and nothing has been written for long enough.
func (h *History) Settled() bool {
	return h.End-h.LastWrite() >= h.Quiet && !slices.ContainsFunc(h.Services, func(s Service) bool {
		_, supplied := s.supplied()
		return !supplied || !s.atRest()
	})
}

// need is the pods that the last callers fill.
func (s *Service) need() int {
	if len(s.Levels) == 0 {
		return 0
	}
	pods := s.filledBy(s.Levels[len(s.Levels)-1].Callers)
	if s.Max > 0 {
		return min(pods, s.Max)
	}
	return pods
}

// supplied returns when the Service got the ready pods that it needs, to keep them until the end.
func (s *Service) supplied() (at time.Duration, ok bool) {
	if s.need() == 0 {
		return 0, true
	}
	for _, ready := range slices.Backward(s.Ready) {
		if ready.Replicas < s.need() {
			break
		}
		at, ok = ready.To, true
	}
	return at, ok
}

func (s *Service) atRest() bool { return s.KPA || s.pods() == s.Rest }

// pods is what all the Revisions ask for in the end.
func (s *Service) pods() (total int) {
	for _, r := range s.Revisions {
		total += last(r.Counts)
	}
	return total
}

func last(counts []Count) int {
	if len(counts) == 0 {
		return 0
	}
	return counts[len(counts)-1].Replicas
}

// recovery covers the KPA's Services too, because their reports pass through the relay.
func (c *checker) recovery(s *Service) {
	if at, ok := s.supplied(); !ok {
		c.report(Recovery, c.End, s.Name, "it has %d ready pods, and its callers need %d", last(s.Ready), s.need())
	} else if at > c.Calm+recoveryLimit {
		c.report(Recovery, at, s.Name, "it had its %d pods %s after the calm, want %s or less", s.need(), (at - c.Calm).Round(time.Second), recoveryLimit)
	}
}

// rest wants the right count at the end, because a dead controller is quiet too.
func (c *checker) rest(s *Service) {
	switch {
	case s.atRest():
	case s.Rest == 0:
		c.report(Idle, c.End, s.Name, "it is left with %d pods and no caller", s.pods())
	default:
		c.report(Quiet, c.End, s.Name, "it rests at %d pods, want %d", s.pods(), s.Rest)
	}
}

// restarts allows one for each loss of the relays, and one an hour for a reverted selector.
func (c *checker) restarts() {
	previous := -restartInterval
	for _, at := range c.Restarts {
		needed := slices.ContainsFunc(c.Faults, func(f Fault) bool {
			excuses := f.Harm == NoRelay || f.Harm == Revert && at-previous >= restartInterval
			return excuses && f.To > previous && f.From <= at && at <= f.To+bypassLasts
		})
		if !needed {
			c.report(Restarts, at, "the stock autoscaler", "restarted without need")
		}
		previous = at
	}
}

func (c *checker) quiet() {
	since := c.End - c.Quiet
	if since < c.Calm {
		c.report(Evidence, c.End, "the run", "it ended %s after the calm, want %s or more", c.End-c.Calm, c.Quiet)
	}
	for _, w := range c.Writes {
		if w.At > since {
			c.report(Quiet, w.At, w.Object, "written %s after the calm", (w.At - c.Calm).Round(time.Second))
		}
	}
}
