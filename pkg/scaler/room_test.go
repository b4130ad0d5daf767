package scaler

import (
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
)

func TestAQuotaIsNeverAskedForMoreThanItHasAdmitted(t *testing.T) {
	s := deploying(t, 3, 1)
	s.pass(0)
	s.next.Shortage = rollout.NoQuota
	s.after(0, "unproven", "4* 1")

	s.next.Shortage = rollout.NoShortage
	s.next.has(1, 1)
	s.after(10*second, "proven", "3* 1")
	s.old.has(3, 3)
	s.old.Terminating = 1
	s.after(second, "while the spare pod drains", "3* 1")
	if p := s.next.Plan.Role.Progress; p.Freeing != 1 || p.Other != "old" || p.Advice != 3*time.Minute {
		t.Errorf("it tells of %+v", p)
	}
	s.old.Terminating = 0
	s.after(30*second, "once it has gone", "3* 2")
	s.next.has(2, 2)
	s.after(0, "with what fits", "3* 2*")
}

// As with a node selector that matches nothing.
func TestSparePodsComeBackIfGivingThemUpDoesNotHelp(t *testing.T) {
	s := deploying(t, 3, 1)
	s.next.Placed, s.next.Shortage = 0, rollout.NoNode
	s.after(0, "one makes way", "3* 4")
	s.old.has(3, 3)
	s.old.Terminating = 1
	if s.pass(30 * second); s.next.Plan.Role.Progress.Stuck {
		t.Error("it is told to add room while a pod drains for it")
	}
	s.old.Terminating = 0
	s.after(20*second, "no busy one does", "3* 4")
	if s.after(45*second, "in the end", "4* 1"); !s.next.Plan.Role.Progress.Stuck {
		t.Error("it does not say that there is no room")
	}
}

func TestThePlaceThatWasLeftForAFirstPodIsNotTakenBack(t *testing.T) {
	s := deploying(t, 3, 1)
	s.next.Placed, s.next.Shortage = 0, rollout.NoNode
	s.pass(0)
	s.old.has(3, 3)
	s.old.Terminating, s.old.load = 1, 4
	if s.pass(25 * second); s.old.Plan.Replicas != 3 {
		t.Errorf("the old Revision asks for %d", s.old.Plan.Replicas)
	}
}

// As when one node has the image, and the others must pull it.
func TestPodsThatAreStartingAreWaitedFor(t *testing.T) {
	s := deploying(t, 8, 0)
	s.next.has(8, 1)
	s.after(7*time.Minute, "for long", "8* 8")
	s.after(time.Minute, "but not until Serving would fail it", "8* 8*")
}

func TestPodsThatFinishLongRequestsAreWaitedFor(t *testing.T) {
	s := deploying(t, 5, 0, surge(1))
	s.next.has(1, 1)
	s.pass(0)
	s.old.has(3, 3)
	s.old.Terminating = 2
	s.after(4*time.Minute, "while they drain", "3* 1")
}

func TestAPodThatNeverStartsCannotHoldUpABurstyService(t *testing.T) {
	s := deploying(t, 4, 0)
	s.next.has(4, 3)
	for range 16 {
		s.old.Terminating = 1 - s.old.Terminating
		s.pass(30 * second)
	}
	s.after(0, "after four fifths of the deadline", "4* 4*")
}

func TestPodsKeptForARollbackTakeNoneThatADelayHolds(t *testing.T) {
	s := deploying(t, 2, 0, surge(1), func(set *Settings) { set.Rollout.KeepPrevious, set.Policy.DownDelay = time.Hour, time.Hour })
	s.next.serves(8, 8)
	s.Service, s.route, s.old.load = Service{}, rollout.Route{Present: rollout.Split{"new": 100}, Latest: 100, Candidates: []string{"new"}, Settled: true}, 0
	s.pass(10 * second)
	s.next.load = 2
	s.after(5*time.Minute, "once the load has fallen", "1* 8*")
}

// Pods that are kept for a rollback join one rollout to the next, which may be a day later.
func TestEachDeployFindsOutTheRoomAnew(t *testing.T) {
	s := deploying(t, 3, 0)
	s.pass(0)
	s.next.Shortage = rollout.NoQuota
	s.after(0, "at first", "3* 1")
	s.actors, s.route.Candidates = s.actors[:1], []string{"old"}
	s.deploy("newer")
	s.after(0, "the next time", "3* 3")
}

// Or the spare pod would come back, take the place that it had left, and be given up again, for ever.
func TestAPodWithNoNodeIsNoSignOfMoreRoom(t *testing.T) {
	for name, glimpse := range map[string]func(*actor){
		"before the scheduler refuses it": func(a *actor) { a.Placed, a.Nodeless = 2, 1 },
		"while it is being deleted":       func(a *actor) { a.Terminating, a.Nodeless = 1, 1 },
	} {
		s := deploying(t, 2, 2)
		s.next.Ready, s.next.Shortage = 1, rollout.NoNode
		s.after(0, "one makes way", "3* 4")
		s.old.has(3, 3)
		s.old.Terminating = 1
		glimpse(s.next)
		s.after(second, name, "3* 4")
	}
}

func TestAReplacedRevisionKeepsThePodsThatItsRequestsFill(t *testing.T) {
	s := switched(t, 4, true, surge(4))
	s.next.Settings().Rollout.Surge.Extra.Pods = 1
	s.after(5*second, "whatever the surge", "4* 1*")
}

func TestOneWhoseRequestsHangKeepsOneUnlessTheTrafficHasNone(t *testing.T) {
	for pods, want := range []int32{0, 1} {
		s := deploying(t, 1, 0, surge(0), func(set *Settings) { set.Policy.Max = 1 })
		s.hang(s.old, 20*second)
		s.next.serves(1, int32(pods))
		s.move(s.next, true)
		if s.pass(second); s.old.Plan.Decision.Desired != want {
			t.Errorf("with %d pods for the traffic, the counts are %s", pods, s.counts())
		}
	}
}

func TestARevisionWaitsForThePodThatASurgeOfZeroWillFree(t *testing.T) {
	s := switched(t, 2, true, surge(0))
	s.pass(second)
	s.deploy("newer", surge(0))
	if s.pass(second); s.actors[2].Plan.Initialized {
		t.Errorf("it is ready with no pod: %s", s.counts())
	}
}

// queuedBySurge leaves the new Revision a standing queue, as the last old pod drains.
func queuedBySurge(t *testing.T) *stage {
	s := switched(t, 4, true, surge(1))
	s.old.has(0, 0)
	s.old.load, s.old.Terminating, s.next.load, s.next.rate = 0, 1, 30, 4
	s.pass(20 * second)
	s.actors = s.actors[1:]
	s.after(2*time.Minute, "after the old pods have gone", "5*")
	return s
}

func TestTheSurgeLimitEndsWithTheQueueThatItMade(t *testing.T) {
	s := queuedBySurge(t)
	s.next.load = 4
	s.pass(5 * time.Minute)
	if stage := s.next.Plan.Role.Progress.Stage; stage != "" {
		t.Errorf("it is still %s", stage)
	}
	queuedBySurge(t).after(7*time.Minute, "or at four fifths of the deadline", "30*")
}

func TestASurgeLimitEndsWithTheOldPods(t *testing.T) {
	s := switched(t, 2, true, surge(1))
	s.old.load = 0
	s.route.Present["old"] = 0
	s.pass(2 * second)
	s.next.load, s.next.rate = 20, 20
	if s.pass(10 * second); s.next.Plan.Replicas < 10 {
		t.Errorf("beside a tagged Revision, it has %d pods for 20 requests", s.next.Plan.Replicas)
	}
}

func TestPodsThatAreStartingAreNotGivenBackForARise(t *testing.T) {
	s := deploying(t, 4, 0)
	s.pass(0)
	s.next.has(3, 0)
	s.next.Shortage = rollout.NoNode
	s.old.load, s.old.rate = 6, 6
	s.after(50*second, "within two starts", "6* 3")
	s.after(20*second, "after them", "6* 1")
}

func TestAnotherRevisionsSparePodsAreNotCountedOn(t *testing.T) {
	s := deploying(t, 2, 0)
	s.add("tagged", 3, func(set *Settings) { set.Policy.Buffer.Pods = 3 }).serves(0, 3)
	s.actors[1], s.actors[2], s.route.Present["tagged"] = s.actors[2], s.actors[1], 0
	s.next.has(1, 1)
	s.next.Shortage = rollout.NoNode
	if s.pass(0); s.next.part.Role.Progress.Freeing > 0 {
		t.Errorf("it waits for %+v", s.next.Plan.Role.Progress)
	}
	s.old.Terminating = 1 // So that the rollout does not seem futile.
	s.old.has(1, 1)
	s.after(time.Minute, "it goes with what fits", "2* 3* 1*")
}

func TestTheWaitForANodeDoesNotGrowWithTheStartsThatItDelays(t *testing.T) {
	s := deploying(t, 3, 0)
	s.pass(0)
	s.old.Terminating = 1
	s.old.has(2, 2)
	s.next.has(1, 1)
	s.next.Shortage = rollout.NoNode
	s.pass(second)
	s.next.Revision.StartTime = 3 * time.Minute
	s.after(time.Minute, "after a minute", "3* 3*")
}

func TestSparePodsGrowWithTheRoomThatNeededOnesFind(t *testing.T) {
	s := deploying(t, 4, 2)
	s.next.incomplete, s.next.Shortage = true, rollout.NoNode
	s.next.has(1, 1)
	s.pass(second)
	s.next.Shortage = rollout.NoShortage
	s.next.has(4, 1)
	s.pass(second)
	s.old.load, s.old.rate = 1, 1
	s.pass(4 * time.Minute)
	if s.next.Plan.Replicas != 3 {
		t.Errorf("it keeps %d of the pods that it has placed", s.next.Plan.Replicas)
	}
}
