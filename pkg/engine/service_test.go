package engine

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/lifecycle"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

var (
	shopService = Key{Namespace: shop.Namespace, Name: "shop"}
	shopNext    = Key{Namespace: shop.Namespace, Name: "shop-00002"}
)

// deploy tells a process of a new Revision that has one ready pod, and returns its plan. It writes nothing, as its Deployment is not the fake's.
func (p *process) deploy(oldPods int32) Status {
	sizing := p.api.settings.Sizing
	view := func() (*rollout.Route, []rollout.Revision) {
		return &rollout.Route{Present: rollout.Split{shop.Name: 100}, Latest: 100, Candidates: []string{shop.Name, shopNext.Name}, Settled: true},
			[]rollout.Revision{
				{Name: shop.Name, Sizing: sizing, Asked: oldPods, Placed: oldPods, Ready: oldPods, Initialized: true},
				{Name: shopNext.Name, Sizing: sizing, Asked: 1, Placed: 1, Ready: 1},
			}
	}
	return p.Sync(shopNext, &Observation{
		UID: "second", Settings: p.api.settings, Target: Target{Replicas: 1}, World: scaler.World{Ready: 1}, Service: shopService, Predecessor: shop.Name,
		View: view,
	})
}

func TestAStandbyKnowsTheNeedOfAServiceWhosePodsItDoesNotRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := newAPI(t, 5, func(s *scaler.Settings) { s.Policy.Initial, s.Lifecycle.BurstCapacity = 1, 0 })
		api.serve, api.round = true, observe.Scrape{Asked: 5, Answered: 5, Concurrency: 5, Requests: 5}
		standby := api.start(false)
		defer standby.kill()
		api.pass(10*time.Minute, standby)
		if got := standby.deploy(5); got.Need != 5 || got.Initialized {
			t.Errorf("the new Revision has %+v", got)
		}
	})
}

func TestAServiceIsForgottenWithItsRevisions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := newAPI(t, 2, nil)
		p := api.start(false)
		defer p.kill()
		if p.deploy(2); len(p.services) != 1 {
			t.Fatalf("there are %d Services during the deploy", len(p.services))
		}
		if p.Forget(shop); len(p.services[shopService].active) != 1 {
			t.Error("the Service still steps a Revision that is gone")
		}
		if p.Forget(shopNext); len(p.services) != 0 {
			t.Error("the Service is left")
		}
	})
}

func TestPodsCountAgainstTheSurgeBeforeTheyAreSeen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// There is no budget. The team's six GPUs are the Service's five pods and its surge.
		m := newTeam(t, 6)
		settings := func(s *scaler.Settings) {
			s.Rollout.Surge = rollout.Surge{Limited: true, Extra: rules.Buffer{Pods: 1}}
			s.Policy.Min = 5
		}
		old, next := m.add("old", 2, settings), m.add("next", 1, settings)
		var view func() (*rollout.Route, []rollout.Revision)
		sync := func(n *tenant, ready int32, found scaler.Found) {
			m.engine.Sync(Key{Name: n.name}, &Observation{
				Settings: n.settings, Target: n.target, World: scaler.World{Ready: ready}, Found: found, Service: Key{Name: "shop"}, View: view,
			})
			synctest.Wait()
		}
		see := func(placed, terminating int32) {
			view = func() (*rollout.Route, []rollout.Revision) {
				return &rollout.Route{Present: rollout.Split{old.name: 100}, Latest: 100, Candidates: []string{old.name, next.name}, Settled: true},
					[]rollout.Revision{
						{Name: old.name, Sizing: old.settings.Sizing, Asked: old.target.Replicas, Placed: placed, Ready: placed, Terminating: terminating, Initialized: true},
						{Name: next.name, Sizing: next.settings.Sizing, Asked: 1, Placed: 1, Ready: 1},
					}
			}
			sync(next, 1, scaler.Found{})
		}

		sync(old, 2, scaler.Found{Phase: lifecycle.Active, Initialized: true})
		m.want(5, 1)

		// The deploy comes before the cache shows the three new pods, and two of them make way.
		see(2, 0)
		time.Sleep(seenWithin - time.Millisecond)
		synctest.Wait()
		m.want(3, 1)

		// Their places are given out once they have been seen to go.
		see(3, 2)
		time.Sleep(10 * time.Second)
		synctest.Wait()
		m.want(3, 1)
		see(3, 0)
		m.want(3, 3)
	})
}
