package autoscaler

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	kubetesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/cache"
	kuberecord "k8s.io/client-go/tools/record"
	"knative.dev/serving/pkg/apis/autoscaling"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/apis/serving"
	palisters "knative.dev/serving/pkg/client/listers/autoscaling/v1alpha1"

	"github.com/headroom-autoscaler/headroom/pkg/engine"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/workload"
	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/source"
	"github.com/headroom-autoscaler/headroom/test/helpers/apitest"
)

var shop = engine.Key{Namespace: "team", Name: "shop"}

// testPod is a ready pod. A negative busy is one that does not answer.
type testPod struct {
	busy   float64
	marked bool
}

// testCluster returns a cluster whose every write gets the same answer.
func testCluster(t *testing.T, class string, answer error, pods ...testPod) (*cluster, *fake.Clientset) {
	t.Helper()
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	meta := func(name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: shop.Namespace, Name: name, Labels: map[string]string{serving.RevisionUID: "uid"}, Annotations: map[string]string{}}
	}
	pa := &v1alpha1.PodAutoscaler{ObjectMeta: meta(shop.Name)}
	pa.Annotations[autoscaling.ClassAnnotationKey], pa.Spec.ScaleTargetRef.Name = class, "shop-deployment"
	pas, podCache := cache.NewIndexer(cache.MetaNamespaceKeyFunc, nil), cache.NewIndexer(cache.MetaNamespaceKeyFunc, cache.Indexers{})
	must(pas.Add(pa))
	index, err := workload.NewPods(podCache)
	must(err)

	readings := map[string]source.Reading{}
	for i, p := range pods {
		pod := &corev1.Pod{ObjectMeta: meta(fmt.Sprint("pod-", i)), Status: corev1.PodStatus{
			Phase: corev1.PodRunning, PodIP: fmt.Sprint("address-", i),
			Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
		}}
		if p.marked {
			pod.Annotations[corev1.PodDeletionCost] = leaveCost
		}
		if p.busy >= 0 {
			readings[pod.Name] = source.Reading{Concurrency: p.busy}
		}
		must(podCache.Add(pod))
	}

	client := &fake.Clientset{}
	client.AddReactor("patch", "deployments", func(kubetesting.Action) (bool, runtime.Object, error) { return true, &appsv1.Deployment{}, answer })
	client.AddReactor("patch", "pods", func(kubetesting.Action) (bool, runtime.Object, error) { return true, &corev1.Pod{}, answer })
	return &cluster{
		scaling: client.AppsV1(), marking: client.CoreV1(), recorder: &kuberecord.FakeRecorder{},
		pas: palisters.NewPodAutoscalerLister(pas), pods: index, config: apitest.ServingDefaults(t.Context()), markIdle: true,
		whileLeading: func(_ string, do func() error) error { return do() },
		read:         func(context.Context, source.Pods) source.Round { return source.Round{Readings: readings} },
	}, client
}

func patches(client *fake.Clientset) (list []string) {
	for _, action := range client.Actions() {
		if patch, ok := action.(kubetesting.PatchAction); ok {
			list = append(list, patch.GetName()+" "+string(patch.GetPatch()))
		}
	}
	slices.Sort(list)
	return list
}

func TestACountAndItsRecordAreOneConditionalWrite(t *testing.T) {
	change := engine.Change{Version: "41", From: 3, To: 0, Record: `{"v":1}`}
	c, client := testCluster(t, "headroom", apierrors.NewConflict(appsv1.Resource("deployments"), "shop-deployment", errors.New("changed")))
	if _, err := c.Write(t.Context(), shop, change); !errors.Is(err, engine.ErrConflict) {
		t.Errorf("error %v, want a conflict", err)
	}
	want := []string{`shop-deployment {"metadata":{"resourceVersion":"41","annotations":{"scaling.headroom.dev/record":"{\"v\":1}"}},"spec":{"replicas":0}}`}
	if diff := cmp.Diff(want, patches(client)); diff != "" {
		t.Errorf("writes (-want +got):\n%s", diff)
	}

	c, client = testCluster(t, autoscaling.KPA, nil)
	if _, err := c.Write(t.Context(), shop, change); err == nil || len(client.Actions()) > 0 {
		t.Errorf("for a Revision of the KPA's: error %v, writes %v", err, patches(client))
	}
}

func TestMarkIdlePods(t *testing.T) {
	mark := func(pod int) string {
		return fmt.Sprintf(`pod-%d {"metadata":{"annotations":{"controller.kubernetes.io/pod-deletion-cost":"-1000000"}}}`, pod)
	}
	for name, c := range map[string]struct {
		pods   []testPod
		keep   int32
		off    bool
		answer error
		want   []string
	}{
		"the long request's pod stays":     {pods: []testPod{{}, {}, {busy: 1}, {}}, keep: 1, want: []string{mark(0), mark(1), mark(3)}},
		"the least busy goes":              {pods: []testPod{{busy: 3}, {busy: 1}, {busy: 5}}, keep: 2, want: []string{mark(1)}},
		"of idle pods, the last to be fed": {pods: []testPod{{}, {}, {}}, keep: 2, want: []string{mark(2)}},
		"an unscraped pod counts as busy":  {pods: []testPod{{busy: 9}, {busy: -1}}, keep: 1, want: []string{mark(0)}},
		"a right mark is left":             {pods: []testPod{{marked: true}, {busy: 1}}, keep: 1},
		"a stale mark is cleared": {
			pods: []testPod{{busy: 1, marked: true}, {}}, keep: 1,
			want: []string{`pod-0 {"metadata":{"annotations":{"controller.kubernetes.io/pod-deletion-cost":null}}}`, mark(1)},
		},
		"only unready pods go":         {pods: []testPod{{}, {}}, keep: 2},
		"a failure stops no other":     {pods: []testPod{{}, {}, {busy: 1}}, keep: 1, answer: errors.New("refused"), want: []string{mark(0), mark(1)}},
		"the setting turns it all off": {pods: []testPod{{}, {busy: 1}}, keep: 1, off: true},
	} {
		cluster, client := testCluster(t, "headroom", c.answer, c.pods...)
		cluster.markIdle = !c.off
		cluster.MarkIdlePods(t.Context(), shop, c.keep, &scaler.Settings{Sizing: demand.Sizing{Target: 10}})
		if diff := cmp.Diff(c.want, patches(client)); diff != "" {
			t.Errorf("%s: writes (-want +got):\n%s", name, diff)
		}
	}
}
