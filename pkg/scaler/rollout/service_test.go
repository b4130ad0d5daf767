package rollout

import (
	"fmt"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

const second = time.Second

var onePerPod = demand.Sizing{Capacity: 1, Target: 1, Slots: 1, Window: time.Minute}

// fixture is a Service of the Revisions old and new, whose facts and decisions a test sets by hand.
type fixture struct {
	Service
	t         *testing.T
	now       time.Duration
	traffic   Route
	old, next actor
}

type actor struct {
	Revision
	State State
}

// deploying has old serve a load that needs busy pods, with spare more, as new is made.
func deploying(t *testing.T, busy, spare int32) *fixture {
	s := &fixture{t: t, traffic: Route{Present: Split{"old": 100}, Latest: 100, Candidates: []string{"old", "new"}, Settled: true}}
	pods := busy + spare
	s.old = actor{
		Revision{Name: "old", Sizing: onePerPod, Asked: pods, Placed: pods, Ready: pods, Initialized: true, StartTime: 10 * second},
		State{Sizing: onePerPod, Load: float64(busy), Mean: float64(busy), Busy: busy, Demand: busy, Ceiling: 100, Want: pods, Replicas: pods, Proven: true, Initialized: true},
	}
	s.next = actor{
		Revision{Name: "new", Sizing: onePerPod, Asked: 1, Placed: 1, StartTime: 10 * second},
		State{Sizing: onePerPod, Ceiling: 100, Want: busy, Replicas: 1},
	}
	return s
}

// at shows the Service everything at a time, and returns both Revisions' Bounds.
func (s *fixture) at(now time.Duration) (old, next Bounds) {
	s.now = now
	s.Observe(s.traffic, []Revision{s.old.Revision, s.next.Revision})
	s.Report(now, "old", s.old.State)
	s.Report(now, "new", s.next.State)
	return s.Bounds(now, "old"), s.Bounds(now, "new")
}

func limitOf(b Bounds) string {
	if !b.Limited {
		return "any"
	}
	return fmt.Sprint(b.Room)
}

func (s *fixture) want(what string, got, want string) {
	s.t.Helper()
	if got != want {
		s.t.Errorf("at %v, %s: got %s, want %s", s.now, what, got, want)
	}
}

func TestNeedIsScaledForThePodsSize(t *testing.T) {
	four := demand.Sizing{Target: 2.8}
	for name, c := range map[string]struct {
		from carried
		to   demand.Sizing
		want int32
	}{
		"the same":                    {carried{four, 21, 8}, four, 8},
		"half the size":               {carried{four, 21, 8}, demand.Sizing{Target: 1.4}, 15},
		"twice the size":              {carried{four, 21, 8}, demand.Sizing{Target: 5.6}, 4},
		"one large pod, nearly empty": {carried{demand.Sizing{Target: 70}, 2, 1}, onePerPod, 2},
		"a load that is not known":    {carried{four, 0, 8}, demand.Sizing{Target: 1.4}, 15},
		"another metric":              {carried{four, 21, 8}, demand.Sizing{Metric: observe.RPS, Target: 200}, 8},
		"idle":                        {carried{four, 0, 0}, onePerPod, 0},
	} {
		if got := podsFor(c.from.in(&c.to), 1); got != c.want {
			t.Errorf("%s: got %d pods, want %d", name, got, c.want)
		}
	}
}

func TestAPredecessorOfAnotherClassNeedsThePodsThatItHas(t *testing.T) {
	s := deploying(t, 6, 0)
	s.Observe(s.traffic, []Revision{s.old.Revision, s.next.Revision})
	if b := s.Bounds(0, "new"); b.Need != 6 || b.Await != 6 {
		t.Errorf("got %+v", b)
	}
}

// The Service is first looked at when the Route has changed, as it is by a process that has just started.
func TestARollbackIsSizedFromTheRouteAndGetsTheIdlePodsGPUs(t *testing.T) {
	s := deploying(t, 4, 2)
	s.traffic = Route{Present: Split{"new": 100}, Pinned: Split{"new": 100}}
	s.next.Asked, s.next.Placed, s.next.Initialized = 0, 0, true
	s.next.State = State{Sizing: onePerPod, Ceiling: 100, Proven: true, Initialized: true}
	_, next := s.at(0)
	s.want("its floor", fmt.Sprint(next.Need), "4")

	s.next.Asked, s.next.Shortage, s.next.State.Want, s.next.State.Replicas = 4, NoNode, 4, 4
	s.old.State.Busy = 0
	old, _ := s.at(second)
	s.want("while the ingress may still send requests there", limitOf(old), "1")
	s.traffic.Settled = true
	old, _ = s.at(2 * second)
	s.want("once it does not", limitOf(old), "0")

	_, next = s.at(2*second + time.Minute)
	s.want("a window later, its floor", fmt.Sprint(next.Need), "0")
}

func TestAQuotaIsNeverAskedForMoreThanItHasAdmitted(t *testing.T) {
	s := deploying(t, 3, 1)
	s.next.Asked, s.next.Shortage, s.next.State.Replicas = 3, NoQuota, 3
	old, next := s.at(0)
	s.want("unproven", limitOf(old)+" "+limitOf(next), "4 1")

	s.next.Asked, s.next.Ready, s.next.Shortage, s.next.State.Replicas, s.next.State.Proven = 1, 1, NoShortage, 1, true
	old, next = s.at(10 * second)
	s.want("proven", fmt.Sprint(limitOf(old), " ", limitOf(next), " ", next.Fits, " ", next.Progress.Advice), "3 1 2 3m0s")

	s.old.Asked, s.old.Placed, s.old.Terminating, s.old.State.Replicas = 3, 3, 1, 3
	_, next = s.at(11 * second)
	s.want("while the spare pod drains", fmt.Sprint(limitOf(next), " ", next.Progress.Freeing, " ", next.Progress.Other), "1 1 old")
	s.old.Terminating = 0
	_, next = s.at(41 * second)
	s.want("once it has gone", limitOf(next), "2")
}

func TestANodeIsWaitedForAMinute(t *testing.T) {
	s := deploying(t, 3, 0)
	s.next.Asked, s.next.Ready, s.next.Shortage, s.next.State.Replicas, s.next.State.Proven = 3, 1, NoNode, 3, true
	s.at(0)
	old, next := s.at(59 * second)
	s.want("its pods stay pending", fmt.Sprint(limitOf(old), " ", limitOf(next), " ", next.Tight), "3 any false")
	_, next = s.at(time.Minute)
	s.want("it goes with what fits", fmt.Sprint(limitOf(next), " ", next.Fits, " ", next.Hold), "1 1 false")
}

// As with a node selector that matches nothing.
func TestSparePodsComeBackIfGivingThemUpDoesNotHelp(t *testing.T) {
	s := deploying(t, 3, 1)
	s.next.Placed, s.next.Shortage = 0, NoNode
	old, _ := s.at(0)
	s.want("one makes way", limitOf(old), "3")
	s.old.Asked, s.old.Placed, s.old.State.Replicas = 3, 3, 3
	s.at(30 * second)
	old, _ = s.at(50 * second)
	s.want("no busy one does", limitOf(old), "3")
	old, next := s.at(90 * second)
	s.want("in the end", fmt.Sprint(limitOf(old), " ", next.Progress.Stuck), "any true")
}

func TestAnOvertakenRevisionTakesTrafficOnlyIfOnePodIsEnough(t *testing.T) {
	for busy, hold := range map[int32]bool{1: false, 2: true} {
		s := deploying(t, busy, 0)
		s.traffic.Candidates, s.next.Ready = append(s.traffic.Candidates, "newer"), 1
		s.Observe(s.traffic, []Revision{s.old.Revision, s.next.Revision, {Name: "newer", Sizing: onePerPod, Asked: 1}})
		if b := s.Bounds(0, "new"); b.Hold != hold || !b.Routed || b.Keep != 1 || limitOf(b) != "1" || s.Bounds(0, "newer").Need != busy {
			t.Errorf("with %d busy: got %+v", busy, b)
		}
	}
}
