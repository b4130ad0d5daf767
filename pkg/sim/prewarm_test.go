package sim_test

import (
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/allocate"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
	"github.com/headroom-autoscaler/headroom/pkg/settings/override"
	"github.com/headroom-autoscaler/headroom/pkg/sim"
	"github.com/headroom-autoscaler/headroom/pkg/sim/trace"
)

const callEvery = 10 * time.Minute

// timed is a pre-warmed Service that is called six times. Its results count from after the third.
func timed(vary func(*sim.Scenario)) *deploy {
	return &deploy{annotations: "prewarm=true", slots: 1, start: 15 * time.Second, after: []time.Duration{}, vary: func(s *sim.Scenario) {
		s.For, s.From, s.Steps = 6*callEvery+time.Minute, 3*callEvery+time.Minute, nil
		for n := range 6 {
			s.Requests = append(s.Requests, trace.Request{Arrival: time.Duration(n+1) * callEvery, Duration: time.Second})
		}
		vary(s)
	}}
}

func TestATimerFindsAPodWhereverTheTrafficHasGone(t *testing.T) {
	for name, vary := range map[string]func(*sim.Scenario){
		"a deploy between calls":   func(s *sim.Scenario) { s.Service.Deploys = []sim.Deploy{{At: 3*callEvery + 4*time.Minute}} },
		"a deploy just before one": func(s *sim.Scenario) { s.Service.Deploys = []sim.Deploy{{At: 4*callEvery - 18*time.Second}} },
		"a deploy that fails":      func(s *sim.Scenario) { s.Service.Deploys = []sim.Deploy{{At: 4*callEvery - time.Minute, Fails: true}} },
		"a split between Revisions": func(s *sim.Scenario) {
			s.Service.Traffic = []sim.Target{{Revision: "shop-00001", Percent: 50}, {Revision: "shop-00002", Percent: 50}}
		},
		"a rollback": func(s *sim.Scenario) {
			s.Service.Deploys, s.Service.RollbackAt = []sim.Deploy{{At: time.Minute}}, 3*callEvery+4*time.Minute
		},
	} {
		if r := timed(vary).run(t, "headroom"); r.Requests != 3 || r.Wait.Max > 0 || r.MeanPods() > 0.7 {
			t.Errorf("%s: %d requests waited up to %v s, on %.2f pods", name, r.Requests, r.Wait.Max, r.MeanPods())
		}
	}
}

func TestAForecastWakesNoRevisionThatIsStoppedOrFrozen(t *testing.T) {
	for _, effect := range []override.Effect{{StopBy: "a"}, {FreezeBy: "a"}} {
		scenario, autoscaler := timed(func(*sim.Scenario) {}).prepare(t, "headroom")
		autoscaler.(*sim.Headroom).Overrides = func(now time.Duration, _ *rollout.Route, _ string) override.Effect {
			if now < 4*callEvery+5*time.Minute {
				return override.Effect{}
			}
			return effect
		}
		r, err := sim.Run(t.Context(), scenario, autoscaler)
		if err != nil {
			t.Fatal(err)
		}
		all := rows(&r.Timeline)
		if before, under := all[4*callEvery/time.Second-2], all[5*callEvery/time.Second-2]; before.Ready != 1 || under.Desired > 0 {
			t.Errorf("%+v: ahead of a call it has %+v, and had %+v", effect, under, before)
		}
	}
}

func TestAForecastRanksWithTheBufferInABudget(t *testing.T) {
	for _, c := range []struct {
		name, annotations string
		steps             []sim.Step
		warm              bool
	}{
		{"requests", full, []sim.Step{{}, {At: 3*callEvery + 3*time.Minute, Load: 2}}, false},
		{"held pods", full + " scale-down-delay=1h", []sim.Step{{}, {At: 3*callEvery + 3*time.Minute, Load: 2}, {At: 3*callEvery + 5*time.Minute}}, true},
	} {
		pool := sim.Pool{Limits: []allocate.Limit{{Name: "gpus", Amount: 2}}}
		other := timed(func(s *sim.Scenario) { s.Requests, s.Steps = nil, c.steps })
		other.annotations = c.annotations
		var entrants []sim.Entrant
		for _, d := range []*deploy{timed(func(*sim.Scenario) {}), other} {
			scenario, autoscaler := d.prepare(t, "headroom")
			scenario.Service.Shares, autoscaler.(*sim.Headroom).Budget = true, pool.Join([]int64{1}, 0)
			entrants = append(entrants, sim.Entrant{Scenario: scenario, Autoscaler: autoscaler})
		}
		r, err := sim.RunTogether(t.Context(), entrants)
		if err != nil {
			t.Fatal(err)
		}
		if row := rows(&r.Services[1].Timeline)[4*callEvery/time.Second-2]; (row.Desired == 1) != c.warm {
			t.Errorf("%s: just before the call, the other Service has %+v", c.name, row)
		}
	}
}

// Serving fails a Revision whose only pod has no node, unless it has been told that nodes come.
func TestAPodForAForecastIsTakenBackIfItFindsNoRoom(t *testing.T) {
	for nodeTime, wantPending := range map[time.Duration]bool{0: false, time.Hour: true} {
		other := timed(func(s *sim.Scenario) {
			s.Requests, s.Steps = nil, []sim.Step{{}, {At: 3*callEvery + 3*time.Minute, Load: 1}}
		})
		other.annotations = full
		var entrants []sim.Entrant
		for _, d := range []*deploy{timed(func(s *sim.Scenario) { s.Requests = s.Requests[:3] }), other} {
			scenario, autoscaler := d.prepare(t, "headroom")
			scenario.Service.Shares, scenario.Service.Room, scenario.Service.NodeTime = true, 1, nodeTime
			entrants = append(entrants, sim.Entrant{Scenario: scenario, Autoscaler: autoscaler})
		}
		r, err := sim.RunTogether(t.Context(), entrants)
		if err != nil {
			t.Fatal(err)
		}
		pending := 0
		for _, row := range rows(&r.Services[0].Timeline)[4*callEvery/time.Second-60:][:300] {
			pending += int(row.Desired)
		}
		if pending > 2 != wantPending {
			t.Errorf("with a node time of %v, a pod is pending for %d s", nodeTime, pending)
		}
	}
}
