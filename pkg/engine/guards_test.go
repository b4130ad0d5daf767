package engine

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

func TestALaggingCacheUndoesNoWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := newAPI(t, 1, func(s *scaler.Settings) { s.Policy.Up = pods(4, 30*time.Second) })
		api.lag = 5 * time.Second
		p := api.start(true)
		api.setLoad(100)
		api.pass(40*time.Second, p)
		api.wantReplicas(9)

		moves, _ := p.Moves(shop, api.began, 100)
		if len(moves) != 2 || slices.ContainsFunc(moves, func(m Move) bool { return m.Reason == ByOther }) {
			t.Errorf("the journal has %+v, want its own two moves", moves)
		}
		if api.tries != len(api.writes) {
			t.Errorf("%d writes took %d tries", len(api.writes), api.tries)
		}
	})
}

// A standby has followed the activators for minutes, and they tell of less load than there are pods.
func TestATakeoverRemovesNoPodThatServesPastTheActivator(t *testing.T) {
	for name, c := range map[string]struct {
		serve bool
		round observe.Scrape
		holds time.Duration
	}{
		"no pod answers": {round: observe.Scrape{Asked: 6}, holds: 10 * time.Minute},
		"the activator is out of the path, and the load is in a lull": {serve: true, round: observe.Scrape{Asked: 6, Answered: 6}, holds: 55 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				api := newAPI(t, 6, nil)
				api.serve, api.round = c.serve, c.round
				standby := api.start(false)
				api.setLoad(1)
				api.pass(5*time.Minute, standby)
				api.with(func() { standby.leads = true })
				api.pass(c.holds, standby)
				api.wantReplicas(6)

				api.with(func() { api.round.Answered = 6 })
				api.pass(20*time.Second, standby)
				api.wantReplicas(1)
			})
		})
	}
}

func TestAProbeFromBeforeARequestAllowsNoScaleToZero(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := newAPI(t, 1, func(s *scaler.Settings) { s.Sizing.Window = 6 * time.Second })
		api.probes = make(chan bool)
		p := api.start(true)
		api.pass(time.Minute, p) // The first probe is now under way.

		// While it is, the Revision turns active, when the activator may leave its path, and inactive again.
		api.setLoad(1)
		api.pass(5*time.Second, p)
		api.setLoad(0)
		api.pass(time.Minute, p)
		api.probes <- true
		api.pass(time.Minute, p)
		api.wantReplicas(1)

		api.probes <- true
		api.wantReplicas(0)
	})
}
