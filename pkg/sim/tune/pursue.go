package tune

import (
	"context"

	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/sim"
)

// pursue runs the goal as target-wait or target-latency, in place of all that is searched.
// It returns nil if the Service cannot have that goal.
func (job *Job) pursue(ctx context.Context, s *Search, whole *sim.Scenario) (*Candidate, error) {
	if job.keepsTarget() {
		return nil, nil
	}
	key := annotation.GoalKey(job.Goal.Goal)
	c := &Candidate{Settings: []Setting{{key, annotation.FormatGoal(job.Goal.Goal)}, {Key: "scale-range"}}}
	for _, a := range s.axes {
		if a.key != key {
			c.Settings = append(c.Settings, Setting{Key: a.key})
		}
	}
	service := job.Service.with(c.Settings)
	if !annotation.Resolve(service.PA, service.Cluster, nil).Settings.Sizing.Goal.IsSet() {
		return nil, nil
	}
	err := s.runAll(ctx, s.scenario, []*Candidate{c}, func(c *Candidate, r *sim.Result) { c.Result = r })
	if err == nil && whole.From > 0 {
		err = s.runAll(ctx, whole, []*Candidate{c}, func(c *Candidate, r *sim.Result) { c.HeldOut = r })
	}
	return c, err
}
