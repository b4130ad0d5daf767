package scaler

import (
	"fmt"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand/capacity"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/lifecycle"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

var active = Found{Phase: lifecycle.Active, Initialized: true}

// slowing is a Revision on Serving's defaults, whose pods manage five requests a second and start at once.
type slowing struct {
	Member
	service  Service
	snapshot Snapshot
	now      time.Duration
	load     float64
}

func slowingAt(now time.Duration, s *Scaler) *slowing {
	w := &slowing{Member: Member{Scaler: s, World: World{StartTime: time.Second}}, now: now}
	w.snapshot.Members = []*Member{&w.Member}
	return w
}

// newSlowing has had five minutes of 12 requests a second.
func newSlowing(learn bool) *slowing {
	w := slowingAt(0, Recover(0, Settings{
		Sizing:    demand.Sizing{Capacity: 100, Target: 70, Window: time.Minute, Learn: learn},
		Lifecycle: lifecycle.Config{BurstCapacity: 211, ActivatorCapacity: 100, ProgressDeadline: time.Hour},
	}, active, Memory{}, 1))
	w.play(5*time.Minute, 12)
	return w
}

func (w *slowing) play(d time.Duration, rate float64) *Plan {
	for range d / time.Second {
		w.now += time.Second
		w.World.Ready = w.Replicas()
		w.load = max(rate/5, w.load+rate-5*float64(w.World.Ready))
		w.Report(w.now, observe.Report{Source: "activator", Concurrency: w.load, Requests: rate})
		w.Scraped(w.now, observe.Scrape{Asked: w.World.Ready, Answered: w.World.Ready})
		w.service.Step(w.now, &w.snapshot)
		w.Scaled(w.now, w.Plan.Replicas)
	}
	return &w.Plan
}

func TestPodsThatSlowKeepTheActivatorInThePathUnlessTheServiceSaysOtherwise(t *testing.T) {
	w := newSlowing(true)
	if p := w.play(5*time.Minute, 12); p.Replicas != 4 || p.Load.Basis != demand.AtCapacity || w.path.Serve {
		t.Errorf("%d pods, %+v, and %+v", p.Replicas, p.Load, w.path)
	}
	w.Settings().Lifecycle.BurstCapacity, w.Settings().Lifecycle.BurstCapacitySet = 0, true
	if p := w.play(time.Minute, 12); p.Replicas != 4 || !w.path.Serve {
		t.Errorf("with its own burst capacity: %d pods, and %+v", p.Replicas, w.path)
	}
}

func TestATakeoverKeepsThePodsOfALearnedCapacity(t *testing.T) {
	for _, after := range []time.Duration{0, 20 * time.Second, 5 * time.Minute} {
		leader := newSlowing(true)
		pods, stored := leader.Replicas(), leader.Memory(leader.now, leader.Replicas())
		standby := slowingAt(leader.now, Recover(leader.now, *leader.Settings(), active, stored, pods))
		standby.play(after, 12)
		standby.TakeOver(standby.now, active, stored, pods)
		for second := range 300 {
			if p := standby.play(time.Second, 12); p.Replicas != 4 {
				t.Fatalf("%v after it began: %d pods %d s after the takeover, where there were %d", after, p.Replicas, second+1, pods)
			}
		}
	}
}

// The leader takes a new Revision over as soon as it sees it, and finds no record.
func TestASuccessorKeepsItsForerunnersCapacityUntilARecordWithdrawsIt(t *testing.T) {
	old := newSlowing(true)
	next := Recover(old.now, *old.Settings(), Found{}, Memory{}, 1)
	next.Inherit(old.now, old.Scaler)
	next.TakeOver(old.now, Found{}, Memory{}, 1)
	stored := next.Memory(old.now, 1)
	if want := old.Memory(old.now, 4).Capacity; stored.Capacity != want || want.Capacity == 0 {
		t.Errorf("it has %+v, and its forerunner %+v", stored.Capacity, want)
	}
	stored.Capacity = capacity.Memory{}
	if next.Restore(old.now, stored, 1); next.Memory(old.now, 1).Capacity.Capacity != 0 {
		t.Error("it keeps a capacity that the leader has dropped")
	}
}

func TestALearnedCapacityIsWrittenOnceAndForgottenWhenTurnedOff(t *testing.T) {
	w := newSlowing(true)
	w.play(5*time.Minute, 12)
	stored := w.Memory(w.now, w.Replicas())
	w.play(10*time.Minute, 12)
	if now := w.Memory(w.now, w.Replicas()); stored.Capacity.Capacity == 0 || now.Outdates(&stored) {
		t.Errorf("stored %+v, and then has %+v", stored, now)
	}
	w.Settings().Sizing.Learn = false
	p := w.play(2*time.Second, 12)
	if now := w.Memory(w.now, w.Replicas()); p.Load.Pods != 1 || now.Capacity.Capacity != 0 || !now.Outdates(&stored) {
		t.Errorf("turned off, it needs %d pods and has %+v", p.Load.Pods, now)
	}
}

func (w *slowing) wave() { w.play(time.Second, float64(5+w.now/time.Second%600/15)) }

func TestADecisionAtALearnedCapacityDoesNotAllocate(t *testing.T) {
	w := newSlowing(true)
	if n := testing.AllocsPerRun(5, func() {
		for range 3000 {
			w.wave()
		}
	}); n != 0 || w.Plan.Load.Found.Capacity == 0 {
		t.Errorf("3,000 seconds made %v allocations, with %+v", n, w.Plan.Load.Found)
	}
}

// With a rate of 2 the pods never fill, so nothing is learned.
func BenchmarkASecondWithAndWithoutLearning(b *testing.B) {
	for _, rate := range []float64{2, 12} {
		for _, learn := range []bool{false, true} {
			b.Run(fmt.Sprintf("rate=%v/learn=%v", rate, learn), func(b *testing.B) {
				w := newSlowing(learn && rate > 5)
				w.Settings().Sizing.Learn, w.load = learn, 0
				for b.Loop() {
					w.play(time.Second, rate)
				}
			})
		}
	}
}
