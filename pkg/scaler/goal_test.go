package scaler

import (
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand/goal"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/lifecycle"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe/starts"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

// queueing is a Revision with a wait goal, whose even requests take a second and whose pods start at once.
type queueing struct {
	*Scaler
	now     time.Duration
	world   World
	waiting float64
	plan    Plan
}

func newQueueing() *queueing {
	settings := Settings{
		Sizing:    demand.Sizing{Capacity: 1, Target: 0.7, Slots: 1, Window: time.Minute, Goal: goal.Goal{Percentile: 95, Limit: 2 * time.Second}},
		Lifecycle: lifecycle.Config{BurstCapacity: -1, ActivatorCapacity: 100, ProgressDeadline: time.Hour},
	}
	return &queueing{Scaler: Recover(0, settings, Found{Phase: lifecycle.Active, Initialized: true}, Memory{}, 1), world: World{StartTime: time.Second}}
}

func (q *queueing) play(d time.Duration, rate float64) *Plan {
	for range d / time.Second {
		q.now += time.Second
		q.world.Ready = q.Replicas()
		inFlight := q.waiting + rate
		q.waiting = max(0, inFlight-float64(q.world.Ready))
		q.Report(q.now, observe.Report{Source: "activator", Concurrency: inFlight, Requests: rate})
		if q.plan.ScrapeEvery > 0 {
			q.Scraped(q.now, observe.Scrape{Asked: q.world.Ready, Answered: q.world.Ready})
		}
		q.plan = alone(q.Scaler, q.now, q.world)
		q.Scaled(q.now, q.plan.Replicas)
	}
	return &q.plan
}

func TestAGoalNeedsNoMarginOnEvenLoadAndSleepsWithout(t *testing.T) {
	q := newQueueing()
	if p := q.play(time.Hour, 20); p.Replicas < 20 || p.Replicas > 22 || p.Load.Basis != demand.ForGoal || p.Load.Goal.Over {
		t.Errorf("a load of 20 has %d pods, %+v", p.Replicas, p.Load.Goal)
	}
	if p := q.play(61*time.Minute, 0); p.Load.Pods != 0 {
		t.Errorf("an hour with no request leaves %+v", p.Load)
	}
	if p := q.play(time.Second, 1); p.Load.Present == 0 {
		t.Errorf("a first request gives %+v", p.Load)
	}
}

func TestACeilingIsNamedAndAMissedGoalBuysNoFleetFarAboveTheLoad(t *testing.T) {
	q := newQueueing()
	q.Settings().Policy.Max = 19
	if miss := q.play(30*time.Minute, 20).Miss(); miss.Reason != rules.ByMaxScale {
		t.Errorf("under max-scale: %+v, %+v", miss, q.plan.Load.Goal)
	}
	q.world.Shortage = rollout.NoNode
	if miss := q.play(time.Second, 20).Miss(); miss.Reason != ByHeldBack {
		t.Errorf("a higher ceiling would bring no pod, and it says %+v", miss)
	}
	q.world.Shortage, q.Settings().Policy.Max = rollout.NoShortage, 0
	q.play(10*time.Minute, 20)
	if p := q.play(time.Second, 20); p.Replicas > 28 || p.Miss() != (Miss{}) || !p.Load.Goal.Over {
		t.Errorf("ten minutes after it is lifted: %d pods, %+v, %+v", p.Replicas, p.Miss(), p.Load.Goal)
	}
}

func TestWhatAGoalLearnedOutlivesTheScaler(t *testing.T) {
	q := newQueueing()
	pods := q.play(time.Hour, 20).Replicas
	stored := q.Memory(q.now, pods)
	q.play(time.Hour, 20)
	if later := q.Memory(q.now, pods); later.Outdates(&stored) || !stored.Outdates(&Memory{ServiceTime: stored.ServiceTime}) {
		t.Errorf("%+v then %+v: want only the first to be written", stored.Goal, later.Goal)
	}

	found := Found{Phase: lifecycle.Active, Initialized: true}
	for name, next := range map[string]func() *Scaler{
		"a restart": func() *Scaler { return Recover(q.now, *q.Settings(), found, stored, pods) },
		"a deploy": func() *Scaler {
			s := Recover(q.now, *q.Settings(), found, Memory{}, pods)
			s.Inherit(q.now, q.Scaler)
			return s
		},
	} {
		successor := &queueing{Scaler: next(), now: q.now, world: q.world}
		successor.play(10*time.Second, 0)
		for range 120 {
			if p := successor.play(time.Second, 20); p.Replicas < 20 || p.Replicas > pods+1 || p.Load.Goal.Learning {
				t.Fatalf("after %s: %d pods, where there were %d; %+v", name, p.Replicas, pods, p.Load.Goal)
			}
		}
	}
}

func TestAnUnroutedRevisionDropsItsGoalButNotWhatItLearned(t *testing.T) {
	q := newQueueing()
	q.play(10*time.Minute, 20)
	q.world.Unrouted = true
	if p := q.play(20*time.Second, 0); p.Load.Pods != 0 || q.Memory(q.now, 0).Goal == nil {
		t.Errorf("got %+v and the memory %+v", p.Load, q.Memory(q.now, 0).Goal)
	}
}

func BenchmarkASecondWithAndWithoutAGoal(b *testing.B) {
	for _, name := range []string{"default", "goal"} {
		b.Run(name, func(b *testing.B) {
			q := newQueueing()
			q.world.StartTime = 5 * time.Second
			if name == "default" {
				q.Settings().Sizing.Goal = goal.Goal{}
			}
			for b.Loop() {
				q.play(time.Second, float64(5+q.now/time.Second%600/15))
			}
		})
	}
}

func TestATakeoverUnderAGoalChangesNoCount(t *testing.T) {
	found := Found{Phase: lifecycle.Active, Initialized: true}
	for _, after := range []time.Duration{20 * time.Second, 70 * time.Second, 90 * time.Second, 5 * time.Minute} {
		leader := newQueueing()
		leader.play(20*time.Minute, 2)
		pods, stored := leader.Replicas(), leader.Memory(leader.now, leader.Replicas())
		// The standby began later, as it does after any earlier takeover.
		standby := &queueing{Scaler: Recover(leader.now, *leader.Settings(), found, stored, pods), now: leader.now, world: leader.world}
		standby.play(after, 2)
		standby.Scaled(standby.now, pods)
		standby.TakeOver(standby.now, found, stored, pods)
		standby.Scraped(standby.now, observe.Scrape{Asked: pods, Answered: pods})
		if standby.plan = alone(standby.Scaler, standby.now, standby.world); standby.plan.Replicas != pods {
			t.Errorf("%v after it began, it takes over with %d pods, where there were %d", after, standby.plan.Replicas, pods)
		}
		for second := range 10 {
			if p := standby.play(time.Second, 2); p.Replicas != pods {
				t.Errorf("%v after it began: %d pods %d s after the takeover, where there were %d", after, p.Replicas, second+1, pods)
			}
		}
	}
}

func TestOnePodThatWasPendingForAnHourKeepsNoFleetForHours(t *testing.T) {
	var estimate starts.Estimate
	estimate.Observe(0, 0, 20*time.Second)
	estimate.Observe(time.Minute, time.Hour, time.Minute+time.Hour)
	q := newQueueing()
	q.world.StartTime = estimate.Time()
	q.play(time.Hour, 40)
	if p := q.play(15*time.Minute, 2); p.Replicas > 4 {
		t.Errorf("15 minutes after the load went from 40 to 2 there are %d pods", p.Replicas)
	}
}
