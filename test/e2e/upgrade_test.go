//go:build e2e

package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

var upgradeFrom = flag.String("upgrade.from", "", "folder with the source of the release that TestUpgrade starts from")

func TestUpgradeFromTheRelease(t *testing.T) {
	if *upgradeFrom == "" {
		t.Skip("run it with: make upgrade")
	}
	r := rig.NewSerial(t)
	if r.Run("kubectl", "get", "namespace", rig.SystemNamespace, "--ignore-not-found") != "" {
		r.Eventually("earlier tests' namespaces to go", func() error {
			return rig.Equal(r.Run("kubectl", "get", "namespaces", "--field-selector=status.phase=Terminating", "--output=name"), "")
		})
		operate(r, "uninstall --yes")
	}
	t.Cleanup(r.Install)
	r.Run(filepath.Join(*upgradeFrom, "hack/install"))
	state := buildReleasedState(r)
	replaced, kept := podRuns(r, "app="+rig.Controller), bystanders(r)
	began, served := time.Now(), state.load.Completed()

	r.Logf("upgrading")
	r.Install()
	r.Eventually("the release's controllers to go", func() error {
		now := podRuns(r, "app="+rig.Controller)
		if i := slices.IndexFunc(replaced, func(pod string) bool { return slices.Contains(now, pod) }); i >= 0 {
			return fmt.Errorf("%s is left", replaced[i])
		}
		return nil
	})
	r.WaitLeader()
	tookOver := time.Now()
	state.awaitNewLeadersJudgement()
	// The new leader replaces the relays, if their image has changed.
	r.Run("kubectl", "--namespace", rig.ServingNamespace, "rollout", "status", "deployment", "--timeout=2m")

	if diff := cmp.Diff(kept, bystanders(r)); diff != "" {
		t.Errorf("pods were replaced or restarted (-before +after):\n%s", diff)
	}
	for svc, want := range state.pods {
		if history := svc.Revision.History().Since(began); !slices.Equal(history.Counts(), []int{want}) {
			t.Errorf("%s asked for %s, want %d throughout", svc.Name, history, want)
		}
	}
	if state.load.Completed() == served {
		t.Error("the KPA's Service answered nothing")
	}
	state.checkDeploy(began)
	state.checkGoal(began, tookOver)
	state.checkDelay()
	state.checkVelocityOverrideAndBudget()
	state.checkKPAOverrideAndBoost()
}

// releasedState is Services whose pods are right only for a controller that reads all that the release stored.
type releasedState struct {
	*rig.Rig
	delayed, paced, floored, budgeted, aimed, kpa, sleeper, deploying *rig.Service

	pods       map[*rig.Service]int
	load       *rig.Load
	steady     *rig.Steady
	deployLoad *rig.Load
	delayBegan time.Time
}

const upgradeGPU = "upgrade.headroom.dev/gpu"

func buildReleasedState(r *rig.Rig) *releasedState {
	r.Advertise(upgradeGPU, 10)
	mustApply(r, scalingManifest("ScaleBudget", "gpus", "limits: {"+upgradeGPU+": 2}"))
	one := func(name string) *rig.Builder {
		return r.Service(name).Set("target", "1", "target-utilization-percentage", "100")
	}
	s := &releasedState{
		Rig:     r,
		delayed: one("delayed").Set("scale-down-delay", "1h", "min-scale", "1", "max-scale", "2").Submit(),
		paced:   one("paced").Set("scale-up-velocity", "1/1h", "min-scale", "1", "max-scale", "3").Submit(),
		floored: r.Service("floored").Set("initial-scale", "0").Submit(),
		budgeted: r.Service("budgeted").Concurrency(1).Set("scale-buffer", "3").With(func(s *servingv1.Service) {
			s.Spec.Template.Spec.GetContainer().Resources.Limits = corev1.ResourceList{upgradeGPU: resource.MustParse("1")}
		}).Submit(),
		aimed:   r.Service("aimed").Concurrency(1).Set("target-wait", "p95=1s", "min-scale", "1", "max-scale", "3").Submit(),
		kpa:     boostedService(r, "4x").KPA().Set("max-scale", "4", "startup-cpu-boost-hold", "1h", "startup-cpu-boost-timeout", "2h").Submit(),
		sleeper: r.Service("sleeper").Set("initial-scale", "0").Submit(),

		deploying: model(r).Submit(),
	}
	s.pods = map[*rig.Service]int{s.delayed: 2, s.paced: 2, s.floored: 1, s.budgeted: 2, s.kpa: 1}
	applyOverride(r, "floor", "target: {service: floored}, minScale: 1, window: {duration: 1h, start: "+time.Now().UTC().Format(time.RFC3339)+"}")
	applyOverride(r, "cap", "target: {service: boost}, maxScale: 1")
	waitBoosted(r, s.kpa)
	for svc := range s.pods {
		svc.WaitReady()
	}
	waitOverride(r, "cap", "Active")

	s.load = s.kpa.Loop(1, "sleep=200ms")
	s.paced.Loop(4, "sleep=500ms")
	s.aimed.WaitReady()
	s.steady = s.aimed.Steady(2.5, time.Second)
	peak := s.delayed.Hold(2)
	for svc, want := range s.pods {
		svc.Revision.WaitPods(want)
	}
	peak.Set(0)
	s.beginDeploy()
	waitRecord(r, s.aimed.Revision, "the goal's rule", func(record storedRecord) bool { return record.Replicas == 3 && record.Goal != nil })
	waitRecord(r, s.delayed.Revision, "the start of the delay", func(record storedRecord) bool {
		s.delayBegan = delayStart(record)
		return !s.delayBegan.IsZero()
	})
	return s
}

// beginDeploy leaves a Revision warming. Its pods cannot start until a ConfigMap exists.
func (s *releasedState) beginDeploy() {
	s.deploying.WaitReady()
	s.deployLoad = clients(s.deploying, 2, 2)
	s.deploying.Update(func(service *servingv1.Service) {
		gate := &corev1.ConfigMapEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: "gate"}}
		service.Spec.Template.Spec.GetContainer().EnvFrom = []corev1.EnvFromSource{{ConfigMapRef: gate}}
	}).WaitReplicas(2)
}

// checkDeploy lets those pods start. A request that fails ends the test by itself.
func (s *releasedState) checkDeploy(began time.Time) {
	next := s.deploying.Revision
	s.Run("kubectl", "--namespace", s.Namespace, "create", "configmap", "gate")
	wantWarm(s.Rig, s.deployLoad, next, 2)
	if history := next.History().Since(began); slices.Min(history.Counts()) < 2 {
		s.T.Errorf("the Revision that was warming asked for %s", history)
	}
	s.deployLoad.Set(0)
}

// delayStart is when the demand for two pods ended, or zero if the record does not say.
func delayStart(record storedRecord) time.Time {
	for _, text := range record.Highs.Past {
		var high struct{ Pods, Until int64 }
		if json.Unmarshal(text, &high) == nil && high.Pods >= 2 {
			return time.UnixMilli(high.Until)
		}
	}
	return time.Time{}
}

// awaitNewLeadersJudgement waits until the leader has heard a request, and has listened for long enough to remove a pod.
func (s *releasedState) awaitNewLeadersJudgement() {
	s.sleeper.Get("")
	s.sleeper.Revision.WaitReplicas(0)
}

// checkGoal judges the count only from when the release has gone: its own standby may lead for a moment, and drops a goal's pods if it does.
func (s *releasedState) checkGoal(began, tookOver time.Time) {
	s.aimed.Revision.WaitReplicas(3)
	if history := s.aimed.Revision.History().Since(tookOver); !slices.IsSorted(history.Counts()) {
		s.T.Errorf("under the goal, the new leader asked for %s", history)
	}
	if calls := s.steady.Since(began); len(calls) == 0 || calls.Failed() > 0 {
		s.T.Errorf("of %d requests under the goal, %d failed", len(calls), calls.Failed())
	}
}

func (s *releasedState) checkDelay() {
	// A new setting makes the leader store what it knows.
	s.delayed.Revision.Annotate("scale-up-velocity", "9/1m")
	waitRecord(s.Rig, s.delayed.Revision, "the delay to keep its start, "+s.delayBegan.String(), func(record storedRecord) bool {
		return record.Settings["scale-up-velocity"] != "" && delayStart(record).Sub(s.delayBegan).Abs() < time.Second
	})
	s.delayed.Revision.Annotate("scale-down-delay", "1s")
	s.delayed.Revision.WaitReplicas(1)
}

// checkVelocityOverrideAndBudget lifts each, to show that it was what held the count.
func (s *releasedState) checkVelocityOverrideAndBudget() {
	waitOverride(s.Rig, "floor", "Active", "PodsReady=True/FloorMet")
	deleteOverride(s.Rig, "floor")
	s.paced.Revision.Annotate("scale-up-velocity", "2/1h")
	mustApply(s.Rig, scalingManifest("ScaleBudget", "gpus", "limits: {"+upgradeGPU+": 3}"))
	s.paced.Revision.WaitReplicas(3)
	s.budgeted.Revision.WaitReplicas(3)
	s.floored.Revision.WaitReplicas(0)
}

// checkKPAOverrideAndBoost ends both, which takes the values that the release put aside.
func (s *releasedState) checkKPAOverrideAndBoost() {
	const key = "scaling.headroom.dev/boost"
	boosted := s.kpa.Get("")
	s.Must(rig.Equal(boosted.CPULimit, 400))
	pod, err := s.Kube.CoreV1().Pods(s.Namespace).Get(s.Ctx, boosted.Pod, metav1.GetOptions{})
	s.Must(err)
	s.Run("kubectl", "--namespace", s.Namespace, "annotate", "--overwrite", "pod", pod.Name,
		key+"="+strings.Replace(pod.Annotations[key], `"hold":"1h0m0s"`, `"hold":"0s"`, 1))
	waitUnboosted(s.Rig, s.kpa, "100m")

	deleteOverride(s.Rig, "cap")
	s.Eventually("the KPA's own max-scale", func() error {
		annotations := s.kpa.Revision.Object().Annotations
		return rig.Equal(annotations["autoscaling.knative.dev/max-scale"]+annotations["autoscaling.knative.dev/headroom-originals"], "4")
	})
}

// bystanders is the pods that an upgrade must leave alone.
func bystanders(r *rig.Rig) []string {
	return slices.Concat(podRuns(r, "app in (activator, autoscaler)"), podRuns(r, "serving.knative.dev/service in (delayed, paced, floored, budgeted, boost)"))
}

// podRuns names the test's, Headroom's and Serving's pods that match a selector, each with its restarts.
func podRuns(r *rig.Rig, selector string) []string {
	var runs []string
	for _, namespace := range []string{r.Namespace, rig.SystemNamespace, rig.ServingNamespace} {
		pods, err := r.Kube.CoreV1().Pods(namespace).List(r.Ctx, metav1.ListOptions{LabelSelector: selector})
		r.Must(err)
		for _, pod := range pods.Items {
			var restarts int32
			for _, status := range pod.Status.ContainerStatuses {
				restarts += status.RestartCount
			}
			if pod.DeletionTimestamp == nil {
				runs = append(runs, fmt.Sprintf("%s (%d restarts)", pod.Name, restarts))
			}
		}
	}
	return runs
}
