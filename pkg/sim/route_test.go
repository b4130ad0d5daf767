package sim_test

import (
	"slices"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/sim"
)

var classes = []string{"headroom", "kpa"}

// firstLoad is how long after the edit a Revision first has a request.
func firstLoad(r *sim.RevisionResult) time.Duration {
	return time.Duration(slices.IndexFunc(rows(&r.Timeline), func(row sim.Row) bool { return row.Load > 0 }))*time.Second - editAt
}

func TestTrafficFollowsTheRouteALagLater(t *testing.T) {
	const s = time.Second
	for _, class := range classes {
		for _, lag := range []time.Duration{0, 20 * s, 120 * s} {
			d := deploy{annotations: full, slots: 1, pods: 4, clients: 4, start: 10 * s, vary: func(s *sim.Scenario) { s.Service.IngressLag = lag }}
			r := d.run(t, class)
			if late := firstLoad(newest(r)) - (newest(r).ReadyAt - editAt); late < lag || late > lag+s || newest(r).Percent != 100 {
				t.Errorf("%s, with a lag of %v: traffic comes %v after it is ready:%s", class, lag, late, story(r))
			}
		}
	}
}

// settlements is an Autoscaler that notes when the Route is not ready.
type settlements struct {
	sim.Autoscaler
	unsettled *[]time.Duration
	settled   bool
}

func (a *settlements) Observe(c *sim.Cluster) {
	a.settled = c.Route.Settled
	a.Autoscaler.Observe(c)
}

func (a *settlements) Step(now time.Duration, ready int32, startTime time.Duration) sim.Order {
	if !a.settled {
		*a.unsettled = append(*a.unsettled, now)
	}
	return a.Autoscaler.Step(now, ready, startTime)
}

func TestTheRouteIsNotReadyUntilTheIngressHasFollowed(t *testing.T) {
	d := deploy{slots: 1, pods: 1, clients: 1, start: 10 * time.Second}
	scenario, headroom := d.prepare(t, "headroom")
	scenario.Service.IngressLag = time.Minute
	var unsettled []time.Duration
	r, err := sim.Run(t.Context(), scenario, &settlements{Autoscaler: headroom, unsettled: &unsettled})
	if err != nil || len(unsettled) == 0 {
		t.Fatal(err, unsettled)
	}
	if from, until := unsettled[0]-editAt, unsettled[len(unsettled)-1]-editAt; until.Round(time.Second) != firstLoad(newest(r)) || (until-from).Round(time.Second) != time.Minute {
		t.Errorf("it is not ready from %v to %v:%s", from, until, story(r))
	}
}

func TestAGradualRolloutTakesStepsAsLongAsTheLag(t *testing.T) {
	d := deploy{annotations: "min-scale=1", pods: 1, clients: 100, start: 10 * time.Second, gradual: 4 * time.Minute, length: 8 * time.Minute}
	d.vary = func(s *sim.Scenario) { s.Service.IngressLag = time.Minute }
	var loads []int32
	for _, row := range rows(&newest(d.run(t, "kpa")).Timeline) {
		loads = append(loads, row.Load)
	}
	if steps := slices.Compact(loads); len(steps) < 5 || len(steps) > 7 || steps[1] != 1 || steps[len(steps)-1] != 100 {
		t.Errorf("of 100 clients it has %v", steps)
	}
}

func TestARollbackGoesToTheRevisionThatLastServed(t *testing.T) {
	const s = time.Second
	canary := []sim.Target{{Revision: "shop-00001", Percent: 50}, {Revision: "shop-00002", Percent: 50, Latest: true}}
	for name, c := range map[string]struct {
		deploy
		// want is the index of the Revision that has all the traffic after a rollback at 4 min.
		want int
	}{
		"after a deploy":               {deploy{}, 0},
		"after two":                    {deploy{after: every(2, 60*s)}, 1},
		"past one that never served":   {deploy{after: every(2, 1*s), annotations: "initial-scale=2", room: 6}, 0},
		"after one that failed":        {deploy{after: every(2, 60*s), fails: true}, 1},
		"in a gradual rollout":         {deploy{gradual: 8 * time.Minute}, 0},
		"from a canary":                {deploy{after: []time.Duration{}, traffic: canary}, 0},
		"and a later deploy gets none": {deploy{after: every(2, 300*s)}, 0},
	} {
		c.slots, c.pods, c.clients, c.start, c.length = 1, 4, 2, 10*s, 8*time.Minute
		c.vary = func(s *sim.Scenario) { s.Service.RollbackAt = editAt + 4*time.Minute }
		for _, class := range classes {
			if name == "past one that never served" && class == "kpa" {
				continue // It lets an overtaken Revision become ready.
			}
			r := c.run(t, class)
			all := rows(&r.Revisions[c.want].Timeline)
			if at, end := all[(editAt+4*time.Minute)/s], all[len(all)-1]; r.Revisions[c.want].Percent != 100 || at.Load != 2 || end.Waiting > 0 {
				t.Errorf("%s, %s: it has a load of %d, and ends with %+v:%s", name, class, at.Load, end, story(r))
			}
		}
	}
}

func TestARollbackWaitsForAStartUnlessPodsWereKept(t *testing.T) {
	for annotations, want := range map[string]float64{"": 20, "rollout-keep-previous=10m": 0} {
		d := deploy{annotations: full + annotations, slots: 1, pods: 4, clients: 4, start: 20 * time.Second}
		d.vary = func(s *sim.Scenario) { s.Service.RollbackAt = editAt + 4*time.Minute }
		if r := d.run(t, "headroom"); r.Wait.Max != want {
			t.Errorf("with %q the longest wait is %v s:%s", annotations, r.Wait.Max, story(r))
		}
	}
}
