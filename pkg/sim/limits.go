package sim

import (
	"cmp"
	"time"
)

// Limits say when a request fails for taking too long. 0 is never.
type Limits struct {
	// Timeout is how long Serving lets a request wait for a slot.
	Timeout time.Duration
	// Patience is how long a caller waits for a slot.
	Patience time.Duration
	// ClientTimeout is how long a caller waits for the whole answer. The app
	// drops the work when its caller goes.
	ClientTimeout time.Duration
	// Retries is how many times a caller that gives up sends again, at once.
	Retries int32
}

// longestWait is how long a request may wait, and how it then ends.
func (l Limits) longestWait() (time.Duration, outcome) {
	caller := min(cmp.Or(l.Patience, never), cmp.Or(l.ClientTimeout, never))
	if serving := cmp.Or(l.Timeout, never); serving <= caller {
		return serving, timedOut
	}
	return caller, gaveUp
}

// watch starts the clock on a request that has to wait.
func (r *router) watch(req *request) {
	if wait, _ := r.limits.longestWait(); wait != never && req.duration != never && !req.running {
		r.expiring = append(r.expiring, req)
	}
}

// nextExpiry is when the oldest request that still waits will fail.
func (r *router) nextExpiry() time.Duration {
	for len(r.expiring) > 0 && (r.expiring[0].running || r.expiring[0].left) {
		r.expiring = r.expiring[1:]
	}
	if len(r.expiring) == 0 {
		return never
	}
	wait, _ := r.limits.longestWait()
	return r.expiring[0].arrival + wait
}

// expired returns the request of nextExpiry.
func (r *router) expired() (*request, outcome) {
	_, how := r.limits.longestWait()
	return r.expiring[0], how
}
