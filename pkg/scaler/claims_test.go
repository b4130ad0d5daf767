package scaler

import (
	"fmt"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/allocate"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
)

// claims checks what a Revision asks of a budget: its floor, demand, overlap, buffer, held and surplus pods, each with those before.
func (s *stage) claims(a *actor, why, want string) {
	s.t.Helper()
	bid := a.bid()
	if got := fmt.Sprint(bid.Claim.UpTo[allocate.Floor:]); got != want {
		s.t.Errorf("%s, %s claims %s, want %s", why, bid.Name, got, want)
	}
}

func TestAServiceClaimsItsWorkOnce(t *testing.T) {
	s := deploying(t, 6, 1)
	s.pass(3 * second)
	s.claims(s.old, "at first", "[1 5 6 7 7 7]")
	s.claims(s.next, "at first", "[1 1 1 1 1 7]")

	s.next.has(1, 1)
	s.pass(0)
	s.claims(s.old, "once a pod has run", "[1 3 6 7 7 7]")
	s.claims(s.next, "once a pod has run", "[1 3 6 7 7 7]")

	s.next.has(7, 7)
	s.pass(0)
	s.move(s.next, true)
	s.old.load = 0
	s.pass(2 * second)
	s.claims(s.old, "after the move", "[0 0 0 0 0 6]")
	s.claims(s.next, "before its own load shows", "[1 6 6 7 7 7]")
}

func TestASuccessorsFloorsDoNotTakeAllTheBusyPods(t *testing.T) {
	s := deploying(t, 6, 0)
	s.next.Settings().Policy.Min = 6
	s.next.has(1, 1)
	s.pass(0)
	s.claims(s.old, "against a floor of six", "[3 3 6 6 6 6]")
}

func TestABacklogRanksWithHeldPodsDuringADeploy(t *testing.T) {
	s := deploying(t, 4, 1)
	s.hang(s.old, 10*second)
	s.claims(s.old, "in a hang", "[1 4 5 6 45 45]")
}

func TestAnOvertakenRevisionsPodIsTheFirstToGo(t *testing.T) {
	s := deploying(t, 4, 0)
	s.deploy("newer")
	s.pass(0)
	s.claims(s.next, "overtaken", "[0 0 0 0 0 1]")
}

func TestARevisionWithTrafficKeepsAPodBeforeItsFirstRequest(t *testing.T) {
	s := deploying(t, 4, 0, func(set *Settings) { set.Rollout.Cold = true })
	s.next.has(1, 1)
	s.pass(0)
	s.route.Present, s.route.Duration = rollout.Split{"old": 99, "new": 1}, time.Hour
	s.deploy("newer").has(1, 1)
	s.pass(0)
	s.route.Candidates = []string{"newer"}
	s.pass(second)
	s.claims(s.next, "with 1% of the traffic", "[1 1 1 1 1 1]")
}

func TestAPeakKeepsThePodsThatItFillsAndTakesOthersOnceItHasLasted(t *testing.T) {
	s := deploying(t, 2, 0)
	s.actors, s.route.Candidates = s.actors[:1], []string{"old"}
	s.old.Scaled(s.now, 4)
	s.old.has(8, 8)
	s.old.load = 8
	s.pass(second)
	if got := s.old.Plan.Decision.Claim.UpTo; got[allocate.Demand] >= 8 || got[allocate.Held] != 8 {
		t.Errorf("at once it claims %v", got)
	}
	s.pass(second)
	s.claims(s.old, "once it has the pods", "[0 8 8 8 8 8]")
}
