//go:build e2e

package e2e

import (
	"context"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

// callHanging sends five requests a second until the test ends. They hang on one Revision, and others answer them.
func callHanging(r *rig.Rig, svc *rig.Service, on *rig.Revision) (firstAnswer <-chan time.Time) {
	ctx, hangUp := context.WithCancel(r.Ctx)
	var callers sync.WaitGroup
	r.T.Cleanup(func() { hangUp(); callers.Wait() })
	answered := make(chan time.Time, 1)
	note := sync.OnceFunc(func() { answered <- time.Now() })
	callers.Go(func() {
		for tick := time.Tick(200 * time.Millisecond); ctx.Err() == nil; <-tick {
			callers.Go(func() { _ = svc.Open(ctx, "hang="+on.Name, func(rig.Reply) { note() }) }) // Those that hang end in an error.
		}
	})
	return answered
}

// The budget leaves the new Revision one pod for as long as the old one's requests hang.
func TestTheMendForAHangTakesTheTrafficWithItsFirstPod(t *testing.T) {
	r := rig.New(t)
	mustApply(r, scalingManifest("ScaleBudget", "pods", "limits: {pods: 4}"))
	svc := model(r).Concurrency(10).Set("min-scale", "1").Create()
	hung := svc.Revision
	answered := callHanging(r, svc, hung)
	hung.WaitPods(4)

	mend := svc.Edit()
	waitSays(r, "explain shop -n "+r.Namespace, "the first ready pod takes the traffic")
	ready := mend.WaitCondition("ScaleTargetInitialized", corev1.ConditionTrue).LastTransitionTime.Inner.Time
	r.Eventually("an answer", func() error { return rig.Equal(len(answered), 1) })
	pods := mend.Pods()
	if len(pods) != 1 || ready.Sub(rig.ReadySince(&pods[0])) > slowStart {
		t.Fatalf("it was ready at %s with the pods %v, and asked for %s", ready, mend.PodNames(), mend.History())
	}
	r.Logf("MEASURED the first answer came %s after the first pod was ready", (<-answered).Sub(rig.ReadySince(&pods[0])).Round(time.Second))
}

func TestADeployUnderAStopTakesNoTrafficUntilItHasRun(t *testing.T) {
	r := rig.New(t)
	svc := r.Service("shop").Set("min-scale", "1").Create()
	serving := svc.Revision
	deployStopped := func(env corev1.EnvVar) *rig.Revision {
		applyOverride(r, "halt", "target: {service: shop}, action: Stop")
		serving.WaitReplicas(0)
		v := svc.Update(func(s *servingv1.Service) {
			s.Spec.Template.Spec.Containers[0].Env = []corev1.EnvVar{env}
		})
		waitSays(r, "explain shop -n "+r.Namespace, "waits for the Stop to end")
		v.WaitReplicas(0)
		deleteOverride(r, "halt")
		return v
	}

	crashing := deployStopped(corev1.EnvVar{Name: "START_CRASH", Value: "true"})
	waitSays(r, "explain shop -n "+r.Namespace, "none of its pods work")
	if reply := svc.Get(""); reply.Revision != serving.Name {
		t.Errorf("after the Stop, %s answered", reply.Revision)
	}

	// Serving makes a first pod before the Stop can apply, and that one must not get ready.
	sound := deployStopped(corev1.EnvVar{Name: "START_DELAY", Value: slowStart.String()})
	r.Eventually("an answer from "+sound.Name, func() error { return rig.Equal(svc.Get("").Revision, sound.Name) })
	if crashing.PodAutoscaler().Status.IsScaleTargetInitialized() {
		t.Errorf("%s became ready when it was overtaken", crashing.Name)
	}
}

// Traffic that is moved by hand goes to a ready Revision at once.
func TestACanaryUnderAStopIsNotReadyUntilItHasRun(t *testing.T) {
	r := rig.New(t)
	svc := r.Service("shop").Set("min-scale", "1").Env("START_DELAY", slowStart.String()).Create()
	serving := svc.Revision
	svc.Split(map[*rig.Revision]int64{serving: 100})
	applyOverride(r, "halt", "target: {service: shop}, action: Stop")
	serving.WaitReplicas(0)
	overtaken := svc.Edit()
	overtaken.WaitReplicas(0)
	canary := svc.Edit()
	canary.WaitReplicas(0)

	deleteOverride(r, "halt")
	canary.WaitCondition("ScaleTargetInitialized", corev1.ConditionTrue)
	if rerun := len(canary.History().Counts()) > 2; !rerun || overtaken.PodAutoscaler().Status.IsScaleTargetInitialized() {
		t.Fatalf("ready without having run: the canary asked for %s, and the one before it for %s", canary.History(), overtaken.History())
	}

	svc.Split(map[*rig.Revision]int64{overtaken: 100})
	r.Eventually("an answer from "+overtaken.Name, func() error { return rig.Equal(svc.Get("").Revision, overtaken.Name) })
}
