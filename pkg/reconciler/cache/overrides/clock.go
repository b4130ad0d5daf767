package overrides

import (
	"context"
	"time"
)

// recheckEvery bounds how late a window is if the wall clock steps: timers
// follow the monotonic one.
const recheckEvery = time.Minute

// schedule has a View, which may be nil, replaced when time alone changes it.
func (tr *Tracker) schedule(namespace string, v *View) {
	if v == nil || v.Until.IsZero() {
		return
	}
	if now := tr.now(); now.Before(v.made) {
		tr.views.Queue(namespace) // The clock has gone back.
	} else {
		tr.views.QueueAfter(namespace, v.Until.Sub(now))
	}
	select {
	case tr.scheduled <- struct{}{}:
	default:
	}
}

// followClock sets the timers again by the wall clock, until ctx ends. It makes
// no View itself, and it sleeps for as long as no window is to open or close.
func (tr *Tracker) followClock(ctx context.Context) {
	for await(ctx, tr.scheduled) && await(ctx, time.After(recheckEvery)) {
		for namespace, v := range tr.views.All() {
			tr.schedule(namespace, v)
		}
	}
}

// await reports whether a value came before ctx ended.
func await[T any](ctx context.Context, c <-chan T) bool {
	select {
	case <-c:
		return true
	case <-ctx.Done():
		return false
	}
}
