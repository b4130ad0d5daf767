//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

func TestSleepsAndWakesWithNoFailedRequest(t *testing.T) {
	r := rig.New(t)
	var services []*rig.Service
	for i, capacity := range []string{"0", "1", "-1", "211"} {
		services = append(services, r.Service(fmt.Sprint("burst", i)).Concurrency(10).Set("target-burst-capacity", capacity).Submit())
	}
	for _, svc := range services {
		svc.WaitReady()
		svc.Get("")
	}
	for _, svc := range services {
		svc.Revision.WaitPods(0)
		svc.Revision.WaitProxy()
		r.Must(rig.Equal(svc.Revision.WaitCondition("Active", corev1.ConditionFalse).Reason, "NoTraffic"))
	}
	for _, svc := range services {
		svc.Hold(1).WaitServed(1)
		svc.Revision.WaitCondition("Active", corev1.ConditionTrue)
		if counts := svc.Revision.History().Counts(); !slices.Equal(counts[len(counts)-2:], []int{0, 1}) || slices.Max(counts) != 1 {
			t.Errorf("%s asked for %v", svc.Name, counts)
		}
	}
}

func TestInitialAndActivationScale(t *testing.T) {
	r := rig.New(t)
	svc := r.Service("app").Set("initial-scale", "0", "activation-scale", "2").Create()
	v := svc.Revision
	svc.Get("")
	v.WaitPods(2)
	v.WaitPods(0)

	v.Annotate("activation-scale-", "", "min-scale", "3")
	v.WaitPods(3)
	if diff := cmp.Diff([]int{0, 2, 0, 3}, v.History().Counts()); diff != "" {
		t.Errorf("replicas (-want +got):\n%s", diff)
	}
}

func TestRolloutWaitsForMinScale(t *testing.T) {
	r := rig.New(t)
	svc := r.Service("app").Set("min-scale", "2").Create()
	old := svc.Revision

	// There is room for one of the new Revision's two pods.
	r.SetQuota("pods", "3")
	next := svc.Edit("max-scale", "5")
	next.WaitCondition("PodsObtained", corev1.ConditionFalse)
	r.Eventually("one new pod", func() error { return rig.Equal(next.PodAutoscaler().Status.GetActualScale(), 1) })
	waitSays(r, "explain app", "there is no room for its floor of 2 pods")
	r.Must(rig.Equal(next.Object().IsReady(), false))
	r.Must(rig.Equal(old.Replicas(), 2))

	r.SetQuota("pods", "4")
	svc.WaitReady()
	next.WaitPods(2)
	old.WaitPods(0)
}

func TestCrashingRevisionReportsItsFailureAndRests(t *testing.T) {
	r := rig.New(t)
	// It first crashes after the deadline, so no change of the Deployment makes Serving look at the pod.
	svc := r.Service("app").Env("START_CRASH", "true").Env("START_DELAY", "6s").
		Set("min-scale", "1", "scale-buffer", "1", "serving.knative.dev/progress-deadline", "5s").Submit()
	broken := svc.Revision

	r.Must(rig.Equal(broken.WaitCondition("Active", corev1.ConditionFalse).Reason, "TimedOut"))
	broken.WaitPods(0)
	if c := broken.Object().Status.GetCondition(servingv1.RevisionConditionContainerHealthy); !c.IsFalse() || !strings.HasPrefix(c.Reason, "ExitCode") {
		t.Errorf("the Revision's ContainerHealthy is %+v, and does not give the exit code", c)
	}

	svc.Update(func(s *servingv1.Service) { s.Spec.Template.Spec.Containers[0].Env = nil })
	svc.WaitReady()
	r.Must(rig.Equal(svc.Get("").Revision, svc.Revision.Name))
	r.Must(rig.Equal(broken.Replicas(), 0))
}
