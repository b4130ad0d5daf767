package scaler

import "time"

// launch follows a new Revision until traffic has had time to reach it.
//
// Serving fails a Revision for as long as a quota refuses any of its pods, and
// moves no traffic to it. So that a spare pod cannot block a rollout, the room
// that a quota leaves is remembered until the rollout is over.
type launch struct {
	until time.Duration
	room  int32
	// ran is set once a pod has been ready.
	ran bool
}

// step takes in whether the Revision had yet to be ready, and its pods.
func (l *launch) step(now time.Duration, starting bool, lag time.Duration, w *World) {
	l.ran = l.ran || w.Ready > 0
	if starting {
		l.until = now + lag
	}
	switch {
	case now >= l.until:
		l.room = 0
	case w.Admitted > 0:
		l.room = w.Admitted
	}
}
