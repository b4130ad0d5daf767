package engine

import (
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

func pods(amount int32, period time.Duration) rules.Velocity {
	return rules.Velocity{Rules: []rules.Rule{{Amount: amount, Period: period}}}
}

func TestAReportIsActedOnWhenItArrives(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := newAPI(t, 0, nil)
		p := api.start(true)
		time.Sleep(time.Hour + 300*time.Millisecond)
		p.Report(shop, observe.Report{Source: "activator", Concurrency: 1, Requests: 1})
		api.wantReplicas(1) // No time has passed.
		p.Report(shop, observe.Report{Source: "activator", Concurrency: 7, Requests: 7})
		api.wantReplicas(8)
	})
}

func TestASleepingRevisionHasNothingScheduled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := newAPI(t, 1, nil)
		p := api.start(true)
		api.setLoad(3)
		api.pass(time.Minute, p)
		api.setLoad(0)
		api.pass(5*time.Minute, p)
		api.wantReplicas(0)

		r := p.lookup(shop)
		r.service.mu.Lock()
		defer r.service.mu.Unlock()
		if r.service.ticking || r.scraping || r.probing || r.writing {
			t.Errorf("still busy: ticking %v, scraping %v, probing %v, writing %v", r.service.ticking, r.scraping, r.probing, r.writing)
		}
	})
}

func TestSteadyStateWritesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := newAPI(t, 1, func(s *scaler.Settings) {
			s.Policy = rules.Policy{
				Range: rules.Range{Low: 0.3, High: 0.75, Aim: 0.5}, Buffer: rules.Buffer{Pods: 2, IdleTimeout: time.Hour},
				UpDelay: 10 * time.Second, DownDelay: 5 * time.Minute, Up: pods(4, time.Minute),
			}
		})
		p := api.start(true)
		api.setLoad(5)
		api.pass(5*time.Minute, p)
		writes, status := len(api.writes), p.sync()
		api.pass(time.Hour, p)
		if len(api.writes) != writes || p.sync() != status {
			t.Errorf("writes went from %d to %d, and the status from %+v to %+v", writes, len(api.writes), status, p.sync())
		}
	})
}

func TestReportsThatComeUnevenlyWriteNothing(t *testing.T) {
	for seed := range uint64(40) {
		synctest.Test(t, func(t *testing.T) {
			api := newAPI(t, 4, func(s *scaler.Settings) { s.Sizing = demand.Sizing{Capacity: 100, Target: 70, Window: time.Minute} })
			p, random := api.start(true), rand.New(rand.NewPCG(seed, 1))
			// The reports straddle the edges of the seconds, so that one holds two and the next none.
			for second := range 600 {
				late := time.Duration(random.NormFloat64() * float64(20*time.Millisecond))
				time.Sleep(time.Until(api.began.Add(time.Duration(second+1)*time.Second + late)))
				p.Report(shop, observe.Report{Source: "activator", Concurrency: 250, Requests: 2500})
			}
			api.wantReplicas(4)
			if len(api.writes) != 1 {
				t.Errorf("seed %d: writes %v, want one, for the service time", seed, api.writes)
			}
		})
	}
}

func TestPodsAreMarkedOnlyBeforeAScaleIn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := newAPI(t, 6, nil)
		p := api.start(true)
		api.setLoad(6)
		api.pass(5*time.Minute, p)
		if len(api.marked) > 0 {
			t.Fatalf("pods were marked with no scale-in: %v", api.marked)
		}
		before := len(api.writes)
		api.setLoad(1)
		api.pass(5*time.Minute, p)
		api.wantReplicas(1)

		counts := []int32{6}
		for _, w := range api.writes[before:] {
			counts = append(counts, w.replicas)
		}
		if diff := cmp.Diff(slices.Compact(counts)[1:], api.marked); diff != "" {
			t.Errorf("markings (-scale-ins +marked):\n%s", diff)
		}
	})
}

func TestARevisionMadeAgainHasNoOldState(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := newAPI(t, 7, func(s *scaler.Settings) { s.Policy.DownDelay = time.Hour })
		api.good = map[string]string{"scale-buffer": "2"}
		p := api.start(true)
		api.setLoad(7)
		api.pass(time.Minute, p)

		api.setLoad(0)
		api.with(func() {
			api.uid, api.good, api.target = "second", nil, Target{UID: "another", Generation: 1, Version: "900", Replicas: 1}
		})
		if good := p.LastGood(shop, "second", ""); good != nil {
			t.Errorf("the new Revision inherits %v", good)
		}
		if status := p.sync(); status.Replicas != 1 {
			t.Errorf("the new Revision wants %d pods", status.Replicas)
		}
		api.pass(time.Minute, p)
		api.wantReplicas(1)
	})
}

func TestAForgottenRevisionIsLeftAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := newAPI(t, 3, nil)
		p := api.start(true)
		p.Forget(shop)
		p.Report(shop, observe.Report{Source: "activator", Concurrency: 9})
		time.Sleep(time.Hour)
		api.wantReplicas(3)
		if n := len(p.all()); n != 0 || api.scrapes != 0 {
			t.Errorf("%d Revisions are known, and %d scrapes were made", n, api.scrapes)
		}
	})
}

func TestAGapShowsOnlyOnceItHasLasted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := newAPI(t, 0, nil)
		p := api.start(true)
		time.Sleep(time.Hour)
		p.SetUnheard(true)
		for _, step := range []struct {
			after time.Duration
			gap   scaler.Gap
			pods  int32
		}{{4 * time.Second, scaler.NoGap, 0}, {2 * time.Second, scaler.Unheard, 0}, {10 * time.Second, scaler.Unheard, 1}} {
			time.Sleep(step.after)
			api.wantReplicas(step.pods)
			if got := p.sync().Gap; got != step.gap {
				t.Errorf("at %v: gap %v, want %v", time.Since(api.began), got, step.gap)
			}
		}
	})
}
