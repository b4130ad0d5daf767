package engine

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/lifecycle"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

func TestAHangingSourceIsAskedOnceAndDelaysNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var polls [observe.Sources]atomic.Int32
		s := NewShadow(Readers{
			Leads: func(string) bool { return true }, Changed: func(Key) {},
			Scrape: func(context.Context, Key) observe.Scrape { return observe.Scrape{} },
			Measure: func(ctx context.Context, _ Key, poll observe.Poll) []observe.Usage {
				if polls[poll.Source].Add(1); poll.Source == observe.MetricsAPI {
					<-ctx.Done()
					return nil
				}
				return []observe.Usage{{Used: 3, Measured: 1}}
			},
		}, zap.NewNop().Sugar())
		go s.Run(t.Context())
		settings := newAPI(t, 1, nil).settings
		settings.Sizing.Extra = []observe.Measure{{Name: observe.CPUName, Unit: observe.Percent, Target: 70}, {Name: "jobs", Target: 1}}
		s.Follow(shop, &Observation{
			UID: "first", Settings: settings, World: scaler.World{Ready: 1}, Target: Target{Replicas: 1},
			Found: scaler.Found{Phase: lifecycle.Active, Initialized: true},
		})
		time.Sleep(time.Minute + tickEvery/2)

		facts, _ := s.Snapshot(shop, "first")
		if api, app := polls[observe.MetricsAPI].Load(), polls[observe.App].Load(); api != 1 || app != 30 || facts.Plan.Replicas != 3 {
			t.Errorf("%d polls of the metrics API, %d of the app, and %d pods; want 1, 30 and 3", api, app, facts.Plan.Replicas)
		}
	})
}
