package engine

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
)

func TestRefusedWritesBackOffAndShow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := newAPI(t, 2, nil)
		api.fates = slices.Repeat([]fate{refused}, 1000)
		p := api.start(true)
		api.setLoad(6)
		api.pass(3*time.Second, p)
		if got := p.sync().Unwritten; got != (Unwritten{}) {
			t.Errorf("a few refusals show as %+v", got)
		}
		api.pass(10*time.Minute, p)
		if got, want := p.sync().Unwritten, (Unwritten{Cause: "denied", Refused: true, Replicas: 2}); got != want {
			t.Errorf("the status has %+v, want %+v", got, want)
		}
		if api.tries > 60 {
			t.Errorf("%d tries in ten minutes", api.tries)
		}

		api.with(func() { api.fates = nil })
		api.pass(longestPause+time.Second, p)
		api.wantReplicas(6)
		if got := p.sync().Unwritten; got != (Unwritten{}) {
			t.Errorf("after a write the status has %+v", got)
		}
	})
}

func TestGrowthDoesNotWaitBehindARefusedScaleDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := newAPI(t, 4, nil)
		api.fates = slices.Repeat([]fate{refused}, 1000)
		p := api.start(true)
		api.setLoad(1)
		api.pass(10*time.Minute, p)
		if marks := len(api.marked); marks > api.tries {
			t.Errorf("pods were marked %d times for %d tries", marks, api.tries)
		}
		for tries := api.tries; api.tries == tries; {
			api.pass(time.Second, p)
		}
		api.with(func() { api.fates = nil })
		api.setLoad(9)
		api.pass(2*time.Second, p)
		api.wantReplicas(9)
	})
}

func TestARefusalIsForgottenWithTheNeedToWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := newAPI(t, 2, func(s *scaler.Settings) { s.Policy.Min = 3 })
		api.fates = slices.Repeat([]fate{refused}, 1000)
		p := api.start(true)
		api.pass(2*time.Minute, p)
		api.with(func() { api.settings.Policy.Min = 2 })
		api.pass(2*time.Second, p)
		if got := p.sync().Unwritten; got != (Unwritten{}) {
			t.Errorf("with nothing to write the status has %+v", got)
		}
	})
}

// A server that has just come back may refuse a write or two while its caches fill.
func TestAnOutageLeavesNoPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := newAPI(t, 2, nil)
		p := api.start(true)
		api.with(func() { api.away = true })
		api.setLoad(6)
		api.pass(10*time.Minute, p)
		if got := p.sync().Unwritten; got.Cause == "" || got.Refused {
			t.Errorf("the status has %+v", got)
		}
		api.with(func() { api.away, api.fates = false, []fate{refused, refused} })
		api.pass(3*time.Second, p)
		api.wantReplicas(6)
	})
}

func TestConflictsWithoutEndArePaced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := newAPI(t, 1, nil)
		api.fates = slices.Repeat([]fate{overtaken}, 10_000)
		p := api.start(true)
		api.setLoad(4)
		api.pass(10*time.Second, p)
		if most := 10 * 2 * maxConflicts; api.tries > most || p.sync().Unwritten.Cause == "" {
			t.Errorf("%d tries in 10 s, want %d at most; the status has %+v", api.tries, most, p.sync().Unwritten)
		}
		api.with(func() { api.fates = nil })
		api.pass(time.Second, p)
		api.wantReplicas(4)
	})
}
