package leader

import (
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"knative.dev/pkg/leaderelection"
)

func TestTakeover(t *testing.T) {
	stop, crash := func(c *candidate) { c.stop() }, func(c *candidate) { c.cutOff.Store(true) }
	for name, c := range map[string]struct {
		end    func(*candidate)
		deaf   bool
		within time.Duration
	}{
		"after a clean stop":                {stop, false, 2 * time.Second},
		"after a crash":                     {crash, false, 13 * time.Second},
		"after a clean stop, with no watch": {stop, true, 2 * time.Second},
		"after a crash, with no watch":      {crash, true, 13 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				first, second := w.stand(1), w.stand(1)
				second.deaf.Store(c.deaf)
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

func TestAnIdleLeaderOnlyRenewsAndAStandbyOnlyWatches(t *testing.T) {
	inWorld(t, func(w *world) {
		leader, standby := w.stand(1), w.stand(1)
		w.pass(10 * time.Second)
		leader.calls.Store(0)
		standby.calls.Store(0)
		w.pass(70 * time.Second)
		if got, idle := leader.calls.Load(), standby.calls.Load(); got != 30 || idle != 0 {
			t.Errorf("in ten renew deadlines the leader made %d calls and the standby %d, want 30 and 0", got, idle)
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
			lease.Spec.HolderIdentity = nil
			_, refusal := newLeases(api, c.Election, leaderelection.ComponentConfig{Identity: "us"}).Update(t.Context(), lease, metav1.UpdateOptions{})
			if lease, err = api.Get(t.Context(), "lease", metav1.GetOptions{}); err != nil || holder(lease) != want || (refusal == nil) != (want == "") {
				t.Errorf("releasing a lease held by %q left it with %q (errors: %v, %v), want %q", current, holder(lease), refusal, err, want)
			}
		})
	}
}

func heldBy(name, holder string) *coordinationv1.Lease {
	return &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: namespace}, Spec: coordinationv1.LeaseSpec{HolderIdentity: &holder}}
}
