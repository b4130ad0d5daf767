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
