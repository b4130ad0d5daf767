package leader

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestTheNumberOfBucketsChangesInARollingRestart(t *testing.T) {
	inWorld(t, func(w *world) {
		var next []*candidate
		for _, old := range []*candidate{w.stand(1), w.stand(1)} {
			next = append(next, w.stand(3))
			leaderless := w.pass(30 * time.Second)
			old.stop()
			if leaderless = max(leaderless, w.pass(30*time.Second)); leaderless > 2*time.Second {
				t.Errorf("a namespace had no leader for %v", leaderless)
			}
		}
		if got := shares(next...); !slices.Equal(got, []int{1, 2}) {
			t.Errorf("the new processes hold %v", got)
		}
	})
}

func TestARivalThatCrashedIsWaitedOutOnce(t *testing.T) {
	inWorld(t, func(w *world) {
		w.stand(3).cutOff.Store(true)
		first := w.stand(1)
		if w.pass(13 * time.Second); !first.Leads("team") {
			t.Fatal("the rival's leases never ran out")
		}
		second := w.stand(1)
		w.pass(3 * time.Second)
		first.stop()
		if w.pass(2 * time.Second); !second.Leads("team") {
			t.Error("the next process waits for them again")
		}
	})
}

// pass fails the test if there are ever two leaders.
func TestNoMixOfFaultsAndBucketsGivesTwoLeaders(t *testing.T) {
	for seed := range uint64(6) {
		inWorld(t, func(w *world) {
			random := rand.New(rand.NewPCG(seed, 0))
			stand := func() *candidate { return w.stand([]int{1, 4, 4}[random.IntN(3)]) }
			running := []*candidate{stand(), stand(), stand()}
			for range 20 {
				switch i := random.IntN(len(running)); random.IntN(3) {
				case 0:
					running[i].stop()
					running[i] = stand()
				default:
					running[i].cutOff.Store(!running[i].cutOff.Load())
				}
				w.pass(time.Duration(random.Int64N(int64(15 * time.Second))))
			}
			for _, c := range running {
				c.cutOff.Store(false)
			}
			w.pass(20 * time.Second)
			if leaderless := w.pass(10 * time.Second); leaderless > 2*time.Second {
				t.Errorf("seed %d: with the faults over, a namespace had no leader for %v", seed, leaderless)
			}
		})
	}
}
