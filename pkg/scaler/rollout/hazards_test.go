package rollout

import (
	"fmt"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

var oneExtra = Policy{Surge: Surge{Limited: true, Extra: rules.Buffer{Pods: 1}}}

// Under a Freeze, or while data is missing, a Revision's demand is the pods that it has.
func TestAReceiversFloorDoesNotFeedOnItself(t *testing.T) {
	s := deploying(t, 4, 0)
	s.traffic = Route{Present: Split{"old": 50, "new": 50}, Pinned: Split{"old": 50, "new": 50}, Settled: true}
	s.next.Revision, s.next.State = s.old.Revision, s.old.State
	s.next.Name = "new"
	s.at(0)
	s.traffic.Pinned = Split{"new": 100}
	for i := range 5 {
		_, next := s.at(time.Duration(1+i) * second)
		s.want("its floor", fmt.Sprint(next.Need), "8")
		s.next.State.Demand, s.next.State.Want, s.next.State.Replicas = next.Need, next.Need, next.Need
	}
}

// As when one node has the image, and the others must pull it.
func TestPodsThatAreStartingAreWaitedFor(t *testing.T) {
	s := deploying(t, 8, 0)
	s.next.Asked, s.next.Placed, s.next.Ready = 8, 8, 1
	s.next.State.Replicas, s.next.State.Proven, s.next.State.Deadline = 8, true, 10*time.Minute
	s.at(0)
	_, next := s.at(7 * time.Minute)
	s.want("it waits for", fmt.Sprint(next.Await), "8")
	_, next = s.at(8 * time.Minute)
	s.want("before Serving would fail it", fmt.Sprint(next.Await), "1")
}

func TestPodsThatFinishLongRequestsAreWaitedFor(t *testing.T) {
	s := deploying(t, 5, 0)
	s.old.Asked, s.old.Placed, s.old.Ready, s.old.Terminating, s.old.State.Replicas = 3, 3, 3, 2, 3
	s.next.Ready, s.next.State.Proven, s.next.State.Policy = 1, true, oneExtra
	s.at(0)
	_, next := s.at(4 * time.Minute)
	s.want("it waits for", fmt.Sprint(min(next.Await, next.Fits)), "3")
}

func TestAPodThatNeverStartsCannotHoldUpABurstyService(t *testing.T) {
	s := deploying(t, 4, 0)
	s.next.Asked, s.next.Placed, s.next.Ready = 4, 4, 3
	s.next.State.Replicas, s.next.State.Proven, s.next.State.Deadline = 4, true, 10*time.Minute
	var next Bounds
	for now := time.Duration(0); now <= 8*time.Minute; now += 30 * second {
		s.old.Terminating = 1 - s.old.Terminating
		_, next = s.at(now)
	}
	s.want("it waits for", fmt.Sprint(next.Await), "3")
}

// It stays the newest Revision until somebody deploys again.
func TestARevisionThatHasTimedOutEndsTheRollout(t *testing.T) {
	s := deploying(t, 2, 6)
	s.next.Asked, s.next.Placed, s.next.Failed = 0, 0, true
	s.next.State = State{Policy: oneExtra, Sizing: onePerPod, Ceiling: 100}
	old, next := s.at(0)
	s.want("the serving one's limit, and its own part", fmt.Sprintf("%s %q %t", limitOf(old), next.Progress.Stage, next.Hold), `any "" true`)
}

func TestPodsKeptForARollbackTakeNoneThatADelayHolds(t *testing.T) {
	s := deploying(t, 2, 0)
	s.traffic = Route{Present: Split{"new": 100}, Latest: 100, Candidates: []string{"new"}, Settled: true}
	s.next.Asked, s.next.Placed, s.next.Ready, s.next.Initialized = 8, 8, 8, true
	s.next.State = State{Policy: oneExtra, Sizing: onePerPod, Demand: 2, Ceiling: 100, Want: 8, Replicas: 8, Proven: true, Initialized: true}
	s.next.State.Policy.KeepPrevious, s.old.State.Busy = time.Hour, 0
	old, next := s.at(0)
	s.want("the limits", limitOf(old)+" "+limitOf(next), "1 8")
}

func TestAnOvertakenRevisionIsNotReadyWithAPodThatItHasGivenUp(t *testing.T) {
	s := deploying(t, 1, 0)
	s.traffic.Candidates, s.next.Ready, s.next.State.Replicas = append(s.traffic.Candidates, "newer"), 1, 0
	s.Observe(s.traffic, []Revision{s.old.Revision, s.next.Revision, {Name: "newer", Sizing: onePerPod, Asked: 1}})
	s.Report(0, "new", s.next.State)
	s.want("it is held", fmt.Sprint(s.Bounds(0, "new").Hold), "true")
}

// Pods that are kept for a rollback join one rollout to the next, which may be a day later.
func TestEachDeployFindsOutTheRoomAnew(t *testing.T) {
	s := deploying(t, 3, 0)
	s.next.Asked, s.next.Shortage, s.next.State.Replicas = 3, NoQuota, 3
	s.at(0)
	s.traffic.Candidates = []string{"old", "newer"}
	s.Observe(s.traffic, []Revision{s.old.Revision, {Name: "newer", Sizing: onePerPod, Asked: 1, Placed: 1}})
	s.want("its limit", limitOf(s.Bounds(time.Hour, "newer")), "any")
}

// Or the spare pod would come back, take the place that it had left, and be given up again, for ever.
func TestAPodWithNoNodeIsNoSignOfMoreRoom(t *testing.T) {
	for name, glimpse := range map[string]func(*Revision){
		"before the scheduler refuses it": func(r *Revision) { r.Placed, r.Nodeless = 2, 1 },
		"while it is being deleted":       func(r *Revision) { r.Terminating, r.Nodeless = 1, 1 },
	} {
		s := deploying(t, 2, 2)
		s.next.Asked, s.next.Ready, s.next.Shortage, s.next.State.Replicas, s.next.State.Proven = 2, 1, NoNode, 2, true
		old, _ := s.at(0)
		s.want("one makes way", limitOf(old), "3")
		s.old.Asked, s.old.Placed, s.old.Ready, s.old.Terminating, s.old.State.Replicas = 3, 3, 3, 1, 3
		glimpse(&s.next.Revision)
		old, _ = s.at(second)
		s.want(name, limitOf(old), "3")
	}
}

func TestATaggedRevisionWithNoTrafficMustRunBeforeItIsReady(t *testing.T) {
	s := deploying(t, 1, 0)
	s.traffic = Route{Present: Split{"old": 100}, Pinned: Split{"old": 100, "new": 0}, Settled: true}
	if old, next := s.at(0); old.Prove || !next.Prove {
		t.Errorf("got %+v for the old one, and %+v for the new", old, next)
	}
}
