//go:build e2e

package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

// The load is 1.4 times what a pod's CPU limit allows. With no concurrency limit nothing queues in front of the
// pod: requests pile up inside it. A busy machine only makes them slower, and max-scale leaves room for that.
func TestACPUBoundAppThatSlowsGetsPodsAndRecovers(t *testing.T) {
	const rate, work, slow, span = 4, 350 * time.Millisecond, time.Second, 4 * time.Second
	r := rig.New(t)
	svc := r.Service("mill").CPU("20m", "100m").
		Set("target", "10", "min-scale", "1", "max-scale", "1", "scale-down-delay", "10m").Create().Computes()
	svc.Revision.WaitPods(1)

	began := time.Now()
	load := svc.Steady(rate, work)
	r.Eventually("slow answers from one pod", func() error {
		return rig.Equal(load.Since(began).WaitedOver(2*slow) > 0, true)
	})

	svc.Revision.Annotate("max-scale", "4")
	r.Eventually("quick answers from more pods", func() error {
		// Slow calls have yet to end, so it is the quick ones that are counted.
		calls := load.Since(time.Now().Add(-span - slow))
		quick, pods := len(calls)-calls.WaitedOver(slow), len(svc.Revision.PodNames())
		if quick < rate*int(span.Seconds()) || pods < 2 {
			return fmt.Errorf("%d of the last %d answers were quick, on %d pods", quick, len(calls), pods)
		}
		return nil
	})
	load.Stop()
	if calls := load.Since(began); calls.Failed() > 0 {
		t.Errorf("%d of %d requests failed", calls.Failed(), len(calls))
	}
}
