package sim_test

import (
	"slices"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/settings/override"
	"github.com/headroom-autoscaler/headroom/pkg/sim"
	"github.com/headroom-autoscaler/headroom/pkg/sim/trace"
)

var stop = override.Effect{StopBy: "halt"}

func TestARevisionThatHasNeverRunReplacesNoServingOne(t *testing.T) {
	for name, d := range map[string]deploy{
		"under a Stop":               {effect: stop, lifted: time.Minute},
		"under a long Stop":          {effect: stop, lifted: 20 * time.Minute},
		"in a cold rollout":          {effect: stop, lifted: time.Minute, annotations: "rollout=cold"},
		"with a surge of a quarter":  {effect: stop, lifted: time.Minute, annotations: "rollout-max-surge=25%"},
		"with a floor":               {effect: stop, lifted: time.Minute, annotations: "min-scale=1"},
		"with no share of a budget":  {budget: 1},
		"with none, and with floors": {budget: 1, annotations: "min-scale=1"},
	} {
		d.slots, d.pods, d.clients, d.start, d.fails, d.length = 4, 1, 1, 10*time.Second, true, 35*time.Minute
		if r := d.run(t, "headroom"); newest(r).Ready || r.Revisions[0].Percent != 100 || r.Revisions[0].Pods != 1 || newest(r).Pods != 0 {
			t.Errorf("%s:%s", name, story(r))
		}
	}
}

func TestADeployWaitsForTheEndOfAStopHoweverLongThatIs(t *testing.T) {
	for _, lifted := range []time.Duration{time.Minute, 20 * time.Minute} {
		d := deploy{slots: 4, pods: 1, clients: 1, start: 10 * time.Second, effect: stop, lifted: lifted, length: lifted + 2*time.Minute}
		r := d.run(t, "headroom")
		if late := newest(r).ReadyAt - editAt - lifted; newest(r).Percent != 100 || late < d.start || late > d.start+2*time.Second {
			t.Errorf("a Stop of %v:%s", lifted, story(r))
		}
	}
}

func TestADeployWithNoShareGoesOnOnceTheServiceIsIdle(t *testing.T) {
	d := deploy{slots: 4, pods: 1, rate: 1, start: 10 * time.Second, budget: 1, length: 25 * time.Minute, vary: quietFrom(editAt + 20*time.Minute)}
	if r := d.run(t, "headroom"); newest(r).Percent != 100 || r.Wait.Max > 0 {
		t.Errorf("the longest wait is %.1f s:%s", r.Wait.Max, story(r))
	}
}

func TestTwoSettingsAskForTrafficBeforeAPodHasRun(t *testing.T) {
	for _, setting := range []string{"initial-scale=0", "rollout-max-surge=0"} {
		for name, d := range map[string]deploy{"under a Stop": {effect: stop}, "in a budget of one": {budget: 1}} {
			d.annotations, d.slots, d.pods, d.clients, d.start = setting, 4, 1, 1, 10*time.Second
			if r := d.run(t, "headroom"); newest(r).Percent != 100 {
				t.Errorf("%s %s:%s", setting, name, story(r))
			}
		}
	}
}

func quietFrom(at time.Duration) func(*sim.Scenario) {
	return func(s *sim.Scenario) {
		s.Requests = slices.DeleteFunc(s.Requests, func(r trace.Request) bool { return r.Arrival >= at })
	}
}
