package scaler

import (
	"fmt"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
)

func TestARolloutPassesThroughItsStages(t *testing.T) {
	s := deploying(t, 2, 0)
	stages := func(d time.Duration, want string) {
		t.Helper()
		s.pass(d)
		if got := fmt.Sprintf("%s/%s", s.old.Plan.Role.Progress.Stage, s.next.Plan.Role.Progress.Stage); got != want {
			t.Fatalf("at %v the stages are %s, want %s", s.now, got, want)
		}
	}
	stages(0, "Leaving/Warming")
	s.next.has(2, 2)
	stages(second, "Leaving/Receiving")

	// The Route is edited before it has moved, and then again.
	s.route.Pinned, s.route.Latest, s.route.Candidates = rollout.Split{"old": 100, "new": 0}, 0, nil
	stages(0, "/")
	s.route.Present, s.route.Pinned = rollout.Split{"new": 100}, rollout.Split{"new": 100}
	s.old.load, s.next.load = 0, 2
	stages(59*second, "Replaced/Receiving")
	stages(2*second, "Replaced/")
	s.route.Present["old"] = 0
	stages(0, "/")
}

func TestAPredecessorOfAnotherClassNeedsThePodsThatItHas(t *testing.T) {
	s := deploying(t, 6, 0)
	s.old.Scaler = nil
	if s.pass(0); s.next.Plan.Replicas != 6 || s.next.Plan.Role.Await != 6 {
		t.Errorf("got %+v", s.next.Plan.Role)
	}
}

// The Service is first looked at when the Route has changed, as it is by a process that has just started.
func TestARollbackIsSizedFromTheRouteAndGetsTheIdlePodsGPUs(t *testing.T) {
	s := deploying(t, 4, 2)
	s.Service, s.route = Service{}, rollout.Route{Present: rollout.Split{"new": 100}, Pinned: rollout.Split{"new": 100}}
	s.next.serves(0, 0)
	s.after(0, "at once", "6* 6*")

	s.next.Shortage = rollout.NoNode
	s.after(second, "while the ingress still sends requests to the old one", "4* 6*")
	s.route.Settled, s.old.load = true, 0
	s.pass(3 * second)
	if d := &s.old.Plan.Decision; d.Desired != 0 {
		t.Errorf("once it does not, that keeps %d pods for %s", d.Desired, d.Reason)
	}
}

// Under a Freeze, or while data is missing, a Revision's demand is the pods that it has.
func TestAReceiversFloorDoesNotFeedOnItself(t *testing.T) {
	s := deploying(t, 4, 0, func(set *Settings) { set.Policy.By.Freeze = "ice" })
	s.Service, s.route = Service{}, rollout.Route{Present: rollout.Split{"old": 50, "new": 50}, Pinned: rollout.Split{"old": 50, "new": 50}, Settled: true}
	s.next.serves(4, 4)
	s.after(time.Minute, "with half each", "4* 4*")
	s.route.Pinned = rollout.Split{"new": 100}
	s.after(10*second, "with all of it due", "4* 8*")
}

// A Route can be unready for good, as for want of a certificate.
func TestAnUnreadyRouteKeepsNoPodsForRequestsThatDoNotCome(t *testing.T) {
	s := deploying(t, 2, 2)
	s.next.has(4, 4)
	s.pass(second)
	s.route.Present, s.route.Candidates, s.route.Settled = rollout.Split{"new": 100}, []string{"new"}, false
	s.old.load, s.next.load = 0, 2
	s.after(25*second, "a request may yet come", "4* 4*")
	s.old.has(0, 0)
	s.after(30*second, "none has", "0* 4*")
}

func TestACanaryKeepsItsFloorUntilALateIngressSendsItRequests(t *testing.T) {
	s := deploying(t, 8, 0)
	s.next.serves(0, 0)
	half := rollout.Split{"old": 50, "new": 50}
	s.route = rollout.Route{Present: half, Pinned: half}
	s.after(5*time.Minute, "while the Route is not ready", "8* 4*")
}

func TestAnOvertakenRevisionTakesTrafficOnlyIfOnePodIsEnough(t *testing.T) {
	for busy, want := range map[int32]string{1: "1* 1* 1", 2: "2* 1 2"} {
		s := deploying(t, busy, 0)
		s.deploy("newer")
		s.next.has(1, 1)
		s.after(0, "with its pod ready", want)
	}
}

func TestAnOvertakenRevisionIsNotReadyWithAPodThatItHasGivenUp(t *testing.T) {
	s := deploying(t, 1, 0)
	s.deploy("newer")
	s.next.Scaled(s.now, 0)
	s.next.has(1, 1)
	s.after(0, "while the pod is still there", "1* 0 1")
}

// It stays the newest Revision until somebody deploys again.
func TestARevisionThatHasTimedOutEndsTheRollout(t *testing.T) {
	s := deploying(t, 2, 6, surge(1))
	s.next.Failed = true
	s.after(10*time.Minute, "until its deadline", "8* 1")
	s.after(time.Minute, "after it", "8* 0")
	if p := &s.next.Plan; p.Role.Progress.Stage != "" || !p.Asleep {
		t.Errorf("it is left with %+v", p.Role)
	}
}

func TestATaggedRevisionWithNoTrafficMustRunBeforeItIsReady(t *testing.T) {
	s := deploying(t, 1, 0)
	s.route = rollout.Route{Present: rollout.Split{"old": 100}, Pinned: rollout.Split{"old": 100, "new": 0}, Settled: true}
	s.next.Settings().Policy.By.Stop = "halt"
	s.after(time.Minute, "under a Stop", "1* 0")
}

// The work of a step is linear in the Revisions that take part in it.
func BenchmarkAStepOfTaggedRevisions(b *testing.B) {
	for _, tags := range []int{15, 60, 240} {
		b.Run(fmt.Sprint(tags), func(b *testing.B) {
			s := &stage{route: rollout.Route{Present: rollout.Split{"0": 100}, Pinned: rollout.Split{"0": 100}, Settled: true}}
			for i := range tags {
				s.route.Pinned[fmt.Sprint(i)] += 0
				s.add(fmt.Sprint(i), 1).serves(1, 1)
			}
			for b.Loop() {
				s.now += second
				s.pass(0)
			}
		})
	}
}

// switched has a warm Revision take the Route's traffic, while the old one still has its load.
func switched(t *testing.T, busy int32, settled bool, change ...func(*Settings)) *stage {
	s := deploying(t, busy, 0, change...)
	s.next.has(busy, busy)
	s.pass(second)
	s.move(s.next, settled)
	return s
}

func TestARiseWhileTheIngressIsLateIsOrderedFor(t *testing.T) {
	s := switched(t, 2, false)
	s.pass(second)
	s.old.load, s.old.rate = 8, 8
	s.old.has(8, 8)
	s.after(2*time.Minute, "the load is still on the old one", "8* 8*")
}

func TestARevisionThatRequestsStillReachIsReplacedAtFourFifthsOfTheDeadline(t *testing.T) {
	s := switched(t, 2, false, func(set *Settings) { set.Policy.Min = 5 })
	s.next.has(5, 5)
	s.after(7*time.Minute, "until then it has its floor", "5* 5*")
	s.after(70*second, "and then its load alone", "2* 5*")
}

func TestRequestsThatHangOnAReplacedRevisionAreNoWorkForAnother(t *testing.T) {
	s := deploying(t, 4, 0, func(set *Settings) { set.Sizing.Slots = 0 })
	s.hang(s.old, 20*second)
	s.next.has(1, 1)
	s.pass(second)
	s.move(s.next, true)
	s.old.rate = 0
	s.pass(30 * second)
	newer := s.deploy("newer")
	if s.pass(0); newer.Plan.Role.Need > 5 {
		t.Errorf("the next Revision needs %d pods", newer.Plan.Role.Need)
	}
	s.actors, s.route.Candidates = s.actors[:2], []string{"new"}
	if s.pass(2 * time.Minute); s.next.Plan.Role.Need > 0 {
		t.Error("the floor waits for them to move")
	}
}

func TestADeploySoonAfterAnotherIsSizedForTheLoadThatCameSince(t *testing.T) {
	s := switched(t, 2, true)
	s.old.load, s.next.load, s.next.rate = 0, 2, 2
	s.pass(10 * second)
	s.next.has(9, 9)
	s.next.load, s.next.rate = 9, 9
	s.pass(12 * second)
	newer := s.deploy("newer")
	if s.pass(0); newer.Plan.Role.Need != 9 {
		t.Errorf("it needs %d pods", newer.Plan.Role.Need)
	}
}

func TestADownDelayHoldsThePodsThatARevisionInherited(t *testing.T) {
	s := switched(t, 6, true, func(set *Settings) { set.Policy.DownDelay = time.Hour })
	s.old.load, s.next.load = 0, 1
	s.after(10*time.Minute, "after the floor has ended", "1* 6*")
}

// Those that are given up for a deploy leave callers waiting, who then send less.
func TestAFixedNumberOfCallersNeedAsManyPodsWhileTheyQueue(t *testing.T) {
	s := deploying(t, 6, 0)
	s.old.has(3, 3)
	s.old.rate = 3
	s.after(3*time.Minute, "with half of them answered", "6* 6")
}

func TestABacklogDoesNotSizeARevisionOfSmallerPods(t *testing.T) {
	s := deploying(t, 4, 0)
	s.next.Settings().Sizing.Target = 0.5
	s.old.load = 40
	if s.pass(time.Minute); s.next.Plan.Role.Need > 10 {
		t.Errorf("it needs %d pods", s.next.Plan.Role.Need)
	}
}

// As when another of the Route's targets does not exist, or a gradual rollout takes hours.
func TestTheFloorFallsWithTheLoadWhileTrafficIsStillDue(t *testing.T) {
	s := deploying(t, 8, 0)
	s.next.has(8, 8)
	s.after(time.Minute, "at first", "8* 8*")
	s.old.load, s.old.rate = 2, 2
	s.after(5*time.Minute, "once the load has fallen", "2* 2*")
}
