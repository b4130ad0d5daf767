package engine

import (
	"context"
	"math"
	"sync/atomic"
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

// observed is a Shadow that no report reaches. Its real pods each show a load, all of which came through an activator.
type observed struct {
	*Shadow
	settings scaler.Settings
	ready    atomic.Int32
	load     atomic.Int32
}

func newObserved(t *testing.T) *observed {
	o := &observed{settings: newAPI(t, 0, func(s *scaler.Settings) { s.Lifecycle.BurstCapacity = -1 }).settings}
	o.Shadow = NewShadow(Readers{
		Leads: func(string) bool { return true }, Changed: func(Key) {},
		Scrape: func(context.Context, Key) observe.Scrape {
			ready, load := o.ready.Load(), float64(o.load.Load())
			return observe.Scrape{Asked: ready, Answered: ready, ProxiedConcurrency: load, ProxiedRequests: load}
		},
	}, zap.NewNop().Sugar())
	o.SetUnheard(false)
	go o.Run(t.Context())
	return o
}

func (o *observed) pass(seconds int, asked, ready, load int32) Sample {
	o.ready.Store(ready)
	o.load.Store(load)
	for range seconds {
		o.Follow(shop, &Observation{
			UID: "first", Settings: o.settings, Target: Target{Replicas: asked},
			World: scaler.World{Ready: ready, Unrelayed: true}, Found: scaler.Found{Phase: lifecycle.Active, Initialized: true},
		})
		time.Sleep(time.Second)
		synctest.Wait()
	}
	sample, _ := o.Sample(shop)
	return sample
}

func TestAnObserverCountsWhatThePodsShow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := newObserved(t)
		if s := o.pass(200, 9, 9, 3); s.Replicas != 3 || math.Abs(s.Arrived-600) > 10 || s.Waits.Seconds > 0 {
			t.Errorf("three requests on nine pods: %+v", s)
		}
		// Full pods may hide a queue.
		if s := o.pass(20, 4, 4, 4); s.Replicas != 6 {
			t.Errorf("for four full pods it would have %d", s.Replicas)
		}
	})
}

func TestAnObserverEstimatesAWakeByThePodsThatItAsksFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := newObserved(t)
		// Neither a first start nor a pod that turns unready is a wake.
		o.pass(10, 1, 0, 0)
		o.pass(10, 1, 1, 0)
		o.pass(10, 1, 0, 0)
		if s := o.pass(300, 0, 0, 0); s.Arrived != 0 || s.Replicas != 0 {
			t.Fatalf("with no wake: %+v", s)
		}
		if s := o.pass(20, 1, 0, 0); s.Replicas != 1 || s.InFlight != 1 {
			t.Errorf("during a wake: %+v", s)
		}
		if s := o.pass(10, 1, 1, 0); s.Arrived != 1 || s.InFlight != 0 || math.Abs(s.Waits.Seconds-20) > 2 {
			t.Errorf("after a wake of 20 s: %+v", s)
		}

		// Six pods of one slot are for six requests. Two of them come up, and take two a second.
		o.pass(300, 0, 0, 0)
		if s := o.pass(10, 6, 0, 0); s.InFlight != 6 {
			t.Errorf("during a wake to six pods: %+v", s)
		}
		if s := o.pass(1, 6, 2, 2); s.InFlight <= 2 {
			t.Errorf("nothing waits behind two full pods: %+v", s)
		}
		o.pass(2, 6, 2, 2)
		if s := o.pass(10, 6, 6, 0); math.Abs(s.Arrived-7) > 0.01 || s.InFlight != 0 {
			t.Errorf("after it: %+v", s)
		}
	})
}

// The model would otherwise pay for a window that a real pod would not have stayed for, and be spared cold starts by it.
func TestAShadowsPodGoesOnTimeThoughTheRealOneWentFirst(t *testing.T) {
	zeroAfter := func(realFor int) (seconds int) {
		synctest.Test(t, func(t *testing.T) {
			pass := shadowOf(t, rules.Policy{DownDelay: 3 * time.Minute})
			pass(30, 1, 1)
			for pods := int32(1); pass(1, 0, pods).Replicas > 0; seconds++ {
				if seconds == realFor {
					pods = 0
				}
			}
		})
		return seconds
	}
	if alone, beside := zeroAfter(10), zeroAfter(1000); alone != beside {
		t.Errorf("it goes after %d s, and beside a real pod after %d s", alone, beside)
	}
}
