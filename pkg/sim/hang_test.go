package sim_test

import (
	"cmp"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/sim"
)

// incident is an app whose requests begin to hang, and a deploy that mends it.
type incident struct {
	deploy
	// before is how long before the deploy it begins.
	before time.Duration
	// One request in oneIn hangs; 0 is each.
	oneIn         int
	clientTimeout time.Duration
}

// play lets requests hang until the mended Revision has had one start, which is the soonest that they could stop.
func (c *incident) play(t *testing.T, class string) *sim.Result {
	c.rate, c.start, c.length = 10, 20*time.Second, 3*time.Minute
	c.vary = func(s *sim.Scenario) {
		s.Limits = sim.Limits{Timeout: 5 * time.Minute, ClientTimeout: c.clientTimeout}
		for i := range s.Requests {
			if r := &s.Requests[i]; r.Arrival >= editAt-c.before && r.Arrival < editAt+c.start && i%cmp.Or(c.oneIn, 1) == 0 {
				r.Duration = 5 * time.Minute
			}
		}
	}
	return c.run(t, class)
}

func mostAskedFor(r *sim.RevisionResult) (most int32) {
	for _, row := range rows(&r.Timeline) {
		most = max(most, row.Desired)
	}
	return most
}

func TestTheMendForAHangTakesTheTrafficWithItsFirstPod(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]incident{
		"ten slots a pod":      {deploy: deploy{slots: 10, pods: 2}, before: 30 * s},
		"one slot":             {deploy: deploy{slots: 1, pods: 15}, before: 30 * s},
		"no limit":             {deploy: deploy{annotations: "target=10", pods: 2}, before: 30 * s},
		"for two minutes":      {deploy: deploy{slots: 10, pods: 2}, before: 120 * s},
		"just begun":           {deploy: deploy{slots: 10, pods: 2}, before: 2 * s},
		"during the warming":   {deploy: deploy{slots: 10, pods: 2}, before: -5 * s},
		"callers give up":      {deploy: deploy{slots: 10, pods: 2}, before: 90 * s, clientTimeout: 10 * s},
		"at its ceiling":       {deploy: deploy{annotations: "max-scale=4", slots: 10, pods: 2}, before: 30 * s},
		"with a goal":          {deploy: deploy{annotations: "target-wait=p95=1s", slots: 10, pods: 2}, before: 30 * s},
		"in a budget of four":  {deploy: deploy{slots: 10, pods: 2, budget: 4}, before: 30 * s},
		"with a surge of one":  {deploy: deploy{annotations: "rollout-max-surge=1", slots: 10, pods: 2}, before: 30 * s},
		"with a spare, slowly": {deploy: deploy{annotations: "scale-buffer=1", slots: 10, pods: 3, gradual: 20 * s}, before: 30 * s},
	} {
		r := c.play(t, "headroom")
		if mend := newest(r); !mend.Ready || mend.ReadyAt > editAt+c.start+2*s {
			t.Errorf("%s: it is not ready with its first pod:%s", name, story(r))
		} else if most := mostAskedFor(mend); most > 3*c.pods && c.gradual == 0 {
			// Until the load has trebled, a hang looks like a rise.
			t.Errorf("%s: it asks for %d pods, where %d served the load:%s", name, most, c.pods, story(r))
		}
	}
}

func TestAWarmingRevisionDoesNotChaseAGrowingPileOfRequests(t *testing.T) {
	c := incident{deploy: deploy{slots: 10, pods: 2}, before: 30 * time.Second, oneIn: 2}
	if r := c.play(t, "headroom"); newest(r).ReadyAt > editAt+c.start+2*time.Second {
		t.Error(story(r))
	}
}

func TestADeployAfterAHangHasEndedIsWarmAgain(t *testing.T) {
	d := deploy{slots: 4, pods: 8, rate: 21, start: 10 * time.Second, after: []time.Duration{5 * time.Minute}, length: 8 * time.Minute}
	d.vary = func(s *sim.Scenario) {
		for i := range s.Requests {
			if r := &s.Requests[i]; r.Arrival >= editAt && r.Arrival < editAt+15*time.Second {
				r.Duration = 20 * time.Second
			}
		}
	}
	if r := d.run(t, "headroom"); fewestReady(newest(r)) < 8 {
		t.Error(story(r))
	}
}
