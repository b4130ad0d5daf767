package leader

import (
	"fmt"
	"slices"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

func TestLeasesEvenOutWithNoGapAndThenStay(t *testing.T) {
	inWorld(t, func(w *world) {
		all := []*candidate{w.stand(10), w.stand(10), w.stand(10)}
		if w.pass(15 * time.Second); !slices.Equal(shares(all...), []int{0, 0, 10}) {
			t.Fatalf("processes that have only just started hold %v", shares(all...))
		}
		leaderless := w.pass(time.Minute)
		if got := shares(all...); !slices.Equal(got, []int{3, 3, 4}) || leaderless > 2*time.Second {
			t.Errorf("the shares are %v, and a namespace had no leader for %v", got, leaderless)
		}
		promotions := func() int32 { return all[0].promotions.Load() + all[1].promotions.Load() + all[2].promotions.Load() }
		before := promotions()
		if w.pass(time.Minute); promotions() != before {
			t.Errorf("%d leases moved though the shares were even", promotions()-before)
		}

		all[0].stop()
		if w.pass(30 * time.Second); !slices.Equal(shares(all...), []int{0, 5, 5}) {
			t.Errorf("after one stopped, the shares are %v", shares(all...))
		}
	})
}

func TestALeaseReturnsFromAnHeirThatHasGone(t *testing.T) {
	inWorld(t, func(w *world) {
		only := w.stand(2)
		w.pass(10 * time.Second)
		api := w.client(only).CoordinationV1().Leases(namespace)
		lease, err := api.Get(t.Context(), "test.controller.00-of-02", metav1.GetOptions{})
		if err != nil {
			t.Fatal(err)
		}
		metav1.SetMetaDataAnnotation(&lease.ObjectMeta, heirKey, "gone")
		if _, err := api.Update(t.Context(), lease, metav1.UpdateOptions{}); err != nil {
			t.Fatal(err)
		}
		if leaderless := w.pass(time.Minute); leaderless == 0 || leaderless > 6*time.Second || only.leases() != 2 {
			t.Errorf("a namespace had no leader for %v, and the process now leads %d", leaderless, only.leases())
		}
	})
}

func TestMovesEndInEvenShares(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		processes := rapid.IntRange(1, 12).Draw(t, "processes")
		process := rapid.Map(rapid.IntRange(1, processes), func(i int) string { return fmt.Sprint(i) })
		all := rapid.SliceOfN(rapid.Map(process, func(holder string) *coordinationv1.Lease { return heldBy("", holder) }), 1, 10).Draw(t, "leases")
		for moves, moved := 0, true; moved; {
			moved = false
			for i := range processes {
				identity := fmt.Sprint(i + 1)
				if lease := wanted(identity, all); lease != nil {
					lease.Spec.HolderIdentity, moved = &identity, true
					moves++
				}
			}
			if moves > 2*len(all) {
				t.Fatalf("%d moves of %d leases", moves, len(all))
			}
		}
		held := make([]int, processes)
		for i := range held {
			held[i] = len(slices.DeleteFunc(slices.Clone(all), func(l *coordinationv1.Lease) bool { return holder(l) != fmt.Sprint(i+1) }))
		}
		if slices.Max(held)-slices.Min(held) > 1 {
			t.Fatalf("the shares are %v", held)
		}
	})
}
