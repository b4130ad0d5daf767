package tune

import (
	"context"
	"math"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand/goal"
	"github.com/headroom-autoscaler/headroom/pkg/sim"
)

// TodaysGoal is the p95 wait that the Service has as it is, under a class: the worse of its two parts'.
// Where no wait would show that pods have slowed, it is the p95 latency.
func (job *Job) TodaysGoal(ctx context.Context, class Class) (Goal, error) {
	tuned, whole, err := split(job.Scenario, job.HoldOut)
	if err != nil {
		return Goal{}, err
	}
	// A Service on which nothing waits today gets no goal that only luck meets.
	g := Goal{goal.Goal{Percentile: 95, Limit: goal.MinWait, Latency: job.podsSlow() && job.overfills()}}
	for _, part := range []*sim.Scenario{tuned, whole} {
		err := NewSearch(class, job.Service, tuned).runAll(ctx, part, []*Candidate{{}}, func(_ *Candidate, r *sim.Result) {
			g.Limit = max(g.Limit, time.Duration(math.Ceil(10*g.Reached(r)))*time.Second/10)
		})
		if err != nil {
			return Goal{}, err
		}
	}
	return g, nil
}
