package engine

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/lifecycle"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

// shadowOf returns a function that lets seconds pass under a load, while the
// other autoscaler has some pods, and returns the Shadow's plan.
func shadowOf(t *testing.T, policy rules.Policy) func(seconds int, requests float64, pods int32) scaler.Plan {
	settings := newAPI(t, 0, func(s *scaler.Settings) { s.Policy = policy }).settings
	s := NewShadow(Readers{
		Leads: func(string) bool { return true }, Changed: func(Key) {},
		Scrape: func(context.Context, Key) observe.Scrape { return observe.Scrape{Asked: 1, Answered: 1} },
	}, zap.NewNop().Sugar())
	s.SetUnheard(false)
	go s.Run(t.Context())
	return func(seconds int, requests float64, pods int32) scaler.Plan {
		for range seconds {
			s.Follow(shop, &Observation{
				UID: "first", Settings: settings, Target: Target{Replicas: pods},
				World: scaler.World{Ready: pods}, Found: scaler.Found{Phase: lifecycle.Active, Initialized: true},
			})
			s.Report(shop, observe.Report{Source: "activator", Concurrency: requests})
			time.Sleep(time.Second)
			synctest.Wait()
		}
		snapshot, _ := s.Snapshot(shop, "first")
		return snapshot.Plan
	}
}

func TestAShadowFollowsItsOwnMoves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pass := shadowOf(t, rules.Policy{Up: pods(2, time.Minute)})
		pass(5, 1, 1)
		for _, want := range []int32{3, 5, 7} {
			if plan := pass(30, 20, 29); plan.Replicas != want || plan.Reason != rules.ByUpVelocity {
				t.Fatalf("%d pods by %s, want %d by the velocity", plan.Replicas, plan.Reason, want)
			}
			pass(31, 20, 29)
		}
	})
}

func TestAShadowGoesToSleepThoughItsPodsNeverCame(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pass := shadowOf(t, rules.Policy{Buffer: rules.Buffer{Pods: 2, IdleTimeout: time.Minute}})
		if plan := pass(30, 0, 0); plan.Replicas != 2 {
			t.Fatalf("%d pods, want the buffer's 2", plan.Replicas)
		}
		if plan := pass(150, 0, 0); plan.Replicas != 0 || !plan.Asleep {
			t.Errorf("%d pods by %s, asleep %v", plan.Replicas, plan.Reason, plan.Asleep)
		}
	})
}
