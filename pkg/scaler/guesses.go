package scaler

import "time"

// Guesses is what has come of a Revision's pre-warming so far.
type Guesses struct {
	// Wakes is how often a request came while it had a pod only for a forecast.
	Wakes float64
	// Wasted is the pod-seconds that were spent on load that did not come.
	Wasted float64
}

// guesses follows the pods that a forecast has added, until they are used or have gone.
type guesses struct {
	Guesses
	// pods is the most that the open guess has added, or 0 with none. They have cost spent by the time at.
	pods  int32
	spent float64
	at    time.Duration
	// demand and own are what the Revision needed, and what it would have had, when the guess was made.
	demand, own int32
}

// Guesses returns the totals since the Scaler was made.
func (s *Scaler) Guesses() Guesses { return s.guesses.Guesses }

// observe takes in the pods that the load needs, those that the Revision would have
// without a forecast and with it, and those that it has had since the last call.
func (g *guesses) observe(now time.Duration, demand, own, desired, replicas int32) {
	if g.pods > 0 {
		g.spent += float64(max(replicas-own, 0)) * (now - g.at).Seconds()
		switch {
		case 2*(demand-g.demand) >= g.pods:
			if g.pods = 0; g.own == 0 && replicas > 0 {
				g.Wakes++
			}
		case max(desired, replicas) <= own:
			g.Wasted, g.pods = g.Wasted+g.spent, 0
		}
	}
	if g.pods == 0 {
		g.spent, g.demand, g.own = 0, demand, own
	}
	g.pods, g.at = max(g.pods, desired-own), now
}
