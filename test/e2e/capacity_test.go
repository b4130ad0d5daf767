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

// The test is serial, as it replaces the controllers, and other tests' work would slow its apps. A latency goal and a timer
// go through the same, and websockets use the quiet while the timer is waited for.
func TestPodsThatSlowAreSizedByWhatTheyManageAndASlowBackendGetsNone(t *testing.T) {
	// mill's requests need 2.4 times a pod's CPU limit. shop's two loads need all of its backend.
	const millRate, millWork, shopRate, shopWork = 12, 200 * time.Millisecond, 5, 100 * time.Millisecond
	r := rig.NewSerial(t)
	r.Timeout *= 2
	timer := startChime(r)
	mill := r.Service("mill").CPU("100m", "100m").Set("window-", "").Submit().Computes()
	shop, backend := r.Service("shop").Set("window-", "").Create(), &rig.Backend{}
	mill.WaitReady()
	desk := openDesk(r)
	began := time.Now()
	load := mill.Random(millRate, millWork)
	shop.Behind(backend).Steady(shopRate, shopWork)

	// A full backend never catches up with a stall.
	waitRecord(r, shop.Revision, "shop's quick answers", func(s storedRecord) bool { return s.ServiceMicros > 0 })
	shop.Steady(shopRate, shopWork)
	backend.Take(2 * time.Second)
	shop.Revision.WaitCondition("MorePodsHelp", corev1.ConditionFalse)
	waitSays(r, "explain shop", "more pods did not help")
	shop.Revision.WaitReplicas(1)
	if tried := shop.Revision.History().Since(began).Counts(); slices.Max(tried) < 2 || slices.Max(tried) > 4 {
		t.Errorf("shop asked for %v pods, want a trial of 2 to 4", tried)
	}
	gaveBack := time.Now()

	waitRecord(r, mill.Revision, "mill's capacity", func(s storedRecord) bool { return s.Capacity != nil })
	settled := time.Now().Add(-30 * time.Second) // A capacity is stored once it has held for a minute.
	waitSays(r, "explain mill", `a pod manages about [3-6][.0-9]* requests a second`)
	staysQuick(r, "settled", load, mill.Revision, settled)
	if asked := shop.Revision.History().Since(gaveBack); !slices.Equal(asked.Counts(), []int{1}) {
		t.Errorf("shop asked for %s after its trial", asked)
	}

	desk.waitPaced(r)
	waitSays(r, "explain desk", `goal 400ms: a pod meets that at up to [0-9.]+ requests a second`)

	timer.Edit("window", "7s")
	old, oldDesk := mill.Revision, desk.Revision
	mill.Edit("window", "6s") // So that it sleeps soon.
	desk.Edit("window", "61s")
	mill.WaitReady()
	deployed := time.Now()
	desk.WaitReady()
	old.WaitReplicas(0)
	oldDesk.WaitReplicas(0)
	waitRecord(r, mill.Revision, "the successor's capacity", func(s storedRecord) bool { return s.Capacity != nil })
	timer.waitLearned(r)
	r.Run("kubectl", "--namespace", rig.SystemNamespace, "delete", "pods", "--selector", "app="+rig.Controller)
	r.WaitLeader()
	replaced := time.Now()
	waitSays(r, "explain mill", `a pod manages about`, `decided by demand`)
	staysQuick(r, "through a deploy and a takeover", load, mill.Revision, deployed)
	desk.waitPaced(r)

	load.Stop()
	mill.Revision.WaitReplicas(0)
	woken := time.Now()
	again := mill.Random(millRate, millWork)
	r.Eventually("the pods for the arrivals", func() error { return rig.Equal(mill.Revision.Replicas() >= 3, true) })
	waitSays(r, "explain mill", `a pod manages about`)
	again.Stop()
	desk.waitKept(r, deployed)
	fillLobby(r, openLobby(r))
	timer.waitWarm(r, replaced)
	if failed := load.Since(began).Failed() + again.Since(woken).Failed(); failed > 0 {
		t.Errorf("%d requests failed", failed)
	}
}

// staysQuick checks that 95% of the answers since a time took under 1.5 s, on three to six pods.
func staysQuick(r *rig.Rig, what string, load *rig.Steady, v *rig.Revision, since time.Time) {
	r.T.Helper()
	calls, asked := load.Since(since), v.History().Since(since)
	slow := calls.WaitedOver(1300 * time.Millisecond)
	seen := fmt.Sprintf("%s: %d of %d answers were slow, and it asked for %s", what, slow, len(calls), asked)
	if r.Logf("%s", seen); 20*slow >= len(calls) || slices.Min(asked.Counts()) < 3 || slices.Max(asked.Counts()) > 6 {
		r.T.Error(seen)
	}
}
