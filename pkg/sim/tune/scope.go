package tune

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/sim"
	"github.com/headroom-autoscaler/headroom/pkg/sim/trace"
)

// search covers only the settings that the Job's trace can vouch for.
func (job *Job) search(class Class, scenario *sim.Scenario) *Search {
	s, length := NewSearch(class, job.Service, scenario), trace.Length(scenario.Requests)
	if job.keepsTarget() {
		s.axes = slices.DeleteFunc(s.axes, func(a axis) bool { return a.key != keyMinScale && a.key != keyScaleDownDelay })
	}
	for i, a := range s.axes {
		if a.key == keyUtilization && job.overfills() && job.sizing().Metric == observe.Concurrency {
			// No share of the present target may be low enough.
			a = newAxis("target", "", ladder(int(job.sizing().Capacity), 1.4, "%d")...)
			s.axes[i] = a
		}
		// Nothing shows what comes of a time that outlasts the trace.
		s.axes[i].values = a.values[:a.usual+1]
		for _, value := range a.values[a.usual+1:] {
			if d, err := time.ParseDuration(value); err != nil || d <= length {
				s.axes[i].values = append(s.axes[i].values, value)
			}
		}
	}
	return s
}

// addPrewarm searches prewarm too, if that alone takes a tenth off the wait. Each further axis thins the search.
func (s *Search) addPrewarm(ctx context.Context) error {
	const key, gain = "prewarm", 0.9
	on, off := &Candidate{Settings: []Setting{{key, "true"}}}, &Candidate{Settings: []Setting{{key, "false"}}}
	err := s.runAll(ctx, s.scenario, []*Candidate{on, off}, func(c *Candidate, r *sim.Result) { c.Result = r })
	if err == nil && on.Result.Wait.Mean < gain*off.Result.Wait.Mean {
		s.axes = append(s.axes, newAxis(key, "", "", "true"))
	}
	return err
}

// keepsTarget reports whether the goal would not show the harm of pods that are filled beyond their target.
func (job *Job) keepsTarget() bool { return job.overfills() && (!job.Goal.Latency || !job.podsSlow()) }

// overfills reports whether a pod takes more requests than it is sized for, with no wait.
func (job *Job) overfills() bool {
	z := job.sizing()
	return z.Slots == 0 || z.Slots >= demand.NominalSlots || z.Metric == observe.Concurrency && float64(z.Slots) > z.Capacity
}

func (job *Job) podsSlow() bool { return !math.IsInf(job.Scenario.App.Full(), 1) }

func (job *Job) sizing() demand.Sizing {
	return annotation.Resolve(job.Service.PA, job.Service.Cluster, nil).Settings.Sizing
}
