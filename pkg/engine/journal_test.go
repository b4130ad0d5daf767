package engine

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

func movesOf(e *Engine, since time.Time, most int) (told []string, known time.Time) {
	moves, known := e.Moves(shop, since, most)
	for _, m := range moves {
		told = append(told, fmt.Sprintf("%d>%d %s%s at %v", m.From, m.To, m.Reason, m.By, m.Load))
	}
	return told, known
}

func TestEachChangeIsJournalledOnceWithItsCause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := newAPI(t, 0, nil)
		p := api.start(true)
		var latencies []time.Duration
		p.OnScaled(func(_ bool, latency time.Duration) { latencies = append(latencies, latency) })

		api.with(func() { api.fates = []fate{refused} })
		api.setLoad(3)
		api.pass(10*time.Second, p)
		middle := time.Now().Add(time.Millisecond)
		time.Sleep(100 * time.Millisecond)
		api.with(func() {
			api.fates = []fate{landsUnanswered}
			api.settings.Policy.Min, api.settings.Policy.By.Min = 5, "/weekdays"
		})
		p.sync()
		api.pass(2*time.Second, p)
		api.with(func() { api.touch(func(t *Target) { t.Replicas = 4 }) })
		api.pass(2*time.Second, p)

		want := []string{"0>3 Demand at 3", "3>5 OverrideMinScale/weekdays at 3", "5>4 External at 3", "4>5 OverrideMinScale/weekdays at 3"}
		all, known := movesOf(p.Engine, api.began, 10)
		if diff := cmp.Diff(want, all); diff != "" || !known.Equal(api.began) {
			t.Errorf("known from %v: %s", known, diff)
		}
		if recent, _ := movesOf(p.Engine, middle, 10); !cmp.Equal(recent, want[1:]) {
			t.Errorf("since the middle: %v", recent)
		}
		if last, known := movesOf(p.Engine, api.began, 1); !cmp.Equal(last, want[3:]) || !known.After(middle) {
			t.Errorf("the last alone: %v, known from %v", last, known)
		}
		if len(latencies) != 3 || latencies[0] != time.Second || latencies[2] != 0 {
			t.Errorf("latencies %v: want three, the first with its retry in it", latencies)
		}
	})
}

func TestAFullJournalSaysWhatItHasLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := newAPI(t, 0, nil)
		p := api.start(true)
		api.setLoad(3)
		api.pass(5*time.Second, p)
		for range journalSize + 1 {
			p.journal.add(entry{at: p.now()})
		}
		crowded := time.Now()
		api.setLoad(6)
		api.pass(5*time.Second, p)
		moves, known := movesOf(p.Engine, api.began, 10)
		if len(moves) != 1 || moves[0][:3] != "3>6" || !known.Equal(crowded) || len(p.journal.entries) != journalSize {
			t.Errorf("moves %v, known from %v, in %d entries", moves, known, len(p.journal.entries))
		}
	})
}

func TestOnlyTheLeaderHasASnapshot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := newAPI(t, 3, func(s *scaler.Settings) { s.Policy.DownDelay = time.Hour })
		leader, standby := api.start(true), api.start(false)
		api.setLoad(1)
		api.pass(2*time.Minute, leader, standby)
		leader.Report(shop, observe.Report{Source: "activator", Concurrency: 1})
		time.Sleep(300 * time.Millisecond)

		s, ok := leader.Snapshot(shop, api.uid)
		if left := time.Until(s.Origin.Add(s.Plan.Decision.HeldUntil)); !ok || s.Plan.Replicas != 3 || s.DataAge != 300*time.Millisecond || left < 58*time.Minute || left > time.Hour {
			t.Errorf("leader: %v, %d pods, data %v old, held for %v", ok, s.Plan.Replicas, s.DataAge, left)
		}
		if _, ok := standby.Snapshot(shop, api.uid); ok {
			t.Error("the standby has a snapshot")
		}
		leader.Forget(shop)
		if _, ok := leader.Snapshot(shop, api.uid); ok {
			t.Error("a forgotten Revision has a snapshot")
		}
	})
}

func TestASleepingRevisionIsNotShownAsUnsettled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newAPI(t, 0, nil).start(true)
		time.Sleep(time.Hour)
		if s, _ := p.Snapshot(shop, "first"); !s.Plan.Asleep || s.Plan.Gap != scaler.NoGap || s.DataAge != 0 {
			t.Errorf("asleep %v, gap %d, data %v old", s.Plan.Asleep, s.Plan.Gap, s.DataAge)
		}
	})
}
