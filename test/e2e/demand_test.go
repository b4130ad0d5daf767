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
