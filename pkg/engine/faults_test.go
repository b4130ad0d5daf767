package engine

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

func TestADelaySurvivesACrash(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := newAPI(t, 7, func(s *scaler.Settings) { s.Policy.DownDelay = 15 * time.Minute })
		p := api.start(true)
		api.setLoad(7)
		api.pass(5*time.Minute, p)
		api.setLoad(0)
		api.pass(2*time.Minute, p)

		p.kill()
		p = api.start(true)
		api.pass(13*time.Minute, p)
		api.wantReplicas(7)
		// The delay does not begin again: it runs from when the demand fell.
		api.pass(150*time.Second, p)
		api.wantReplicas(0)
	})
}

func TestARangeAndTheLastGoodSettingsSurviveACrash(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := newAPI(t, 1, func(s *scaler.Settings) {
			s.Sizing.Capacity, s.Sizing.Target, s.Sizing.Slots = 10, 5, 10
			s.Policy = rules.Policy{Min: 6, Range: rules.Range{Low: 0.3, High: 0.75, Aim: 0.5}}
		})
		api.good = map[string]string{"scale-range": "30-75"}
		p := api.start(true)
		api.setLoad(20) // It aims at 4, and the floor hides that.
		api.pass(3*time.Minute, p)
		api.setLoad(24) // In the band of 4 pods, and of 6.
		api.pass(3*time.Minute, p)

		p.kill()
		api.with(func() { api.settings.Policy.Min = 0 })
		if diff := cmp.Diff(api.good, (&Engine{}).LastGood(shop, api.uid, api.target.Record)); diff != "" {
			t.Errorf("last good settings (-want +got):\n%s", diff)
		}
		api.pass(3*time.Minute, api.start(true))
		api.wantReplicas(4)
	})
}

func TestAnIdleTimeoutSurvivesACrash(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := newAPI(t, 2, func(s *scaler.Settings) { s.Policy.Buffer = rules.Buffer{Pods: 2, IdleTimeout: 10 * time.Minute} })
		p := api.start(true)
		api.pass(5*time.Minute, p)
		p.kill()
		p = api.start(true)
		api.pass(5*time.Minute-2*time.Second, p)
		api.wantReplicas(2)
		api.pass(10*time.Second, p)
		api.wantReplicas(0)

		p.kill()
		api.pass(time.Minute, api.start(true))
		api.wantReplicas(0)
	})
}

func TestACrashLoopGainsNoSpeedAndDropsNoPod(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const period = 30 * time.Second
		api := newAPI(t, 0, func(s *scaler.Settings) { s.Policy.Up = pods(4, period) })
		api.setLoad(1000)
		for range 20 {
			p := api.start(true)
			api.pass(7*time.Second, p)
			p.kill()
		}
		api.wantReplicas(20)
		for i, w := range api.writes {
			var periodAgo int32
			for _, earlier := range api.writes[:i] {
				if earlier.at <= w.at-period {
					periodAgo = earlier.replicas
				}
			}
			if w.replicas > periodAgo+4 || i > 0 && w.replicas < api.writes[i-1].replicas {
				t.Fatalf("write %d is out of line: %v", i, api.writes)
			}
		}
	})
}

func TestAWriteCountsOnlyIfItLands(t *testing.T) {
	for name, c := range map[string]struct {
		fates []fate
		// first is when four pods are asked for; the next four come a period later.
		first time.Duration
	}{
		"it times out but lands": {[]fate{landsUnanswered}, time.Second},
		"it is refused":          {[]fate{refused, refused, refused, refused, refused}, 6 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				api := newAPI(t, 1, func(s *scaler.Settings) { s.Policy.Up = pods(4, 30*time.Second) })
				api.fates = c.fates
				p := api.start(true)
				p.staleCache = true // It must find out for itself.
				api.setLoad(100)
				api.pass(c.first, p)
				api.wantReplicas(5)
				landed := api.writes[0].at
				api.pass(landed+29*time.Second-time.Since(api.began), p)
				api.wantReplicas(5)
				api.pass(3*time.Second, p)
				api.wantReplicas(9)
			})
		})
	}
}

func TestAConflictWithAStatusUpdateIsRetriedAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := newAPI(t, 1, nil)
		p := api.start(true)
		api.with(func() { api.touch(func(*Target) {}) })
		api.setLoad(4)
		api.pass(time.Second, p)
		api.wantReplicas(4)
	})
}

func TestAStatusUpdateThatWasSeenCostsNoConflict(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*Target)
		tries  int
	}{
		"the status":           {func(*Target) {}, 1},
		"the count, by others": {func(t *Target) { t.Replicas = 2 }, 2},
	} {
		synctest.Test(t, func(t *testing.T) {
			api := newAPI(t, 1, nil)
			p := api.start(true)
			api.fates = []fate{accepted, accepted, accepted}
			api.touch(c.change)
			p.Touched(shop, api.target)
			p.Report(shop, observe.Report{Source: "activator", Concurrency: 4})
			api.wantReplicas(4)
			if tries := 3 - len(api.fates); tries != c.tries {
				t.Errorf("after a change of %s, growth took %d tries, want %d", name, tries, c.tries)
			}
		})
	}
}

func TestAnOldLeaderCannotUndoTheNewOne(t *testing.T) {
	for name, stillLeads := range map[string]bool{"its lease is stale": false, "it has not found out": true} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				api := newAPI(t, 2, func(s *scaler.Settings) { s.Policy.Up = pods(4, time.Hour) })
				old, next := api.start(true), api.start(false)
				api.setLoad(2)
				api.pass(2*time.Minute, old, next)

				api.with(func() { old.leads, next.leads, old.staleCache = false, true, true })
				api.setLoad(4)
				api.pass(5*time.Second, next)
				api.wantReplicas(4)

				// From its own view of two pods and no move it would ask for six, and then ten.
				api.with(func() { old.leads, next.leads = stillLeads, false })
				writes := len(api.writes)
				api.setLoad(50)
				api.pass(time.Minute, old)
				if !stillLeads && len(api.writes) != writes {
					t.Errorf("it wrote: %v", api.writes[writes:])
				}
				if api.target.Replicas > 6 {
					t.Errorf("the velocity was spent twice: %v", api.writes)
				}
			})
		})
	}
}

func TestAStandbyIsWarmAndSilent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := newAPI(t, 9, nil)
		standby := api.start(false)
		api.setLoad(3)
		api.pass(5*time.Minute, standby)
		if len(api.writes) > 0 || api.scrapes > 0 {
			t.Fatalf("a standby made %d writes and %d scrapes", len(api.writes), api.scrapes)
		}
		// It has seen a whole window, so it need not wait for another.
		api.with(func() { standby.leads = true })
		api.pass(4*time.Second, standby)
		api.wantReplicas(3)
	})
}

func TestNothingIsReplayedAfterAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := newAPI(t, 2, nil)
		p := api.start(true)
		api.setLoad(2)
		api.pass(2*time.Minute, p)
		before := len(api.writes)

		api.with(func() { api.away = true })
		api.setLoad(50)
		api.pass(time.Minute, p)
		api.setLoad(5)
		api.pass(4*time.Minute, p)
		api.with(func() { api.away = false })
		api.pass(time.Minute, p)
		for _, w := range api.writes[before:] {
			if w.replicas != 5 {
				t.Errorf("writes: %v", api.writes[before:])
			}
		}
		api.wantReplicas(5)
	})
}

func TestAnUnreadableRecordMeansHold(t *testing.T) {
	for _, text := range []string{"{", `{"v":2,"replicas":7}`, `{"v":1,"replicas":-7}`} {
		synctest.Test(t, func(t *testing.T) {
			api := newAPI(t, 7, func(s *scaler.Settings) { s.Policy.Down = pods(100, 10*time.Minute) })
			api.target.Record = text
			p := api.start(true)
			if p.sync().Unreadable == "" {
				t.Errorf("%s: nothing is reported", text)
			}
			api.setLoad(2)
			api.pass(10*time.Minute-time.Second, p)
			api.wantReplicas(7)
			api.pass(5*time.Second, p)
			api.wantReplicas(2)
			if got := p.sync().Unreadable; got != "" || !strings.HasPrefix(api.target.Record, `{"v":1,"replicas":2`) {
				t.Errorf("%s: the record is now %s, and the complaint %q", text, api.target.Record, got)
			}
		})
	}
}

func TestAChangeByHandIsPutRight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := newAPI(t, 3, func(s *scaler.Settings) { s.Policy.Min = 3 })
		p := api.start(true)
		api.pass(2*time.Minute, p)
		for _, byHand := range []int32{0, 40} {
			api.with(func() { api.touch(func(t *Target) { t.Replicas = byHand }) })
			api.pass(5*time.Second, p)
			api.wantReplicas(3)
		}
	})
}
