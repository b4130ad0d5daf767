package tune

import (
	"context"
	"math"

	"github.com/headroom-autoscaler/headroom/pkg/sim"
)

// leastGoal keeps a Service on which nothing waits today from a goal that only luck meets.
const leastGoal = 0.1

// TodaysGoal is the p95 wait that the Service has as it is, under a class: the worse of its two parts'.
// Where no wait would show that pods have slowed, it is the p95 latency.
func (job *Job) TodaysGoal(ctx context.Context, class Class) (Goal, error) {
	tuned, whole, err := split(job.Scenario, job.HoldOut)
	if err != nil {
		return Goal{}, err
	}
	goal := Goal{Measure: "p95", Seconds: leastGoal, Latency: job.podsSlow() && job.overfills()}
	for _, part := range []*sim.Scenario{tuned, whole} {
		err := NewSearch(class, job.Service, tuned).runAll(ctx, part, []*Candidate{{}}, func(_ *Candidate, r *sim.Result) {
			goal.Seconds = max(goal.Seconds, math.Ceil(10*goal.Reached(r))/10)
		})
		if err != nil {
			return Goal{}, err
		}
	}
	return goal, nil
}
