package tune

import (
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/sim"
)

func TestTheTargetIsSearchedOnlyWhereTheGoalShowsFullPods(t *testing.T) {
	wait, latency := goalOf(t, "p95=20s"), goalOf(t, "latency:p95=20s")
	for name, c := range map[string]struct {
		slots    int64
		target   string
		app      sim.App
		goal     Goal
		searched bool
	}{
		"a limit":                       {slots: 4, goal: wait, searched: true},
		"no limit":                      {target: "4", goal: wait},
		"a platform's limit":            {slots: 100, goal: wait},
		"a limit above the target":      {slots: 50, target: "4", goal: wait},
		"a latency that never grows":    {target: "4", goal: latency},
		"a wait on pods that slow":      {target: "4", app: sim.App{Cores: 4}, goal: wait},
		"a backend's latency":           {target: "4", app: sim.App{BackendLimit: 40}, goal: latency},
		"the latency of pods that slow": {target: "4", app: sim.App{Slowdown: 0.1}, goal: latency, searched: true},
	} {
		service, scenario := setUp(10*time.Minute, nil)
		service.PA, scenario.App = annotation.NewPodAutoscaler(nil, c.slots), c.app
		job := Job{Service: service.with([]Setting{{"target", c.target}}), Scenario: scenario, Goal: c.goal}
		for _, class := range []Class{Headroom, KPA} {
			if axes := job.search(class, scenario).axes; (len(axes) > 2) != c.searched || len(axes) < 2 {
				t.Errorf("%s: %s searches %v", name, class, axes)
			}
		}
	}
}

func TestALatencyGoalIsMetOnPodsThatSlow(t *testing.T) {
	service, scenario := setUp(10*time.Minute, nil)
	service.PA, scenario.App = annotation.NewPodAutoscaler(nil, 0), sim.App{Cores: 2}
	a := answer(t, Job{Service: service, Scenario: scenario, Goal: goalOf(t, "latency:mean=2s")})
	if given, best := a.KPA.Current.Result, a.Headroom.Best; given.Latency.Mean < 4 || a.KPA.Best == nil || best == nil || best.Result.Latency.Mean > 2 {
		t.Errorf("from a latency of %v, it found %+v", given.Latency, best)
	}
}

func TestNoTimeIsTriedThatOutlastsTheTrace(t *testing.T) {
	service, scenario := setUp(4*time.Minute+30*time.Second, nil)
	job := Job{Service: service, Scenario: scenario}
	longest := map[string]string{}
	for _, a := range job.search(Headroom, scenario).axes {
		longest[a.key] = a.values[len(a.values)-1]
	}
	if longest["window"] != "3m" || longest["scale-down-delay"] != "4m" || longest["scale-up-delay"] != "2m" || longest["target-utilization-percentage"] != "100" {
		t.Errorf("it tries up to %v", longest)
	}
}
