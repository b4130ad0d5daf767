package sim

import (
	"math/rand/v2"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
)

// ingress divides requests among Revisions, as the Route's status said a lag ago.
type ingress struct {
	lag   time.Duration
	split rollout.Split
	// coming is the changes that it has yet to make, oldest first.
	coming []change
	random *rand.Rand
}

type change struct {
	at    time.Duration
	split rollout.Split
}

// tell gives it a new split.
func (g *ingress) tell(now time.Duration, split rollout.Split) {
	g.coming = append(g.coming, change{now + g.lag, split})
}

// follow makes the changes that are due, and reports whether there were any.
func (g *ingress) follow(now time.Duration) (moved bool) {
	for ; len(g.coming) > 0 && g.coming[0].at <= now; g.coming = g.coming[1:] {
		g.split, moved = g.coming[0].split, true
	}
	return moved
}

// pick chooses a request's Revision at random.
func (g *ingress) pick(revisions []*revision) *revision {
	if len(revisions) > 1 {
		left := g.random.Int64N(100)
		for _, v := range revisions {
			if left -= g.split[v.name]; left < 0 {
				return v
			}
		}
	}
	return revisions[0]
}

// deal chooses in strict turn, for requests that last: a chance imbalance would last too.
func (g *ingress) deal(revisions []*revision) *revision {
	best := revisions[0]
	for _, v := range revisions {
		percent := g.split[v.name]
		if v.credit += percent; percent > 0 && (v.credit > best.credit || g.split[best.name] == 0) {
			best = v
		}
	}
	best.credit -= 100
	return best
}
