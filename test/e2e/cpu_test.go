//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metricsclient "k8s.io/metrics/pkg/client/clientset/versioned/typed/metrics/v1beta1"
	"knative.dev/serving/pkg/apis/serving"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

// The pods' limit is their request, and one caller keeps one pod busy at a time.
// So the load is never much over 100% of a pod, and on a busy machine somewhat under.
func TestCPURangeScalesOutHoldsAndGoesToZero(t *testing.T) {
	r := rig.New(t)
	svc := r.Service("mill").Concurrency(1).CPU("30m", "30m").
		Set("metric", "cpu", "scale-range", "4-60", "target", "58", "startup-cpu-boost", "10x").CreateAwake()

	began := time.Now()
	heavy := svc.Loop(1, "burn=2s&millicores=300")
	svc.Revision.WaitPods(2)

	// A third of a pod's request would need only one pod, but on two it is inside the band.
	load := svc.Loop(1, "burn=2s&millicores=10")
	heavy.Set(0)
	waitForSamples(r, svc.Revision, 2)
	svc.Revision.StaysAt(2, 20*time.Second)
	if counts := svc.Revision.History().Since(began).Counts(); !slices.Equal(counts, []int{1, 2}) {
		t.Errorf("the count went %v, want 1 and then 2", counts)
	}
	if decided := svc.Revision.WaitCondition("Decided", corev1.ConditionTrue); decided.Reason != "Range" {
		t.Errorf("decided by %s, want Range", decided.Reason)
	}

	load.Set(0)
	svc.Revision.WaitPods(0)
	svc.Get("")
}

func TestCPUWithNoRequestSaysSoAndStillGoesToZero(t *testing.T) {
	svc := rig.New(t).Service("vague").Set("metric", "cpu").Create()
	load := svc.Hold(1)
	if c := svc.Revision.WaitCondition("LoadKnown", corev1.ConditionFalse); c.Reason != "CPURequestMissing" {
		t.Errorf("LoadKnown is %s: %s, want CPURequestMissing", c.Reason, c.Message)
	}
	load.Set(0)
	svc.Revision.WaitPods(0)
}

// waitForSamples waits until the metrics API has a sample of n pods that began
// after now, so that the controller is deciding on all of them.
func waitForSamples(r *rig.Rig, revision *rig.Revision, n int) {
	r.T.Helper()
	since := time.Now()
	pods := metricsclient.NewForConfigOrDie(r.Config).PodMetricses(r.Namespace)
	r.Eventually(fmt.Sprint("fresh samples of ", n, " pods"), func() error {
		list, err := pods.List(r.Ctx, metav1.ListOptions{LabelSelector: serving.RevisionLabelKey + "=" + revision.Name})
		if err != nil {
			return err
		}
		fresh := 0
		for i := range list.Items {
			if m := &list.Items[i]; m.Timestamp.Add(-m.Window.Duration).After(since) {
				fresh++
			}
		}
		return rig.Equal(fresh, n)
	})
}
