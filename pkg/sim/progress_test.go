package sim_test

import (
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/sim"
)

func TestBothClassesMeetTheProgressDeadline(t *testing.T) {
	const m = time.Minute
	for name, c := range map[string]struct {
		deploy
		missed, serves bool
	}{
		"a start within it":          {deploy{start: 9 * m}, false, true},
		"a start past it":            {deploy{start: 12 * m}, true, false},
		"whatever the floors":        {deploy{start: 12 * m, annotations: "min-scale=4 initial-scale=3"}, true, false},
		"a pod just late still runs": {deploy{start: 10*m + 15*time.Second, annotations: "rollout=cold"}, true, true},
		"a longer deadline":          {deploy{start: 12 * m, deadline: 15 * m}, false, true},
		"a shorter one":              {deploy{start: 2 * m, deadline: m}, true, false},
	} {
		c.slots, c.pods, c.clients, c.length = 2, 4, 5, 15*m
		for _, class := range classes {
			r := c.run(t, class)
			if last := newest(r); last.Late() != c.missed || (last.Percent == 100) != c.serves || (last.Pods > 0) != c.serves {
				t.Errorf("%s, %s: it misses the deadline at %v:%s", name, class, last.MissedAt, story(r))
			}
		}
	}
}

func TestPodsThatNeverStartAreGivenUp(t *testing.T) {
	for _, class := range classes {
		d := deploy{slots: 2, pods: 4, clients: 5, start: 10 * time.Second, fails: true, deadline: time.Minute}
		r := d.run(t, class)
		if all := rows(&newest(r).Timeline)[editAt/time.Second:]; all[85].Desired != 1 || all[100].Desired != 0 || newest(r).Late() {
			t.Errorf("%s:%s", class, story(r))
		}
	}
}

func TestASparePodWithNoPlaceMakesADeploymentMissTheDeadline(t *testing.T) {
	d := deploy{annotations: full + "min-scale=3", slots: 1, pods: 3, clients: 1, start: 10 * time.Second, room: 4, deadline: time.Minute}
	r := d.run(t, "kpa")
	// The deadline runs from its only pod's readiness.
	if got := newest(r).MissedAt.Truncate(time.Second); got != editAt+70*time.Second || newest(r).Ready {
		t.Errorf("it is missed at %v:%s", got, story(r))
	}
}

func TestAWakeFromZeroHasNoDeadlineWhileCallersWait(t *testing.T) {
	for _, class := range classes {
		d := deploy{slots: 1, clients: 1, start: 12 * time.Minute, after: []time.Duration{}, length: 15 * time.Minute, vary: func(s *sim.Scenario) { s.From = 0 }}
		if r := d.run(t, class); r.Unserved > 0 || r.Wait.Max != 720 {
			t.Errorf("%s: %+v", class, r.Wait)
		}
	}
}
