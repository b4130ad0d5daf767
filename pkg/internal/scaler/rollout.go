package scaler

import "time"

// routeLag is how long traffic may take to reach a Revision once it is ready.
const routeLag = 30 * time.Second

// rollout follows a new Revision until traffic has had time to reach it.
//
// Serving fails a Revision for as long as a quota refuses any of its pods, and
// moves no traffic to it. So that a spare pod cannot block a rollout, the room
// that a quota leaves is remembered until the rollout is over.
type rollout struct {
	until time.Duration
	room  int32
}

// step takes in whether the Revision had yet to be ready, and World.Admitted.
func (r *rollout) step(now time.Duration, starting bool, lag time.Duration, admitted int32) {
	if starting {
		r.until = now + lag
	}
	switch {
	case now >= r.until:
		r.room = 0
	case admitted > 0:
		r.room = admitted
	}
}
