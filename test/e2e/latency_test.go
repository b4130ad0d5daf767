//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

const latencyCondition = "LatencyGoalAttainable"

func TestALatencyGoalThatNoPodCanMeetBuysNone(t *testing.T) {
	r := rig.New(t)
	slow := r.Service("slow").Set("target-latency", "mean=100ms").Submit()
	blind := r.Service("blind").Set("target-latency", "p95=1s").Submit()
	slow.WaitReady()
	blind.WaitReady()
	began := time.Now()
	slow.Random(2, 800*time.Millisecond)
	blind.Random(2, 100*time.Millisecond)

	c := slow.Revision.WaitCondition(latencyCondition, corev1.ConditionFalse)
	if c.Reason != "IdlePodTooSlow" || !strings.Contains(c.Message, "target-latency mean=100ms") {
		t.Errorf("the condition is %+v", c)
	}
	waitSays(r, "explain slow", `mean latency .* goal 100ms: .*no pod is added for it`)
	if asked := slow.Revision.History().Since(began); slices.Max(asked.Counts()) > 1 {
		t.Errorf("it asked for %s", asked)
	}

	// By default, a queue-proxy serves no request metrics.
	r.Eventually("the missing histogram, and its cure", func() error {
		c := blind.Revision.PodAutoscaler().Status.GetCondition("LoadKnown")
		if c.GetReason() != "HistogramUnreadable" || !strings.Contains(c.Message, "request-metrics-protocol") {
			return fmt.Errorf("the condition is %+v", c)
		}
		return nil
	})
}

// desk is a Service with a latency goal. Its requests take turns, and keep one pod busy nearly all the time.
type desk struct {
	*rig.Service
	load *rig.Steady
}

const deskGoal, deskWork = 400 * time.Millisecond, 82 * time.Millisecond

func openDesk(r *rig.Rig) desk {
	svc := r.Service("desk").Set("window-", "", "learn-capacity", "false", "target-latency", "p95="+deskGoal.String()+" of app_turn_seconds").Create().TakesTurns()
	return desk{svc, svc.Random(11.5, deskWork)}
}

// waitPaced waits until its present Revision knows how busy a pod may be, and has the pods for that.
func (d desk) waitPaced(r *rig.Rig) {
	r.T.Helper()
	waitRecord(r, d.Revision, "desk's pressure", func(s storedRecord) bool { return s.Pursuit.Pressure > 0 })
	r.Eventually("desk's pods", func() error { return rig.Equal(d.Revision.PodAutoscaler().Status.GetActualScale() >= 2, true) })
}

// waitKept waits until the callers since a time have had what the goal promises, on few pods.
func (d desk) waitKept(r *rig.Rig, since time.Time) {
	r.T.Helper()
	r.Eventually("desk's goal", func() error {
		calls := d.load.Since(since)
		if late := calls.WaitedOver(deskGoal - deskWork); len(calls) < 300 || 20*late > len(calls) {
			return fmt.Errorf("%d of %d answers were late", late, len(calls))
		}
		return nil
	})
	if failed, asked := d.load.Since(since).Failed(), d.Revision.History().Since(since); failed > 0 || slices.Max(asked.Counts()) > 4 {
		r.T.Errorf("%d of desk's requests failed, and it asked for %s", failed, asked)
	}
}
