//go:build e2e

package e2e

import (
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
	"github.com/headroom-autoscaler/headroom/test/helpers/traffic"
)

// Callers who give up leave as fast as they come, so the one pod seems to keep up.
func TestASlowdownIsMetThoughCallersGiveUp(t *testing.T) {
	r := rig.New(t)
	svc := r.Service("slow").Concurrency(1).Set("window", "60s", "min-scale", "1", "max-scale", "4").Create()
	const quick, slow = 15, 15
	trace := traffic.Paced((quick+slow)*time.Second, traffic.Constant(4), traffic.During(0, quick, 0.05, 1.5))
	r.Play(trace, 0, 2*time.Second, svc)
	if history := svc.Revision.History(); history.Max() != 4 {
		t.Errorf("%d s into the slowdown the count has gone %v, and not to its ceiling of 4", slow, history)
	}
}

// The KPA would order a pod for every 3.5 of the 75 requests that wait for the first.
func TestAWakeOrdersForTheArrivalsAndNotForThePile(t *testing.T) {
	r := rig.New(t)
	svc := r.Service("api").Concurrency(5).Env("START_DELAY", "15s").Set("initial-scale", "0").Create()
	for _, most := range []int{8, 4} { // By the second wake, requests are known to be short.
		woken := time.Now()
		load := svc.Random(5, 100*time.Millisecond)
		r.Eventually("the pile's end", func() error {
			quick := load.Since(woken).Count(func(c rig.Call) bool { return c.Waited < time.Second })
			return rig.Equal(quick >= 25 && svc.Revision.Replicas() <= 2, true)
		})
		load.Stop()
		calls, asked := load.Since(woken), svc.Revision.History().Since(woken)
		if r.Logf("it asked for %s", asked); asked.Max() > most || calls.Failed() > 0 {
			t.Errorf("it asked for %s, want at most %d; %d of %d requests failed", asked, most, calls.Failed(), len(calls))
		}
		svc.Revision.WaitReplicas(0)
	}
}

func TestJobsThatFollowPingsEachGetAPodAtOnce(t *testing.T) {
	r := rig.New(t)
	svc := r.Service("jobs").Concurrency(1).Set("target-utilization-percentage", "100", "max-scale", "3").Create()
	r.Play(traffic.Paced(8*time.Second, traffic.Constant(5), traffic.Constant(0.01)), 0, r.Timeout, svc)
	svc.Revision.WaitPods(0)

	woken := time.Now()
	svc.Hold(3).WaitServed(3)
	counts := svc.Revision.History().Since(woken).Counts()
	for i := 1; i < len(counts); i++ {
		if counts[i] < counts[i-1] {
			t.Errorf("a pod was cancelled while jobs waited: %v", counts)
		}
	}
}
