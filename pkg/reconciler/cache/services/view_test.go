package services

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	appslisters "k8s.io/client-go/listers/apps/v1"
	"k8s.io/client-go/tools/cache"
	"knative.dev/pkg/apis"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/apis/serving"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
	palisters "knative.dev/serving/pkg/client/listers/autoscaling/v1alpha1"

	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/slim"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/workload"
)

func cacheOf(t *testing.T, objects ...metav1.Object) cache.Indexer {
	indexer := cache.NewIndexer(cache.MetaNamespaceKeyFunc, cache.Indexers{})
	for _, o := range objects {
		if err := indexer.Add(o); err != nil {
			t.Fatal(err)
		}
	}
	return indexer
}

func TestOnlyARevisionWithNoPartLeftIsDormant(t *testing.T) {
	for name, c := range map[string]struct {
		ready   corev1.ConditionStatus
		reason  string
		told    bool
		dormant bool
	}{
		"replaced":                       {ready: "True", dormant: true},
		"failed":                         {ready: "False", reason: "ExitCode1", dormant: true},
		"overtaken":                      {ready: "Unknown"},
		"overtaken while it had no room": {ready: "False", reason: "Unschedulable"},
		"its status still tells of one":  {ready: "True", told: true},
	} {
		meta := metav1.ObjectMeta{Namespace: "default", Name: "r1", Labels: map[string]string{serving.RoutingStateLabelKey: "reserve"}}
		revision, pa := &servingv1.Revision{ObjectMeta: meta}, &v1alpha1.PodAutoscaler{ObjectMeta: meta}
		revision.Status.SetConditions(apis.Conditions{{Type: apis.ConditionReady, Status: c.ready, Reason: c.reason}})
		if c.told {
			pa.Status.SetConditions(apis.Conditions{{Type: explain.RolloutCondition, Status: "False"}})
		}
		tr := podless(t)
		tr.revisions, tr.pas = cacheOf(t, revision), palisters.NewPodAutoscalerLister(cacheOf(t, pa))
		if got := tr.Dormant(revision); got != c.dormant {
			t.Errorf("%s: dormant is %t", name, got)
		}
	}
}

// Were it left out, it would be called ready with no pod, and Serving would route to it.
func TestARevisionThatFoundNoRoomMayStillGetTheTraffic(t *testing.T) {
	revisions := []*servingv1.Revision{{}, {}, {}}
	revisions[0].Name, revisions[1].Name, revisions[2].Name = "r1", "r2", "r3"
	revisions[1].Status.SetConditions(apis.Conditions{{Type: apis.ConditionReady, Status: "False", Reason: "Unschedulable"}})
	if got := podless(t).candidates(revisions, "r1"); len(got) != 3 {
		t.Errorf("the candidates are %v", got)
	}
}

func TestWhichPodsHoldAPlace(t *testing.T) {
	meta := metav1.ObjectMeta{Namespace: "default", Name: "r1", UID: "uid"}
	pod := func(name, node string, dueIn time.Duration, conditions ...corev1.PodCondition) *corev1.Pod {
		p := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{serving.RevisionUID: "uid"}}}
		if p.Spec.NodeName, p.Status.Conditions = node, conditions; dueIn != 0 {
			p.DeletionTimestamp = &metav1.Time{Time: time.Now().Add(dueIn)}
		}
		return p
	}
	refused := corev1.PodCondition{Type: corev1.PodScheduled, Status: corev1.ConditionFalse}
	tr, pods := podless(t), cacheOf(t, pod("draining", "a", time.Hour), pod("past its grace period", "a", -time.Hour), pod("starting", "a", 0),
		pod("new", "", 0), pod("refused", "", 0, refused), pod("refused and deleted", "", time.Second, refused))
	var err error
	if tr.pods, err = workload.NewPods(pods); err != nil {
		t.Fatal(err)
	}
	tr.pas = palisters.NewPodAutoscalerLister(cacheOf(t))
	tr.deployments = appslisters.NewDeploymentLister(cacheOf(t, &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "r1-deployment"}}))
	if got := tr.describe(&servingv1.Revision{ObjectMeta: meta}, 0); got.Placed != 2 || got.Terminating != 2 || got.Nodeless != 2 {
		t.Errorf("got %+v, want two each that are placed, terminating and without a node", got)
	}
}

func TestOneBrokenPodDoesNotFailARevisionWhoseOthersAreLoading(t *testing.T) {
	exited, late := &servingv1.Revision{}, &servingv1.Revision{}
	exited.Status.MarkContainerHealthyFalse("ExitCode1", "")
	late.Status.MarkResourcesAvailableFalse(servingv1.ReasonProgressDeadlineExceeded, "")
	for _, revision := range []*servingv1.Revision{exited, late} {
		if _, err := slim.NewTransform()(revision); err != nil {
			t.Fatal(err)
		}
	}
	for name, c := range map[string]struct {
		revision *servingv1.Revision
		census   workload.Census
		want     bool
	}{
		"one of eight cannot be pulled":    {&servingv1.Revision{}, workload.Census{Pending: 8, Broken: 1}, false},
		"none can":                         {&servingv1.Revision{}, workload.Census{Pending: 8, Broken: 8}, true},
		"none that has a node":             {&servingv1.Revision{}, workload.Census{Pending: 8, Unschedulable: 6, Broken: 2}, true},
		"Serving saw one of eight exit":    {exited, workload.Census{Unready: 8}, false},
		"it saw the only one exit":         {exited, workload.Census{Unready: 1}, true},
		"eight are past the deadline":      {late, workload.Census{Unready: 8}, true},
		"one works, whatever Serving says": {late, workload.Census{Ready: 1, Unready: 7, Broken: 7}, false},
	} {
		if got := hopeless(c.revision, c.census); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
