//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

func TestTheLargestOfAGaugeAndRequestsWins(t *testing.T) {
	r := rig.New(t)
	const gauge, port = `app_jobs{queue="main"}`, 8000
	svc := r.Service("model").Concurrency(2).Set("target-utilization-percentage", "100", "extra-metrics", gauge+"=2").
		With(func(s *servingv1.Service) {
			s.Spec.Template.Spec.GetContainer().Ports = []corev1.ContainerPort{{ContainerPort: port}}
		}).CreateAwake()
	load := svc.Hold(1)
	worker := load.WaitServed(1)[0].Pod

	// The gauge rises while requests are flat, and then the reverse.
	tellPod(r, worker, port, "jobs", "4")
	svc.Revision.WaitPods(2)
	waitForWinner(r, "model", gauge)
	load.Set(6)
	svc.Revision.WaitPods(3)
	waitForWinner(r, "model", "concurrency")

	pods := svc.Revision.PodNames()
	for i, pod := range pods {
		tellPod(r, pod, port, "metrics", []string{"nan", "hang"}[i%2])
	}
	if c := svc.Revision.WaitCondition("LoadKnown", corev1.ConditionFalse); c.Reason != "GaugeUnreadable" || !strings.Contains(c.Message, gauge) {
		t.Errorf("LoadKnown is %s: %s, want GaugeUnreadable with the gauge's name", c.Reason, c.Message)
	}
	load.Set(0)
	svc.Revision.StaysAt(3, 25*time.Second)

	// Of equal pods the one with the highest address goes first, so the work moves there.
	byAddress := svc.Revision.Pods()
	last := slices.MaxFunc(byAddress, func(a, b corev1.Pod) int { return strings.Compare(a.Status.PodIP+":", b.Status.PodIP+":") }).Name
	tellPod(r, worker, port, "jobs", "0")
	tellPod(r, last, port, "jobs", "1")
	for _, pod := range pods {
		tellPod(r, pod, port, "metrics", "ok")
	}
	svc.Revision.WaitPods(1)
	if left := svc.Revision.PodNames(); !slices.Equal(left, []string{last}) {
		t.Errorf("%v is left, want %s, which has the work", left, last)
	}
	svc.Revision.WaitCondition("LoadKnown", corev1.ConditionTrue)
}

func TestWorkThatOutlastsItsRequestKeepsItsPod(t *testing.T) {
	r := rig.New(t)
	const port = 8080
	svc := r.Service("worker").Set("extra-metrics", "app_jobs=1", "metrics-endpoint", fmt.Sprint(port, "/metrics")).CreateAwake()
	first, worker := svc.Revision, svc.Get("jobs=1").Pod
	first.StaysAt(1, 25*time.Second)

	// The work outlasts a deploy too. The new Revision has none, and is scraped on its way to zero.
	second := svc.Edit()
	svc.WaitReady()
	second.WaitPods(0)
	if left := first.PodNames(); !slices.Equal(left, []string{worker}) {
		t.Fatalf("the first Revision has %v, want %s, which has the work", left, worker)
	}

	tellPod(r, worker, port, "jobs", "0")
	first.WaitPods(0)
	if reply := svc.Get(""); reply.Revision != second.Name {
		t.Errorf("%s answered, want %s", reply.Revision, second.Name)
	}
}

// Any pod uses more than a megabyte, so this asks for ever more pods.
func TestMemoryAddsPodsButKeepsNoneWithoutRequests(t *testing.T) {
	r := rig.New(t)
	svc := r.Service("cache").Set("extra-metrics", "memory=1M", "max-scale", "2").Create()
	load := svc.Hold(1)
	svc.Revision.WaitPods(2)
	waitForWinner(r, "cache", "memory")
	load.Set(0)
	svc.Revision.WaitPods(0)
}

// tellPod sets one of the app's parameters in one pod. It goes past the queue-proxy, and so is no load.
func tellPod(r *rig.Rig, pod string, port int, parameter, value string) {
	r.T.Helper()
	_, err := r.Kube.CoreV1().Pods(r.Namespace).ProxyGet("http", pod, fmt.Sprint(port), "/", map[string]string{parameter: value}).DoRaw(r.Ctx)
	r.Must(err)
}

// waitForWinner waits until explain says that a measure has the largest demand of a Service's only Revision.
func waitForWinner(r *rig.Rig, service, name string) {
	r.T.Helper()
	type measure struct {
		Name string
		Wins bool
	}
	r.Eventually(name+" winning", func() error {
		output, err := r.CLI("explain", service, "-n", r.Namespace, "-o", "json").Output()
		if err != nil {
			return err
		}
		var answer struct {
			Revisions []struct{ Decision struct{ Measures []measure } }
		}
		r.Must(json.Unmarshal(output, &answer))
		if len(answer.Revisions) != 1 || !slices.Contains(answer.Revisions[0].Decision.Measures, measure{name, true}) {
			return fmt.Errorf("explain gives %s", output)
		}
		return nil
	})
}
