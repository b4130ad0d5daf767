package tune

import (
	"errors"
	"fmt"
	"strings"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand/goal"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/sim"
	"github.com/headroom-autoscaler/headroom/pkg/sim/trace"
)

// Goal is a goal that a run is judged by.
type Goal struct{ goal.Goal }

// ParseGoal reads "p95=1s" or "latency:mean=300ms". A bare number is seconds.
func ParseGoal(text string) (Goal, error) {
	kind, rest, _ := strings.Cut(text, ":")
	latency := strings.EqualFold(strings.TrimSpace(kind), "latency")
	if latency {
		text = rest
	}
	if g, err := annotation.ParseGoal(text, 0, trace.MaxLength); err == nil {
		g.Latency = latency
		return Goal{g}, nil
	}
	return Goal{}, errors.New("use mean, p95 or p99 and the longest wait, as in p95=1s; or the longest latency, as in latency:mean=300ms")
}

func (g Goal) String() string {
	return fmt.Sprintf("%s %s of at most %v", g.Measure(), g.Kind(), g.Limit)
}

// Reached is a result's figure for the goal.
func (g Goal) Reached(r *sim.Result) float64 {
	if g.Latency {
		return g.In(r.Latency)
	}
	return g.In(r.Wait)
}

// In is the goal's measure of any times.
func (g Goal) In(t sim.Times) float64 {
	switch g.Percentile {
	case 95:
		return t.P95
	case 99:
		return t.P99
	}
	return t.Mean
}

// MetBy reports whether requests were served, and soon enough. Losing callers
// shortens the waits, so no more than 1% of them may be lost. A deploy
// that Serving fails saves pods, so there may be none.
func (g Goal) MetBy(r *sim.Result) bool {
	for i := range r.Revisions {
		if r.Revisions[i].Late() {
			return false
		}
	}
	return r.Unserved == 0 && 100*r.Lost() <= r.Requests && g.Reached(r) <= g.Limit.Seconds()
}
