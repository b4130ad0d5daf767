package engine

import (
	"errors"
	"time"
)

const (
	// shortestPause keeps a failing write to about one try a tick.
	shortestPause = tickEvery / 2
	// A refusal seldom passes by itself, so the pause after one is a share of
	// how long they have lasted, up to longestPause.
	pausesPerRun = 4
	longestPause = 15 * time.Second
)

// Refusal is the error of a write that the API server has turned down, as for
// a lack of rights or at the word of a webhook.
type Refusal struct{ Cause string }

func (r *Refusal) Error() string { return r.Cause }

// Unwritten says that a Deployment cannot be written. The zero value is that it can.
type Unwritten struct {
	// Cause is in the API server's own words if it Refused.
	Cause   string
	Refused bool
	// Replicas is the count that the Deployment is left with.
	Replicas int32
}

// retry is a run of failed writes. The zero value is none.
type retry struct {
	cause   string
	refused bool
	// since and latest are the times of the first failure and the last;
	// refusedSince, of the first of the refusals that end the run.
	since, latest, refusedSince time.Duration
	// grew is set if the last write was of a higher count.
	grew bool
}

func (f *retry) failed(now time.Duration, err error, grew bool) {
	if f.cause == "" {
		f.since = now
	}
	if !f.refused {
		f.refusedSince = now
	}
	f.latest, f.grew = now, grew
	// Only a refusal's words stay the same from try to try.
	var refusal *Refusal
	switch f.refused = errors.As(err, &refusal); {
	case f.refused:
		f.cause = refusal.Cause
	case errors.Is(err, ErrConflict):
		f.cause = "something else changes it all the time"
	default:
		f.cause = "the API server does not answer in time, or a webhook holds it up"
	}
}

// waits reports whether a write must wait. Growth does not wait for the
// refusals of other writes, which may be all that a policy forbids.
func (f *retry) waits(now time.Duration, grows bool) bool {
	pause := shortestPause
	if f.refused && (f.grew || !grows) {
		pause = min(max((f.latest-f.refusedSince)/pausesPerRun, shortestPause), longestPause)
	}
	return f.cause != "" && now < f.latest+pause
}

// unwritten tells of a run that has lasted.
func (f *retry) unwritten(replicas int32) Unwritten {
	if f.cause == "" || f.latest-f.since < showAfter {
		return Unwritten{}
	}
	return Unwritten{Cause: f.cause, Refused: f.refused, Replicas: replicas}
}
