package overrides

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	"knative.dev/serving/pkg/apis/serving"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
	servinglisters "knative.dev/serving/pkg/client/listers/serving/v1"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	listers "github.com/headroom-autoscaler/headroom/pkg/client/listers/scaling/v1alpha1"
)

func TestARevisionIsNeverAnsweredForFromAnOlderView(t *testing.T) {
	indexers := cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc}
	informer := cache.NewSharedIndexInformer(nil, &v1alpha1.ScaleOverride{}, 0, indexers)
	services, revisions := cache.NewIndexer(cache.MetaNamespaceKeyFunc, indexers), cache.NewIndexer(cache.MetaNamespaceKeyFunc, indexers)
	b := &Board{
		informer: informer, overrides: listers.NewScaleOverrideLister(informer.GetIndexer()), views: map[string]*View{},
		services: servinglisters.NewServiceLister(services), revisions: servinglisters.NewRevisionLister(revisions),
		queue: workqueue.NewTypedDelayingQueue[string](),
	}
	defer b.queue.ShutDown()
	var told []string
	b.OnRevision(func(key types.NamespacedName) { told = append(told, key.Name) })
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	deploy := func(n int) types.NamespacedName {
		name := fmt.Sprint("shop-", n)
		must(revisions.Add(&servingv1.Revision{ObjectMeta: metav1.ObjectMeta{
			Namespace: "team", Name: name, UID: types.UID(name),
			Labels: map[string]string{serving.ServiceUIDLabelKey: "uid", serving.ConfigurationGenerationLabelKey: fmt.Sprint(n)},
		}}))
		return types.NamespacedName{Namespace: "team", Name: name}
	}

	service := &servingv1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "shop", UID: "uid"}}
	service.Spec.Traffic = []servingv1.TrafficTarget{{LatestRevision: ptr.To(true), Percent: ptr.To[int64](100)}}
	service.Status.Traffic = []servingv1.TrafficTarget{{RevisionName: "shop-9", Percent: ptr.To[int64](100)}}
	must(services.Add(service))
	floor := &v1alpha1.ScaleOverride{
		ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "floor", Generation: 1},
		Spec:       v1alpha1.ScaleOverrideSpec{Target: v1alpha1.Target{Service: "shop"}, MinScale: ptr.To[int32](40)},
	}
	must(informer.GetIndexer().Add(floor))

	// No event is delivered, and the Service's status never names the second.
	for _, n := range []int{9, 10} {
		if got := b.Effect(deploy(n)).Min.Pods; got != 40 {
			t.Errorf("Revision %d has a floor of %d", n, got)
		}
	}
	if diff := cmp.Diff([]string{"shop-9", "shop-10"}, told); diff != "" {
		t.Error(diff)
	}

	told = nil
	must(informer.GetIndexer().Delete(floor))
	if b.refresh("team"); len(told) != 2 || len(b.views) != 0 {
		t.Errorf("after the deletion it told %v and keeps %v", told, b.views)
	}
}

func TestStartTimesRiseAtOnceAndFallSlowly(t *testing.T) {
	s := startTimes{byUID: map[string]time.Duration{}}
	var got []time.Duration
	for _, seconds := range []time.Duration{10, 90, 10, 10, 69} {
		s.learn("uid", seconds*time.Second)
		got = append(got, s.of("uid")/time.Second)
	}
	if diff := cmp.Diff([]time.Duration{10, 90, 80, 72, 72}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAPodThatTurnedUnreadyIsNotStarting(t *testing.T) {
	began := time.Now()
	for unreadyAfter, want := range map[time.Duration]bool{0: true, time.Hour: false} {
		pod := &corev1.Pod{Status: corev1.PodStatus{StartTime: &metav1.Time{Time: began}, Conditions: []corev1.PodCondition{
			{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: metav1.Time{Time: began.Add(unreadyAfter)}},
		}}}
		if got := neverReady(pod); got != want {
			t.Errorf("unready since %v after its start: got %v", unreadyAfter, got)
		}
	}
}
