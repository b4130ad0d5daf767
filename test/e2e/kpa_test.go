//go:build e2e

package e2e

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

// These tests use only Serving's own autoscaler. They pass with or without Headroom installed.

func TestKPAServiceSleepsAndWakes(t *testing.T) {
	svc := rig.New(t).Service("stock").KPA().CreateAwake()
	first := svc.Get("")

	svc.Revision.WaitNoPod()
	load := svc.Hold(1)
	woken := load.WaitServed(1)[0]
	svc.Revision.WaitPods(1)

	if woken.Pod == first.Pod {
		t.Errorf("pod %s answered both before and after zero", first.Pod)
	}
	if diff := cmp.Diff([]int{1, 0, 1}, svc.Revision.History().Counts()); diff != "" {
		t.Errorf("replicas (-want +got):\n%s", diff)
	}
}

func TestKPARolloutLosesNoRequest(t *testing.T) {
	r := rig.New(t)
	svc := r.Service("stock").KPA().Set("target-burst-capacity", "0").Create()
	old := svc.Revision
	load := svc.Loop(2, "sleep=100ms")
	old.WaitServe()

	next := svc.Edit("max-scale", "2")
	svc.WaitReady()
	old.WaitPods(0)

	for _, reply := range load.WaitServed(2) {
		if reply.Revision != next.Name {
			t.Errorf("%s answered after the rollout to %s", reply.Revision, next.Name)
		}
	}
}
