package tune

import (
	"context"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/sim"
)

const keyTargetWait = "target-wait"

// tryTargetWait runs the goal as target-wait, in place of all that is searched.
// It returns nil if the Service cannot have that goal.
func (job *Job) tryTargetWait(ctx context.Context, s *Search, whole *sim.Scenario) (*Candidate, error) {
	if job.Goal.Latency || job.keepsTarget() {
		return nil, nil
	}
	wait := time.Duration(job.Goal.Seconds * float64(time.Second)).Round(time.Microsecond)
	c := &Candidate{Settings: []Setting{{keyTargetWait, job.Goal.Measure + "=" + annotation.FormatDuration(wait)}, {Key: "scale-range"}}}
	for _, a := range s.axes {
		if a.key != keyTargetWait {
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
