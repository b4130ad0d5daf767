//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

// slowStart is long enough to tell a wait for a pod from a busy machine's delays.
const slowStart = 8 * time.Second

// model begins a Service whose pods serve one request at a time, and start slowly.
func model(r *rig.Rig) *rig.Builder {
	return r.Service("shop").Concurrency(1).Set("target-utilization-percentage", "100").Env("START_DELAY", slowStart.String())
}

// clients keeps n requests in flight, and returns once they have their pods.
func clients(svc *rig.Service, n, pods int) *rig.Load {
	load := svc.Loop(n, "sleep=1s")
	svc.Revision.WaitPods(pods)
	return load
}

// readyAtFirstRequest waits until callers reach a Revision, and returns the pods that were ready when it was.
func readyAtFirstRequest(r *rig.Rig, load *rig.Load, v *rig.Revision) int {
	r.T.Helper()
	r.Eventually("a reply from "+v.Name, func() error {
		return rig.Equal(slices.ContainsFunc(load.Replies(), func(reply rig.Reply) bool { return reply.Revision == v.Name }), true)
	})
	initialized, ready := v.WaitCondition("ScaleTargetInitialized", corev1.ConditionTrue).LastTransitionTime.Inner.Time, 0
	for _, pod := range v.Pods() {
		if since := rig.ReadySince(&pod); !since.IsZero() && !since.After(initialized) {
			ready++
		}
	}
	return ready
}

func wantWarm(r *rig.Rig, load *rig.Load, v *rig.Revision, pods int) {
	r.T.Helper()
	if ready := readyAtFirstRequest(r, load, v); ready < pods {
		r.T.Errorf("%s took the traffic with %d ready, want %d; it asked for %s", v.Name, ready, pods, v.History())
	}
}

// Serving has each Revision ready at one pod unless its autoscaler says otherwise.
func TestDeployWarmsFromAnyClassAndForAnySize(t *testing.T) {
	r := rig.New(t)
	svc := model(r).KPA().Concurrency(2).Set("max-scale", "2").Create()
	first, load := svc.Revision, clients(svc, 4, 2)

	second := svc.Edit("class", "headroom", "max-scale-", "", "scale-up-velocity", "1/10m")
	waitSays(r, "explain shop -n "+r.Namespace, `Rollout: (warming for|taking over) 100% of .*: [0-2] of 2 ready`)
	wantWarm(r, load, second, 2)
	waitSays(r, "explain shop -n "+r.Namespace, `00002 \(100% of traffic\): 2 pods, decided by demand`)

	// Until this rollout is over, all that is known of the load is that two of the KPA's pods carried it.
	r.Eventually("the KPA's pods to go", func() error { return rig.Equal(len(first.Pods()), 0) })
	third := svc.Update(func(s *servingv1.Service) { s.Spec.Template.Spec.ContainerConcurrency = ptr.To[int64](1) })
	wantWarm(r, load, third, 4)
	second.WaitReplicas(0)
}

func TestDeploysInQuickSuccessionMakeNobodyWait(t *testing.T) {
	r := rig.New(t)
	svc := model(r).Concurrency(10).CreateAwake()
	load, began := svc.Steady(2, 100*time.Millisecond), time.Now()
	var made []*rig.Revision
	for range 3 {
		v := svc.Edit()
		r.Eventually("a pod of "+v.Name+" half started", func() error {
			pods := v.Pods()
			return rig.Equal(len(pods) > 0 && time.Since(pods[0].CreationTimestamp.Time) > slowStart/2, true)
		})
		made = append(made, v)
	}
	svc.WaitReady()
	for _, v := range made[:2] {
		v.WaitReplicas(0)
	}
	load.Stop()
	if calls := load.Since(began); calls.Failed() > 0 || calls.WaitedOver(slowStart*3/4) > 0 {
		t.Errorf("of %d requests, %d failed and %d waited for a pod", len(calls), calls.Failed(), calls.WaitedOver(slowStart*3/4))
	}
}

func TestDeployTakesTheSparePodsGPUs(t *testing.T) {
	r := rig.New(t)
	svc := model(r).Set("scale-buffer", "2").With(r.Room(5)).Create()
	first, load := svc.Revision, clients(svc, 2, 4)
	began := time.Now()

	second := svc.Edit()
	second.WaitCondition("RolledOut", corev1.ConditionFalse)
	r.Eventually("the story in a condition", func() error {
		return matchesAll(fmt.Sprint(second.PodAutoscaler().Status.GetCondition("RolledOut")),
			"Warming for 100% of the traffic: 1 of 2 ready; waiting for 1 GPU that shop-00001 is giving up")
	})
	wantWarm(r, load, second, 2)
	if counts := first.History().Since(began).Counts(); len(counts) < 2 || counts[1] != 3 {
		t.Errorf("the old Revision went %v, want it to give up one spare pod first", counts)
	}
	first.WaitReplicas(0)
	second.WaitPods(4)
}

func TestDeployWithinAQuota(t *testing.T) {
	r := rig.New(t)
	svc := model(r).Set("scale-buffer", "1").Create()
	first, load := svc.Revision, clients(svc, 2, 3)
	r.SetQuota("pods", "4")
	second := svc.Edit()
	wantWarm(r, load, second, 2)
	first.WaitReplicas(0)
}

func TestDeployInAFullBudgetLeavesEachRevisionAPod(t *testing.T) {
	r := rig.New(t)
	mustApply(r, scalingManifest("ScaleBudget", "pods", "limits: {pods: 3}"))
	svc := model(r).Set("scale-buffer", "1").Create()
	first, load := svc.Revision, clients(svc, 3, 3)
	began := time.Now()

	second := svc.Edit()
	wantWarm(r, load, second, 1)
	ready := second.PodAutoscaler().Status.GetCondition("ScaleTargetInitialized").LastTransitionTime.Inner.Time
	r.Eventually("the advice", func() error {
		return matchesAll(fmt.Sprint(r.Events(second.Name)), `serving.knative.dev/rollout-duration: \d+m`)
	})
	second.WaitReplicas(3)
	if slices.Contains(second.History().Since(ready).Counts(), 0) {
		t.Errorf("the new Revision lost its pod: it asked for %s", second.History())
	}
	if counts := first.History().Since(began).Counts(); len(counts) < 2 || counts[1] != 2 {
		t.Errorf("the old Revision went %v, want it to give up one pod first", counts)
	}
}

func TestADeployThatNeverStartsTakesNoBusyPod(t *testing.T) {
	r := rig.New(t)
	mustApply(r, scalingManifest("ScaleBudget", "pods", "limits: {pods: 3}"))
	svc := model(r).Set("min-scale", "2").With(r.Room(3)).Create()
	first := svc.Revision
	clients(svc, 2, 2)
	pods := first.PodNames()
	second := svc.Update(func(s *servingv1.Service) {
		s.Spec.Template.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "START_CRASH", Value: "true"}}
	})
	waitSays(r, "explain shop -n "+r.Namespace, "none of its pods work")
	first.StaysAt(2, 5*time.Second)
	if !slices.Equal(pods, first.PodNames()) || second.History().Max() > 1 {
		t.Errorf("the pods went from %v to %v, and the new Revision asked for %s", pods, first.PodNames(), second.History())
	}
}

func TestRollbacksAndCanaries(t *testing.T) {
	r := rig.New(t)
	svc := model(r).Set("rollout-keep-previous", "10m").Create()
	first, load := svc.Revision, clients(svc, 2, 2)
	pods := first.PodNames()
	second := svc.Edit()
	wantWarm(r, load, second, 2)
	waitSays(r, "explain shop -n "+r.Namespace, "2 pods, decided by the pods kept for a rollback")

	// Back to pods that never went.
	svc.Split(map[*rig.Revision]int64{first: 100})
	if now := first.PodNames(); !slices.Equal(pods, now) {
		t.Errorf("the rollback met the pods %v, want %v", now, pods)
	}
	second.Annotate("rollout-keep-previous-", "")
	second.WaitReplicas(0)

	// Forward again, to a Revision at zero. It is sized from the Route, not pod by pod from its requests.
	began := time.Now()
	svc.Split(map[*rig.Revision]int64{second: 100})
	second.WaitPods(2)
	if counts := second.History().Since(began).Counts(); len(counts) < 2 || counts[1] < 2 {
		t.Errorf("it went %v, want both pods at once", counts)
	}

	// The newest Revision's scope counts for both sides.
	load.Set(0)
	first.Annotate("min-scale", "3")
	second.Annotate("min-scale", "3", "scale-scope", "service")
	svc.Split(map[*rig.Revision]int64{first: 70, second: 30})
	first.WaitPods(2)
	second.WaitPods(1)
}

func TestDeployWarmsAConfigurationWithARouteOfItsOwn(t *testing.T) {
	r := rig.New(t)
	template := model(r).Object().Spec.ConfigurationSpec
	configurations := r.Serving.ServingV1().Configurations(r.Namespace)
	_, err := configurations.Create(r.Ctx, &servingv1.Configuration{ObjectMeta: metav1.ObjectMeta{Name: "model"}, Spec: template}, metav1.CreateOptions{})
	r.Must(err)
	mustApply(r, "{apiVersion: serving.knative.dev/v1, kind: Route, metadata: {name: front}, spec: {traffic: [{configurationName: model, percent: 100}]}}")
	front := r.Route("front")
	load := front.Loop(2, "sleep=1s")
	r.Revision("model-00001").WaitPods(2)

	r.Run("kubectl", "-n", r.Namespace, "patch", "configuration", "model", "--type=merge",
		"--patch", fmt.Sprintf(`{"spec": {"template": {"metadata": {"annotations": {"example.com/edited": %q}}}}}`, time.Now()))
	wantWarm(r, load, r.Revision("model-00002"), 2)
}

func TestDeployGoesOnWhenTheLeaderIsKilled(t *testing.T) {
	r := rig.NewSerial(t)
	r.RequireLocal()
	svc := model(r).Create()
	load := clients(svc, 3, 3)
	leader, _ := r.WaitLeader()
	second := svc.Edit()
	second.WaitReplicas(3)
	r.Signal(rig.SystemNamespace, leader, "KILL")
	wantWarm(r, load, second, 3)
	if counts := second.History().Counts(); slices.Min(counts[slices.Index(counts, 3):]) < 3 {
		t.Errorf("it asked for %s", second.History())
	}
	r.WaitLeader()
}
