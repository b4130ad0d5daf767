//go:build e2e

package e2e

import (
	"context"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

// peaked returns a Service of one busy pod, whose others are held for a peak that has passed.
func peaked(b *rig.Builder, pods int) (*rig.Service, *rig.Load) {
	svc := b.Set("window", "2m").Create()
	load := clients(svc, 1, 1)
	svc.Revision.StaysAt(1, 15*time.Second) // The peak must be a small part of the mean.
	peak := svc.Hold(pods - 1)
	svc.Revision.WaitReplicas(pods)
	peak.Set(0)
	svc.Revision.WaitPods(pods)
	return svc, load
}

// watchFailures returns the reasons for which Serving has failed the namespace's Revisions.
func watchFailures(r *rig.Rig) (stop func() []string) {
	ctx, cancel := context.WithCancel(r.Ctx)
	r.T.Cleanup(cancel)
	w, err := r.Serving.ServingV1().Revisions(r.Namespace).Watch(ctx, metav1.ListOptions{ResourceVersion: "0"})
	r.Must(err)
	result := make(chan []string, 1)
	go func() {
		var reasons []string
		for event := range w.ResultChan() {
			if v, ok := event.Object.(*servingv1.Revision); ok && v.IsFailed() {
				reasons = append(reasons, v.Name+": "+v.Status.GetCondition(servingv1.RevisionConditionReady).Reason)
			}
		}
		result <- slices.Compact(reasons)
	}()
	return func() []string {
		cancel()
		return <-result
	}
}

func TestPodsHeldForAPeakGiveWayToALowerPriority(t *testing.T) {
	r := rig.New(t)
	mustApply(r, scalingManifest("ScaleBudget", "pods", "limits: {pods: 4}, priorities: [{matchLabels: {serving.knative.dev/service: shop}}]"))
	batch := r.Service("batch").Concurrency(1).Set("initial-scale", "0", "target-utilization-percentage", "100").Create()
	prod, _ := peaked(model(r), 4)
	load := batch.Hold(2)
	prod.Revision.WaitReplicas(2)
	hurryTermination(r)
	load.WaitServed(2)
}

// This is the recipe for nodes that are full: a budget tells of the room, and Serving makes no pod of its own.
func TestADeployThatMakesRoomFirstNeverShowsAsFailed(t *testing.T) {
	r := rig.New(t)
	mustApply(r, scalingManifest("ScaleBudget", "pods", "limits: {pods: 3}"))
	svc, load := peaked(model(r).With(r.Room(3)), 3)
	failures := watchFailures(r)
	second := svc.Edit("initial-scale", "0")
	wantWarm(r, load, second, 1)
	if reasons := failures(); len(reasons) > 0 {
		t.Errorf("Serving failed %v", reasons)
	}
}

func TestPodsHeldForAPeakMakeWayForAFirstPod(t *testing.T) {
	r := rig.New(t)
	svc, _ := peaked(model(r).With(r.Room(3)), 3)
	second := svc.Edit()
	waitSays(r, "explain shop -n "+r.Namespace, `waiting for \d GPUs? that shop-00001 is giving up`)
	r.Eventually("a pod of "+second.Name+" ready", func() error {
		return rig.Equal(slices.ContainsFunc(second.Pods(), func(pod corev1.Pod) bool { return !rig.ReadySince(&pod).IsZero() }), true)
	})
}

func TestASparePodWithNoNodeDoesNotFailItsRevision(t *testing.T) {
	const deadline = 20 * time.Second
	r := rig.New(t)
	svc := r.Service("shop").Set("scale-buffer", "2", "serving.knative.dev/progress-deadline", deadline.String()).With(r.Room(1)).Create()
	svc.Revision.WaitReplicas(2)
	failures := watchFailures(r)
	svc.Revision.StaysAt(2, deadline+5*time.Second)
	if reasons := failures(); len(reasons) > 0 {
		t.Errorf("Serving failed %v; it asked for %s", reasons, svc.Revision.History())
	}
}

func TestTheQueueThatADeployMakesDoesNotRaiseItsSurge(t *testing.T) {
	r := rig.New(t)
	svc := r.Service("shop").Concurrency(1).Set("rollout-max-surge", "1", "window-", "", "initial-scale", "4", "max-scale", "4").Create()
	first, load := svc.Revision, svc.Steady(2.5, time.Second)
	r.Eventually("a service time", func() error { return rig.Equal(len(load.Since(time.Time{})) > 60, true) })
	first.WaitPods(4)
	first.Annotate("max-scale-", "")

	peak, began := r.WatchPeakPods(), time.Now()
	second := svc.Edit("initial-scale-", "", "max-scale-", "")
	first.WaitReplicas(0)
	second.WaitPods(4)
	if most, calls := peak(), load.Since(began); most > 5 || calls.Failed() > 0 {
		t.Errorf("there were %d pods, and %d requests failed: %s, and then %s", most, calls.Failed(), first.History(), second.History())
	}
}

func TestTheFloorLastsUntilTheConnectionsHaveMoved(t *testing.T) {
	r := rig.New(t)
	svc := r.Service("shop").Concurrency(1).Set("target-utilization-percentage", "100").Create()
	connections := svc.Hold(2)
	connections.WaitServed(2)
	second := svc.Edit()
	svc.WaitReady()
	second.StaysAt(2, 20*time.Second) // That is over three windows.
	connections.Set(0)
	second.WaitReplicas(0)
}

func TestPendingPodsStayWhereNodesWillCome(t *testing.T) {
	r := rig.NewSerial(t)
	r.Configure(rig.ServingNamespace, "config-deployment", "pod-is-always-schedulable", "true")
	svc := model(r).With(r.Room(4)).Create()
	load := clients(svc, 3, 3)
	second := svc.Edit()
	second.WaitReplicas(3)
	waitBlocked(r, second, "Unschedulable", "1 of 3 pods ready")
	r.Room(6)
	wantWarm(r, load, second, 3)
	if counts := second.History().Counts(); !slices.IsSorted(counts) {
		t.Errorf("it asked for %s", second.History())
	}
	second.WaitCondition("PodsObtained", corev1.ConditionTrue)
}
