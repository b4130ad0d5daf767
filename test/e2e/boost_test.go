//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

const boostedLabel = "scaling.headroom.dev/boosted"

// boostedService has one pod, of 10m/100m without its boost.
func boostedService(r *rig.Rig, boost string) *rig.Builder {
	return r.Service("boost").CPU("10m", "100m").Set("min-scale", "1", "startup-cpu-boost", boost)
}

// waitOutcome replaces the Service's pod until one has the outcome. On a busy
// machine the webhook may fail open, or not yet have seen the namespace's limits.
func waitOutcome(r *rig.Rig, svc *rig.Service, what string, happened func(*corev1.Pod) bool) {
	r.T.Helper()
	r.Eventually(what, func() error {
		for _, pod := range svc.Revision.Pods() {
			if pod.DeletionTimestamp != nil {
				continue
			}
			if happened(&pod) {
				return nil
			}
			r.Must(r.Kube.CoreV1().Pods(r.Namespace).Delete(r.Ctx, pod.Name, *metav1.NewDeleteOptions(0)))
		}
		return fmt.Errorf("no such pod")
	})
}

// waitBoosted waits for a pod that has a boost, or whose boost is known to have ended early.
func waitBoosted(r *rig.Rig, svc *rig.Service) (name string) {
	r.T.Helper()
	waitOutcome(r, svc, "a boosted pod", func(pod *corev1.Pod) bool {
		name = pod.Name
		// Each resize is a new generation of the pod.
		return pod.Labels[boostedLabel] != "" || pod.Generation > 1
	})
	return name
}

// waitUnboosted waits until every pod has this limit in its spec, and no record of a boost.
func waitUnboosted(r *rig.Rig, svc *rig.Service, limit string) {
	r.T.Helper()
	r.Eventually("the boost is over", func() error {
		for _, pod := range svc.Revision.Pods() {
			if got := pod.Spec.Containers[0].Resources.Limits.Cpu().String(); pod.DeletionTimestamp == nil &&
				(got != limit || pod.Labels[boostedLabel] != "" || pod.Annotations["scaling.headroom.dev/boost"] != "") {
				return fmt.Errorf("%s has limit %s and annotations %v", pod.Name, got, pod.Annotations)
			}
		}
		return nil
	})
}

func TestBoostRisesAndReturnsWithNoRestart(t *testing.T) {
	r := rig.New(t)
	svc := boostedService(r, "4x").KPA().Set("startup-cpu-boost-hold", "3s").Submit()
	name := waitBoosted(r, svc)
	// The record on the pod is enough to end the boost.
	svc.Revision.Annotate("startup-cpu-boost-", "", "startup-cpu-boost-hold-", "")
	svc.WaitReady()
	first := svc.Get("")
	waitUnboosted(r, svc, "100m")

	last := svc.Get("")
	if first.StartCPULimit != 400 || last.CPULimit != 100 {
		t.Errorf("the kernel's quota went from %dm to %dm, want 400m to 100m", first.StartCPULimit, last.CPULimit)
	}
	if last.Pod != name || !last.Started.Equal(first.Started) {
		t.Errorf("the process was replaced: %s started %+v, and then %+v answered", name, first, last)
	}
	pod, err := r.Kube.CoreV1().Pods(r.Namespace).Get(r.Ctx, name, metav1.GetOptions{})
	r.Must(err)
	for _, status := range pod.Status.ContainerStatuses {
		r.Must(rig.Equal(status.RestartCount, 0))
	}
	r.Must(rig.Equal(pod.Spec.Containers[0].Resources.Requests.Cpu().String(), "10m"))
}

func TestBoostTimesOut(t *testing.T) {
	r := rig.New(t)
	svc := boostedService(r, "+50m").Env("NEVER_READY", "true").Set("startup-cpu-boost-timeout", "5s").Submit()
	event := r.WaitEvent(waitBoosted(r, svc), "BoostEndedEarly")
	if !strings.Contains(event.Message, "timeout") {
		t.Errorf("the event says %q", event.Message)
	}
	waitUnboosted(r, svc, "100m")
}

func TestBoostThatFitsNoNodeIsDropped(t *testing.T) {
	r := rig.New(t)
	svc := boostedService(r, "+1000").Submit()
	name := waitBoosted(r, svc)
	svc.WaitReady()
	if got := svc.Get(""); got.Pod != name || got.StartCPULimit != 100 {
		t.Errorf("got %+v, want %s started with 100m", got, name)
	}
}

func TestBoostShrinksToALimitRange(t *testing.T) {
	r := rig.New(t)
	_, err := r.Kube.CoreV1().LimitRanges(r.Namespace).Create(r.Ctx, &corev1.LimitRange{
		ObjectMeta: metav1.ObjectMeta{Name: "small"},
		Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{
			{Type: corev1.LimitTypeContainer, Max: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("250m")}},
		}},
	}, metav1.CreateOptions{})
	r.Must(err)
	svc := boostedService(r, "4x").Submit()
	waitBoosted(r, svc)
	svc.WaitReady()
	r.Must(rig.Equal(svc.Get("").StartCPULimit, 250))
	svc.Revision.WaitEvent("BoostReduced")
	waitUnboosted(r, svc, "100m")
}

func TestBoostGivesWayToSiblingsShortOfQuota(t *testing.T) {
	r := rig.New(t)
	// Room for two plain pods, each with a queue-proxy of 5m.
	r.SetQuota("requests.cpu", "30m")
	svc := boostedService(r, "4x").Set("startup-cpu-boost-hold", "9m", "serving.knative.dev/progress-deadline", "10m").Submit()
	name := waitBoosted(r, svc)
	svc.WaitReady()
	if got := svc.Get("").CPULimit; got <= 100 || got >= 400 {
		t.Errorf("the pod has %dm, want part of its boost", got)
	}

	svc.Revision.Annotate("min-scale", "2")
	svc.Revision.WaitPods(2)
	if event := r.WaitEvent(name, "BoostEndedEarly"); !strings.Contains(event.Message, "quota") {
		t.Errorf("the event says %q", event.Message)
	}
}

func TestBoostObeysTheOperatorsCap(t *testing.T) {
	r := rig.NewSerial(t)
	r.Configure(rig.SystemNamespace, "config-boost", "max-cpu", "150m")
	svc := boostedService(r, "4x").Set("startup-cpu-boost-hold", "9m").Submit()
	waitOutcome(r, svc, "a pod at the cap", func(pod *corev1.Pod) bool {
		resources := pod.Spec.Containers[0].Resources
		return resources.Requests.Cpu().String() == "40m" && resources.Limits.Cpu().String() == "150m"
	})
}
