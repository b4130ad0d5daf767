//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"knative.dev/serving/pkg/apis/autoscaling"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

func wantClass(r *rig.Rig, v *rig.Revision, class string) {
	r.T.Helper()
	if got := v.PodAutoscaler().Class(); got != class {
		r.T.Errorf("%s has class %s, want %s", v.Name, got, class)
	}
}

// wantNoTrace wants the Revision to be the KPA's, with nothing of ours on what it owns.
func wantNoTrace(r *rig.Rig, v *rig.Revision) {
	r.T.Helper()
	wantClass(r, v, autoscaling.KPA)
	if conditions := v.PodAutoscaler().Status.Conditions; len(conditions) != 4 {
		r.T.Errorf("%s has conditions %v, want Serving's four", v.Name, conditions)
	}
	owned := r.Run("kubectl", "-n", r.Namespace, "get", "deployments,replicasets,pods", "-l", "serving.knative.dev/revision="+v.Name, "-o", "yaml")
	for line := range strings.Lines(owned) {
		if strings.Contains(line, "scaling.headroom.dev/") {
			r.T.Errorf("%s has left: %s", v.Name, line)
		}
	}
}

func latestRevision(r *rig.Rig, svc *rig.Service) *rig.Revision {
	return r.Revision(svc.Object().Status.LatestReadyRevisionName)
}

// Any request that fails, fails the test.
func TestMigrateBothWaysUnderLoad(t *testing.T) {
	r := rig.New(t)
	svc := r.Service("shop").KPA().Concurrency(1).Set("target-utilization-percentage", "100", "max-scale", "3").Create()
	first, migrate := svc.Revision, "migrate shop -n "+r.Namespace
	load := svc.Loop(5, "sleep=300ms")
	first.WaitPods(3)
	pods, began := first.PodNames(), time.Now()

	operate(r, migrate+" --to headroom --dry-run", "shop-00001, in place: class=headroom", "nothing has changed")
	wantClass(r, first, autoscaling.KPA)

	// In place, both ways. The KPA's decider is the one that it left behind.
	operate(r, migrate+" --to headroom --keep-template", "has moved")
	first.WaitCondition("Decided", corev1.ConditionTrue)
	operate(r, migrate+" --to kpa --keep-template", "metric=concurrency")
	first.StaysAt(3, 8*time.Second)
	wantNoTrace(r, first)
	if counts := first.History().Since(began).Counts(); !slices.Equal(counts, []int{3}) || !slices.Equal(pods, first.PodNames()) {
		t.Errorf("the count went %v and the pods from %v to %v, want no change", counts, pods, first.PodNames())
	}

	operate(r, migrate+" --to headroom", "starts the pods that the load needs before it takes the traffic", "rolled out Revision shop-00002")
	second := latestRevision(r, svc)
	wantClass(r, first, "headroom")
	wantClass(r, second, "headroom")
	if n := second.Replicas(); n != 3 {
		t.Errorf("the new Revision took the traffic with %d pods, want 3", n)
	}
	operate(r, migrate+" --to headroom", "nothing to move")

	// This one has the empty metric, and the KPA has never seen it.
	began = time.Now()
	operate(r, migrate+" --to kpa --keep-template")
	second.StaysAt(3, 8*time.Second)
	if counts := second.History().Since(began).Counts(); !slices.Equal(counts, []int{3}) {
		t.Errorf("the count went %v, want it to stay at 3", counts)
	}
	operate(r, migrate+" --to kpa", "rolled out Revision shop-00003", "Keeping the pods for 6s")
	third := latestRevision(r, svc)
	counts := third.History().Counts()
	if _, floor := third.Object().Annotations[autoscaling.MinScaleAnnotationKey]; floor || slices.Min(counts[slices.Index(counts, 3):]) < 3 {
		t.Errorf("the KPA's Revision went %v, and has the annotations %v", counts, third.Object().Annotations)
	}
	for _, v := range []*rig.Revision{first, second, third} {
		wantNoTrace(r, v)
	}
	done := load.Completed()
	r.Eventually("more requests are served", func() error { return rig.Equal(load.Completed() > done+10, true) })
	first.WaitReplicas(0)
	second.WaitReplicas(0)
}

func TestMigrateSaysWhenThePodsWillNotFit(t *testing.T) {
	r := rig.New(t)
	// Serving ignores the floor of a Revision whose pods lack room, so the KPA keeps its first pod for only a window.
	svc := r.Service("shop").Concurrency(1).Set("target-utilization-percentage", "100", "max-scale", "2", "window", "20s").With(r.Room(3)).Create()
	svc.Loop(2, "sleep=1s")
	svc.Revision.WaitPods(2)
	r.Eventually("the count in the status", func() error { return rig.Equal(*svc.Revision.PodAutoscaler().Status.ActualScale, 2) })
	migrate := "migrate shop --to kpa -n " + r.Namespace
	operate(r, migrate+" --dry-run", "It has 2 pods, and there is room for only 1 more")
	operate(r, migrate, "rolled out Revision shop-00002", "it took the traffic with 1 of 2 pods")
	latestRevision(r, svc).WaitPods(2)
}

func TestMigrateNeedsOnlyTheRightsOfAnEditor(t *testing.T) {
	r := rig.New(t)
	svc := r.Service("shop").Set("initial-scale", "0").Create()
	r.SetQuota("pods", "0") // A full quota must not stand in the way either.
	r.Grant("dev", "edit")
	r.Eventually("the binding works", func() error {
		return r.Command(r.Ctx, "kubectl", "-n", r.Namespace, "--as=dev", "auth", "can-i", "patch", "revisions").Run()
	})
	operate(r, "migrate shop --to kpa --as dev -n "+r.Namespace, "rolled out")
	wantClass(r, svc.Revision, autoscaling.KPA)
	operate(r, "migrate shop --to headroom --as dev -n "+r.Namespace, "rolled out")
	pas, err := r.Serving.AutoscalingV1alpha1().PodAutoscalers(r.Namespace).List(r.Ctx, metav1.ListOptions{})
	r.Must(err)
	for i := range pas.Items {
		wantClass(r, r.Revision(pas.Items[i].Name), "headroom")
	}
	r.SetQuota("pods", "1")
	svc.Get("")
}
