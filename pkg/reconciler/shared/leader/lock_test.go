package leader

import (
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"knative.dev/pkg/leaderelection"
)

func TestTakeover(t *testing.T) {
	stop, crash := func(c *candidate) { c.stop() }, func(c *candidate) { c.cutOff.Store(true) }
	for name, c := range map[string]struct {
		end    func(*candidate)
		within time.Duration
	}{
		"after a clean stop": {stop, 1600 * time.Millisecond},
		"after a crash":      {crash, 13100 * time.Millisecond},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				first, second := w.stand(1), w.stand(1)
				if leaderless := w.pass(time.Minute); leaderless > 0 || !first.Leads("team") {
					t.Fatal("the first to stand does not lead throughout")
				}
				c.end(first)
				if w.pass(c.within); !second.Leads("team") {
					t.Errorf("no takeover within %v", c.within)
				}
			})
		})
	}
}

func TestTheStandbyTakesOverBeforeTheLeadersReplacement(t *testing.T) {
	inWorld(t, func(w *world) {
		leader, standby := w.stand(1), w.stand(1)
		// Each stop comes at another point between two of the standby's polls.
		for range 20 {
			w.pass(5 * time.Second)
			leader.stop()
			replacement := w.stand(1)
			if w.pass(1600 * time.Millisecond); !standby.Leads("team") {
				t.Fatalf("the standby does not lead; the replacement does: %v", replacement.Leads("team"))
			}
			leader, standby = standby, replacement
		}
	})
}

func TestWithNoStandbyTheReplacementTakesOver(t *testing.T) {
	inWorld(t, func(w *world) {
		leader := w.stand(1)
		for range 20 {
			leader.stop()
			leader = w.stand(1)
			if w.pass(3700 * time.Millisecond); !leader.Leads("team") {
				t.Fatal("nobody leads after 3.7 s")
			}
		}
	})
}

func TestAnIdleLeaderOnlyRenewsThreeTimesInADeadline(t *testing.T) {
	inWorld(t, func(w *world) {
		leader := w.stand(1)
		w.pass(10 * time.Second)
		leader.calls.Store(0)
		w.pass(63 * time.Second)
		if got := leader.calls.Load(); got != 30 {
			t.Errorf("in 63 s the leader made %d calls, want 30", got)
		}
	})
}

func TestALeaderOutlastsAShortOutage(t *testing.T) {
	inWorld(t, func(w *world) {
		leader, _ := w.stand(1), w.stand(1)
		// Each outage begins at another point between two renewals.
		for range 10 {
			leader.cutOff.Store(true)
			leaderless := w.pass(3500 * time.Millisecond)
			leader.cutOff.Store(false)
			if leaderless += w.pass(5300 * time.Millisecond); leaderless > 0 || leader.promotions.Load() != 1 {
				t.Fatalf("nobody led for %v, and the leader was promoted %d times", leaderless, leader.promotions.Load())
			}
		}
	})
}

func TestOnlyTheHolderReleasesALease(t *testing.T) {
	for current, want := range map[string]string{"us": "", "successor": "successor"} {
		inWorld(t, func(w *world) {
			c := newCandidate(7 * time.Second)
			api := w.client(c).CoordinationV1().Leases(namespace)
			lease, err := api.Create(t.Context(), heldBy("lease", current), metav1.CreateOptions{})
			if err != nil {
				t.Fatal(err)
			}
			l := &lock{api: api, name: "lease", config: leaderelection.ComponentConfig{Identity: "us"}, election: c.Election, lease: lease}
			refusal := l.Update(t.Context(), resourcelock.LeaderElectionRecord{})
			if lease, err = api.Get(t.Context(), "lease", metav1.GetOptions{}); err != nil || holder(lease) != want || (refusal == nil) != (want == "") {
				t.Errorf("releasing a lease held by %q left it with %q (errors: %v, %v), want %q", current, holder(lease), refusal, err, want)
			}
		})
	}
}

func heldBy(name, holder string) *coordinationv1.Lease {
	return &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: namespace}, Spec: coordinationv1.LeaseSpec{HolderIdentity: &holder}}
}
