//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

// The period is near the shortest that is learned, and leaves a pod time to drain before the next one starts.
const chimePeriod, chimeStart = 95 * time.Second, 2 * time.Second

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
	waitSays(r, "explain chime", `Prewarm: expects a call at [0-9: A-Za-z]+, going by the last \d; `)
}

// waitWarm checks the calls that a controller which has led since a time had the chance to prepare for, until one
// has followed a sleep. A new leader keeps a pod for a while, and it may then be too late to sleep before the first.
func (c chime) waitWarm(r *rig.Rig, leadsSince time.Time) {
	r.T.Helper()
	since := leadsSince.Add(chimePeriod / 3)
	for range 2 {
		r.Eventually("the timer's next call", func() error { return rig.Equal(len(c.calls.Since(since)) > 0, true) })
		call := c.calls.Since(since)[0]
		asked := slices.DeleteFunc(slices.Clone(c.Revision.History().Since(call.Sent.Add(5*time.Second-chimePeriod))),
			func(change rig.Change) bool { return change.At.After(call.Sent) })
		seen := fmt.Sprintf("the timer's call waited %v (%v), and since the one before it had asked for %s", call.Waited, call.Err, asked)
		if r.Logf("%s", seen); call.Err != nil || call.Waited >= chimeStart || asked.Last() != 1 {
			r.T.Fatal(seen)
		}
		if since = call.Sent.Add(time.Second); slices.Contains(asked.Counts(), 0) {
			waitSays(r, "usage chime", `AVOIDED`)
			return
		}
	}
	r.T.Errorf("it never slept: it asked for %s", c.Revision.History())
}

// A rush takes days to learn, so the test stores one, as an earlier controller would have.
func TestAnExpectedRushGetsThePodsThatFitAndLeavesItsServiceReady(t *testing.T) {
	r := rig.New(t)
	svc := r.Service("canteen").Concurrency(1).Set("prewarm", "true").With(r.Room(2)).Create()
	svc.Revision.WaitPods(0)
	expect := func(in time.Duration) time.Time {
		const day = 24 * 60 * 60
		now := time.Now()
		r.Run("kubectl", "--namespace", r.Namespace, "annotate", "--overwrite", "deployment", svc.Revision.DeploymentName(), fmt.Sprintf(
			`%s={"v":1,"prewarm":{"v":1,"at":%d,"rushes":{"patterns":[{"times":[%d,%d],"pods":[2,2],"period":%d,"cycle":1,"seen":2,"spare":2}]}}}`,
			recordAnnotation, now.UnixMilli(), now.Add(in).Unix()-2*day, day, 1000*day))
		return now
	}

	r.Room(0)
	began := expect(10 * time.Second)
	waitSays(r, "explain canteen", "Prewarm: expects a rush at .*no room for 2 pods")
	svc.Revision.WaitPods(0)
	svc.WaitReady()
	if asked := svc.Revision.History().Since(began); asked.Max() != 2 || len(asked.Counts()) > 4 {
		t.Errorf("with no room, it asked for %s", asked)
	}

	r.Room(2)
	expect(time.Hour)
	waitSays(r, "explain canteen", "2 pods start at")
	expect(10 * time.Second)
	svc.Revision.WaitPods(2)
	waitSays(r, "explain canteen", "2 pods, decided by prewarm")
}
