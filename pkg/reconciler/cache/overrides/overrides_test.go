package overrides

import (
	"fmt"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
	"knative.dev/serving/pkg/apis/serving"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
)

// caches is a Tracker that is told of no event.
type caches struct {
	*Tracker
	t                   *testing.T
	informer            cache.SharedIndexInformer
	services, revisions cache.Indexer
}

func newCaches(t *testing.T) *caches {
	indexers := cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc}
	informer := cache.NewSharedIndexInformer(nil, &v1alpha1.ScaleOverride{}, 0, indexers)
	c := &caches{t: t, informer: informer, services: cache.NewIndexer(cache.MetaNamespaceKeyFunc, indexers), revisions: cache.NewIndexer(cache.MetaNamespaceKeyFunc, indexers)}
	c.Tracker = newTracker(informer, c.services, c.revisions)
	c.startTime = func(*servingv1.Revision) time.Duration { return 0 }
	c.route = func(s *servingv1.Service, revisions []*servingv1.Revision) rollout.Route {
		route := rollout.Route{Present: rollout.Split{s.Name + "-9": 100}, Latest: 100}
		for _, r := range revisions {
			route.Candidates = append(route.Candidates, r.Name)
		}
		return route
	}
	go c.views.Run(t.Context())
	go c.followClock(t.Context())
	return c
}

func (c *caches) must(err error) {
	if err != nil {
		c.t.Fatal(err)
	}
}

// addService adds a Service whose traffic goes to its Revision 9, and a floor of 40 for it.
func (c *caches) addService(namespace, name string, window *v1alpha1.Window) *v1alpha1.ScaleOverride {
	meta := metav1.ObjectMeta{Namespace: namespace, Name: name, UID: types.UID(name), Generation: 1}
	c.must(c.services.Add(&servingv1.Service{ObjectMeta: meta}))
	floor := &v1alpha1.ScaleOverride{
		ObjectMeta: meta,
		Spec:       v1alpha1.ScaleOverrideSpec{Target: v1alpha1.Target{Service: name}, MinScale: ptr.To[int32](40), Window: window},
	}
	c.must(c.informer.GetIndexer().Add(floor))
	return floor
}

func (c *caches) deploy(namespace, service string, n int) types.NamespacedName {
	name := fmt.Sprint(service, "-", n)
	c.must(c.revisions.Add(&servingv1.Revision{ObjectMeta: metav1.ObjectMeta{
		Namespace: namespace, Name: name, UID: types.UID(name),
		Labels: map[string]string{serving.ServiceUIDLabelKey: service, serving.ConfigurationGenerationLabelKey: strconv.Itoa(n)},
	}}))
	return types.NamespacedName{Namespace: namespace, Name: name}
}

func TestARevisionIsNeverAnsweredForFromAnOlderView(t *testing.T) {
	c := newCaches(t)
	var told []string
	c.OnRevision(func(key types.NamespacedName) { told = append(told, key.Name) })
	floor := c.addService("team", "shop", nil)
	for _, n := range []int{9, 10} {
		if got := c.Effect(c.deploy("team", "shop", n)).Min.Pods; got != 40 {
			t.Errorf("Revision %d has a floor of %d", n, got)
		}
	}
	if diff := cmp.Diff([]string{"shop-9", "shop-10"}, told); diff != "" {
		t.Error(diff)
	}

	told = nil
	c.must(c.informer.GetIndexer().Delete(floor))
	if c.views.Current("team", func(*View) bool { return false }); len(told) != 2 || len(c.views.All()) != 0 {
		t.Errorf("after the deletion it told %v and keeps %v", told, c.views.All())
	}
}

func TestAThousandSchedulesOpenAndCloseOnTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// The test's clock starts at midnight UTC.
		c, midnight, told := newCaches(t), time.Now(), map[time.Duration]int{}
		c.OnRevision(func(types.NamespacedName) { told[time.Since(midnight)]++ })
		for i := range 1000 {
			namespace, name := fmt.Sprint("team", i%7), fmt.Sprint("shop", i)
			c.addService(namespace, name, &v1alpha1.Window{Cron: "3 0 * * *", Duration: "90s", Lead: "10s"})
			c.deploy(namespace, name, 9)
		}
		for i := range 7 {
			c.views.Queue(fmt.Sprint("team", i))
		}
		time.Sleep(6 * time.Minute)
		synctest.Wait()
		if diff := cmp.Diff(map[time.Duration]int{80 * time.Second: 1000, 170 * time.Second: 1000, 180 * time.Second: 1000, 270 * time.Second: 1000}, told); diff != "" {
			t.Error(diff)
		}
	})
}

func TestAnIdleTrackerMakesNoView(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCaches(t)
		c.addService("team", "shop", &v1alpha1.Window{Cron: "0 12 * * *", Duration: "1h"})
		first := c.View("team")
		time.Sleep(11 * time.Hour)
		if last := c.View("team"); last != first {
			t.Errorf("a View was made at %v, with nothing changed", last.made)
		}
	})
}

func TestAStepOfTheWallClockIsFollowedWithinAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCaches(t)
		var offset atomic.Int64
		c.now = func() time.Time { return time.Now().Add(time.Duration(offset.Load())) }
		c.addService("team", "shop", &v1alpha1.Window{Cron: "0 12 * * *", Duration: "1h"})
		revision := c.deploy("team", "shop", 9)
		for _, step := range []struct {
			to    time.Duration
			floor int32
		}{{0, 0}, {12 * time.Hour, 40}, {time.Hour, 0}, {12 * time.Hour, 40}, {14 * time.Hour, 0}} {
			offset.Store(int64(step.to))
			time.Sleep(recheckEvery)
			synctest.Wait()
			if got := c.Effect(revision).Min.Pods; got != step.floor {
				t.Errorf("at %v the floor is %d, want %d", c.now(), got, step.floor)
			}
		}
	})
}

func TestTheLeadFollowsTheStartTime(t *testing.T) {
	c := newCaches(t)
	c.addService("team", "shop", &v1alpha1.Window{Start: "2999-01-01T00:00:00Z"})
	c.deploy("team", "shop", 9)
	c.startTime = func(*servingv1.Revision) time.Duration { return 14 * time.Second }
	if got := c.View("team").Standings["shop"].Lead; got != 36*time.Second {
		t.Errorf("the lead is %v", got)
	}
}
