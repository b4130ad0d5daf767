package autoscaler

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
	servinglisters "knative.dev/serving/pkg/client/listers/serving/v1"

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/source/gauge"
)

// withRevision gives a test cluster its Revision, which serves on port 8000 beside a sidecar.
func withRevision(t *testing.T, c *cluster) {
	revision := &servingv1.Revision{ObjectMeta: metav1.ObjectMeta{Namespace: shop.Namespace, Name: shop.Name, UID: "uid"}}
	revision.Spec.Containers = []corev1.Container{{Name: "sidecar"}, {Name: "app", Ports: []corev1.ContainerPort{{ContainerPort: 8000}}}}
	revisions := cache.NewIndexer(cache.MetaNamespaceKeyFunc, nil)
	if err := revisions.Add(revision); err != nil {
		t.Fatal(err)
	}
	c.revisions = servinglisters.NewRevisionLister(revisions)
}

func TestGaugesAreReadFromTheRevisionsOwnReadyPods(t *testing.T) {
	c, _ := testCluster(t, "headroom", nil, testPod{}, testPod{}, testPod{})
	withRevision(t, c)
	for _, pod := range c.pods.Of("uid") {
		switch pod.Name {
		case "pod-1":
			pod.Status.Conditions = nil
		case "pod-2":
			pod.Namespace = "another"
		}
	}
	var asked []string
	c.gauges = func(_ context.Context, poll observe.Poll, pods []gauge.Pod) []observe.Usage {
		asked = append(asked, fmt.Sprint(poll.Endpoint, pods))
		return nil
	}
	c.Measure(t.Context(), shop, observe.Poll{Source: observe.App, Endpoint: observe.Endpoint{Path: "/metrics"}})
	c.Measure(t.Context(), shop, observe.Poll{Source: observe.App, Endpoint: observe.Endpoint{Port: 9400, Path: "/gpu"}})
	if diff := cmp.Diff([]string{":8000/metrics [{pod-0 address-0}]", ":9400/gpu [{pod-0 address-0}]"}, asked); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestThePodWithTheLeastWorkByAnyMeasureGoes(t *testing.T) {
	var settings scaler.Settings
	settings.Sizing.Target = 10
	settings.Sizing.Extra = []observe.Measure{{Name: "jobs", Target: 2}}
	for name, c := range map[string]struct {
		pods []testPod
		jobs map[string]float64
		want string
	}{
		"a job keeps its pod":             {[]testPod{{}, {}}, map[string]float64{"pod-0": 0, "pod-1": 1}, "pod-0"},
		"each counts against its target":  {[]testPod{{busy: 4}, {}, {busy: 6}}, map[string]float64{"pod-0": 0, "pod-1": 1, "pod-2": 0}, "pod-0"},
		"a silent pod counts as busy":     {[]testPod{{busy: 9}, {}}, map[string]float64{"pod-0": 5}, "pod-0"},
		"a trace is no job":               {[]testPod{{}, {busy: 0.01}}, map[string]float64{"pod-0": 0.01, "pod-1": 0}, "pod-0"},
		"with all silent, requests count": {[]testPod{{}, {busy: 1}}, nil, "pod-0"},
	} {
		cluster, client := testCluster(t, "headroom", nil, c.pods...)
		withRevision(t, cluster)
		cluster.gauges = func(context.Context, observe.Poll, []gauge.Pod) []observe.Usage {
			return []observe.Usage{{Measured: int32(len(c.jobs)), ByPod: c.jobs}}
		}
		cluster.MarkIdlePods(t.Context(), shop, int32(len(c.pods)-1), &settings)
		if got := patches(client); len(got) != 1 || !strings.HasPrefix(got[0], c.want) {
			t.Errorf("%s: writes %v, want a mark on %s", name, got, c.want)
		}
	}
}

func TestAnIdlePodsMemoryDoesNotOutweighARequest(t *testing.T) {
	memory := observe.Measure{Name: observe.MemoryName, Unit: observe.Percent, Target: 80}
	usage := observe.Usage{Measured: 3, ByPod: map[string]float64{"serving": 20, "full": 70, "empty": 30}}
	var pods []*corev1.Pod
	work := map[string]podWork{}
	for name, requests := range map[string]float64{"serving": 0.01, "full": 0, "empty": 0} {
		var w podWork
		w.add(requests, true)
		w.addMeasure(memory, &usage, name)
		pods, work[name] = append(pods, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}}), w
	}
	if sortByWork(pods, work); pods[0].Name != "empty" || pods[1].Name != "full" {
		t.Errorf("%s and then %s would go, want empty and then full", pods[0].Name, pods[1].Name)
	}
}
