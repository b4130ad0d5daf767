//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

const testGPU = "test.headroom.dev/gpu"

// hurryTermination spares a test the 30 s for which an idle pod drains. It waits for two such pods.
func hurryTermination(r *rig.Rig) {
	pods, hurried := r.Kube.CoreV1().Pods(r.Namespace), map[string]bool{}
	r.Eventually("two pods terminating", func() error {
		list, err := pods.List(r.Ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, pod := range list.Items {
			if pod.DeletionTimestamp != nil && !hurried[pod.Name] {
				hurried[pod.Name] = true
				if err := pods.Delete(r.Ctx, pod.Name, *metav1.NewDeleteOptions(0)); err != nil {
					return err
				}
			}
		}
		return rig.Equal(len(hurried), 2)
	})
}

func TestBudgetGivesOneServicesSparesToAnothersRequests(t *testing.T) {
	r := rig.New(t)
	withTwoGPUs := holding(r, testGPU)
	mustApply(r, scalingManifest("ScaleBudget", "gpus", "limits: {"+testGPU+": 6}"))
	b := r.Service("b").Concurrency(1).Set("initial-scale", "0", "target-utilization-percentage", "100").With(withTwoGPUs).Submit()
	a := r.Service("a").Concurrency(1).Set("scale-buffer", "4").With(withTwoGPUs).Create()
	b.WaitReady()
	peak := r.WatchPeakPods()
	a.Revision.WaitPods(3)
	a.Hold(1).WaitServed(1)

	load := b.Hold(2)
	a.Revision.WaitPods(1)
	b.Revision.StaysAt(0, 3*time.Second)
	hurryTermination(r)
	load.WaitServed(2)
	budgets := r.Scaling.ScaleBudgets(r.Namespace)
	r.Eventually("the status shows the use, and who is short", func() error {
		got, err := budgets.Get(r.Ctx, "gpus", metav1.GetOptions{})
		if err != nil {
			return err
		}
		return rig.Equal(fmt.Sprint(got.Status.Summary, got.Status.Short), fmt.Sprintf("%s: 6/6[{%s 5 1 Buffer}]", testGPU, a.Revision.Name))
	})
	if decided := a.Revision.PodAutoscaler().Status.GetCondition("Decided"); !strings.Contains(decided.Message, "ScaleBudget gpus") {
		t.Errorf("the PodAutoscaler does not name the budget: %+v", decided)
	}
	if got := peak(); got != 3 {
		t.Errorf("there were %d pods at once, and the budget is for 3", got)
	}
}

func TestBudgetLetsARolloutComplete(t *testing.T) {
	r := rig.New(t)
	mustApply(r, scalingManifest("ScaleBudget", "pods", "limits: {pods: 3}"))
	svc := r.Service("shop").Set("min-scale", "2").Create()
	first := svc.Revision
	second := svc.Edit("window", "7s")
	svc.WaitReady()
	first.WaitReplicas(0)
	hurryTermination(r)
	second.WaitReplicas(2)
}
