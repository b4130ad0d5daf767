//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

// The period is near the shortest that is learned, and leaves a pod time to drain before the next one starts.
const chimePeriod, chimeStart = 95 * time.Second, 3 * time.Second

// chime is a pre-warmed Service that a timer calls. It spends minutes waiting, so it runs beside a test that replaces the controllers.
type chime struct {
	*rig.Service
	calls *rig.Steady
}

func startChime(r *rig.Rig) chime {
	svc := r.Service("chime").Set("prewarm", "true").Env("START_DELAY", chimeStart.String()).Create()
	return chime{svc, svc.Steady(1/chimePeriod.Seconds(), 0)}
}

// waitLearned waits for the third call. The controller then expects the fourth.
func (c chime) waitLearned(r *rig.Rig) {
	r.T.Helper()
	waitSays(r, "explain chime", `Prewarm: expects a call at [0-9: A-Za-z]+, as for the last \d; `)
}

// waitWarm checks the first call that a controller which has led since a time had the chance to prepare for.
func (c chime) waitWarm(r *rig.Rig, leadsSince time.Time) {
	r.T.Helper()
	since := leadsSince.Add(chimePeriod / 3)
	r.Eventually("the timer's next call", func() error { return rig.Equal(len(c.calls.Since(since)) > 0, true) })
	call := c.calls.Since(since)[0]
	asked := c.Revision.History().Since(call.Sent.Add(-chimePeriod + 5*time.Second))
	asked = slices.DeleteFunc(slices.Clone(asked), func(change rig.Change) bool { return change.At.After(call.Sent) })
	seen := fmt.Sprintf("the timer's call waited %v (%v), and since the one before it had asked for %s", call.Waited, call.Err, asked)
	counts := asked.Counts()
	if r.Logf("%s", seen); call.Err != nil || call.Waited >= chimeStart || !slices.Contains(counts, 0) || asked.Last() != 1 {
		r.T.Error(seen)
	}
	waitSays(r, "usage chime", `AVOIDED`)
}

// A rush takes days to learn, so the test stores one, as an earlier controller would have.
func TestAnExpectedRushGetsThePodsThatFitAndLeavesItsServiceReady(t *testing.T) {
	r := rig.New(t)
	gpu := r.Room(2)
	svc := r.Service("canteen").Concurrency(1).Set("prewarm", "true").With(gpu).Create()
	svc.Revision.WaitPods(0)
	expect := func(in time.Duration) time.Time {
		const day = 24 * 60 * 60
		now := time.Now()
		r.Run("kubectl", "--namespace", r.Namespace, "annotate", "--overwrite", "deployment", svc.Revision.DeploymentName(), fmt.Sprintf(
			`%s={"v":1,"prewarm":{"v":1,"at":%d,"rushes":{"patterns":[{"times":[%d,%d],"pods":[2,2],"period":%d,"cycle":1,"seen":2,"spare":2}]}}}`,
			recordAnnotation, now.UnixMilli(), now.Add(in).Unix()-2*day, day, 1000*day))
		return now
	}

	r.Advertise(corev1.ResourceName(r.Namespace+".test.headroom.dev/gpu"), 0)
	began := expect(10 * time.Second)
	waitSays(r, "explain canteen", "Prewarm: expects a rush at .*no room for 2 pods")
	svc.Revision.WaitPods(0)
	svc.WaitReady()
	if asked := svc.Revision.History().Since(began); asked.Max() != 2 || len(asked.Counts()) > 4 {
		t.Errorf("with no room, it asked for %s", asked)
	}

	r.Advertise(corev1.ResourceName(r.Namespace+".test.headroom.dev/gpu"), 2)
	expect(time.Hour)
	waitSays(r, "explain canteen", "2 pods start at")
	expect(10 * time.Second)
	svc.Revision.WaitPods(2)
	waitSays(r, "explain canteen", "2 pods, decided by prewarm")
}
