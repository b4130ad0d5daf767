package engine

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/lifecycle"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

const timerPeriod = 10 * time.Minute

func prewarmed(s *scaler.Settings) { s.Prewarm = true }

// ring makes one call, and then leaves the processes alone until just before the next.
func (a *fakeAPI) ring(processes ...*process) {
	began := time.Now()
	a.setLoad(1)
	a.pass(time.Second, processes...)
	a.setLoad(0)
	a.pass(3*time.Minute, processes...)
	a.wantReplicas(0)
	time.Sleep(timerPeriod - time.Since(began))
}

func TestASleepingServiceWakesItselfForACall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := newAPI(t, 0, prewarmed)
		p := api.start(true)
		defer p.kill()
		var steps []time.Duration
		p.OnStep(func(Key) { steps = append(steps, time.Since(api.began)%timerPeriod) })
		for range 3 {
			api.ring(p)
		}
		api.wantReplicas(1)
		for _, at := range steps {
			if 4*time.Minute < at && at < 8*time.Minute {
				t.Fatalf("it took a step %v after a call", at)
			}
		}
		if len(api.writes) > 8 {
			t.Errorf("it wrote %v", api.writes)
		}
	})
}

func TestATimerIsStillExpectedAfterATakeoverAndARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := newAPI(t, 0, prewarmed)
		leader := api.start(true)
		api.ring(leader)
		api.ring(leader)
		api.setLoad(1)
		api.pass(time.Second, leader)
		api.setLoad(0)
		api.pass(3*time.Minute, leader)

		standby := api.start(false)
		leader.kill()
		api.with(func() { standby.leads = true })
		standby.sync()
		time.Sleep(3*timerPeriod - time.Since(api.began))
		api.wantReplicas(1)
		api.ring(standby)

		// Nobody runs for five calls.
		api.pass(3*time.Minute, standby)
		standby.kill()
		time.Sleep(5 * timerPeriod)
		next := api.start(true)
		defer next.kill()
		api.wantReplicas(0)
		time.Sleep(10*timerPeriod - time.Since(api.began))
		api.wantReplicas(1)
	})
}

func TestAServiceThatStaysUpIsSeldomWritten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := newAPI(t, 1, func(s *scaler.Settings) { s.Prewarm, s.Policy.Min = true, 1 })
		p := api.start(true)
		defer p.kill()
		for range 30 {
			api.setLoad(1)
			api.pass(time.Second, p)
			api.setLoad(0)
			api.pass(119*time.Second, p)
		}
		if len(api.writes) > 6 || !strings.Contains(api.target.Record, `"period":120000`) {
			t.Errorf("in an hour it wrote %v, and last %s", api.writes, api.target.Record)
		}
	})
}

func TestAServiceThatIsNotPrewarmedLearnsAndStoresNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := newAPI(t, 0, nil)
		p := api.start(true)
		defer p.kill()
		for range 4 {
			api.ring(p)
		}
		api.wantReplicas(0)
		if s := p.services[shopService]; s.state.Learner() != nil || len(s.active) > 0 || strings.Contains(api.target.Record, "prewarm") {
			t.Errorf("it has %d active Revisions, and stored %s", len(s.active), api.target.Record)
		}
	})
}

func TestWhatWasLearnedInShadowMovesWithTheRevision(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := newAPI(t, 0, prewarmed)
		s := NewShadow(Readers{
			Leads: func(string) bool { return true }, Changed: func(Key) {},
			Scrape: func(context.Context, Key) observe.Scrape { return observe.Scrape{} },
		}, zap.NewNop().Sugar())
		s.SetUnheard(false)
		go s.Run(t.Context())
		s.Follow(shop, &Observation{UID: api.uid, Settings: api.settings, Found: scaler.Found{Phase: lifecycle.Inactive, Initialized: true}})
		for range 3 {
			time.Sleep(timerPeriod)
			s.Report(shop, observe.Report{Source: "activator", Concurrency: 1, Requests: 1})
		}
		time.Sleep(time.Minute)
		p := api.start(true)
		defer p.kill()
		if p.Forget(shop); s.HandOver(shop, p.Engine) {
			t.Error("it was handed to an Engine that does not know the Revision")
		}
		if p.sync(); !s.HandOver(shop, p.Engine) {
			t.Fatal("it was not handed over")
		}
		time.Sleep(timerPeriod / 2)
		api.wantReplicas(0)
		time.Sleep(4*timerPeriod - time.Since(api.began))
		api.wantReplicas(1)
	})
}
