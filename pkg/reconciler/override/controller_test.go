package override

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"knative.dev/pkg/controller"
	"knative.dev/serving/pkg/apis/autoscaling"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/overrides"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/settings/override"
	"github.com/headroom-autoscaler/headroom/test/helpers/apitest"
)

// cluster's clock starts at midnight UTC. In it a Service, its one Revision and its override share a name.
type cluster struct {
	*apitest.Server
	t        *testing.T
	midnight time.Time
}

func onCluster(t *testing.T, test func(c cluster)) {
	synctest.Test(t, func(t *testing.T) {
		test(cluster{apitest.New(t), t, time.Now()})
	})
}

func (c cluster) addService(key types.NamespacedName, class string) {
	c.Put(`{apiVersion: serving.knative.dev/v1, kind: Service, metadata: {namespace: %s, name: %s},
		status: {traffic: [{revisionName: %[2]s, percent: 100}]}}`, key.Namespace, key.Name)
	c.Put(`{apiVersion: serving.knative.dev/v1, kind: Revision, metadata: {namespace: %s, name: %s,
		labels: {serving.knative.dev/serviceUID: %[2]s}, annotations: {autoscaling.knative.dev/class: %s}}}`, key.Namespace, key.Name, class)
}

func (c cluster) override(key types.NamespacedName, spec string) {
	c.Put(`{apiVersion: scaling.headroom.dev/v1alpha1, kind: ScaleOverride, metadata: {namespace: %s, name: %s},
		spec: {target: {service: %[2]s}, %s}}`, key.Namespace, key.Name, spec)
}

func ref(resource string, key types.NamespacedName) apitest.Ref {
	return apitest.Ref{Resource: resource, Namespace: key.Namespace, Name: key.Name}
}

func (c cluster) minScale(key types.NamespacedName) string {
	return apitest.Get[servingv1.Revision](c.Server, ref("revisions", key)).Annotations[autoscaling.MinScaleAnnotationKey]
}

func (c cluster) status(key types.NamespacedName) v1alpha1.ScaleOverrideStatus {
	return apitest.Get[v1alpha1.ScaleOverride](c.Server, ref("scaleoverrides", key)).Status
}

// at lets all be done that is due by a time of day.
func (c cluster) at(d time.Duration) {
	time.Sleep(time.Until(c.midnight.Add(d)))
	synctest.Wait()
}

// wantWrites counts the writes since it was last called, by "replica resource". Events are left out.
func (c cluster) wantWrites(want map[string]int) {
	c.t.Helper()
	got := map[string]int{}
	for _, w := range c.Writes() {
		if w.Resource != "events" {
			got[w.Replica+" "+w.Resource]++
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		c.t.Errorf("writes by %v (-want +got):\n%s", time.Since(c.midnight), diff)
	}
}

func TestAThousandSchedulesThatOpenTogetherAreAllApplied(t *testing.T) {
	const services = 1000
	for _, namespaces := range []int{100, 1} {
		t.Run(fmt.Sprint(namespaces, " namespaces"), func(t *testing.T) {
			onCluster(t, func(c cluster) {
				keys := make([]types.NamespacedName, services)
				for i := range keys {
					keys[i] = types.NamespacedName{Namespace: fmt.Sprint("team", i/2%namespaces), Name: fmt.Sprint("shop", i)}
					c.addService(keys[i], []string{annotation.Class, autoscaling.KPA}[i%2])
					c.override(keys[i], fmt.Sprintf(`minScale: %d, window: {cron: "3 0 * * *", duration: 1m, lead: 0s}`, i+1))
				}
				// The autoscaler's reconciler asks for a Revision's Effect when it is told of a change.
				var told sync.Map
				var effects *overrides.Tracker
				c.Start("a", func(ctx context.Context, objects *shared.Objects) *controller.Impl {
					effects = objects.Overrides
					effects.OnRevision(func(key types.NamespacedName) { told.Store(key, true) })
					return NewController(ctx, objects)
				}).Promote()

				c.at(3*time.Minute - time.Millisecond)
				c.wantWrites(map[string]int{"a scaleoverrides": services})

				c.at(3 * time.Minute)
				c.wantWrites(map[string]int{"a revisions": services / 2})
				for i, key := range keys {
					floor := c.minScale(key)
					if _, ok := told.Load(key); ok && i%2 == 0 {
						floor = fmt.Sprint(effects.Effect(key).Min.Pods)
					}
					if floor != fmt.Sprint(i+1) {
						c.t.Fatalf("%s has a floor of %q, want %d", key, floor, i+1)
					}
				}

				c.at(3*time.Minute + time.Second)
				c.wantWrites(map[string]int{"a scaleoverrides": services})
				for _, key := range keys {
					if status := c.status(key); status.Phase != "Active" || status.RevisionCount != 1 {
						c.t.Fatalf("%s has the status %+v", key, status)
					}
				}

				c.at(time.Hour)
				c.wantWrites(map[string]int{"a revisions": services / 2, "a scaleoverrides": services})
			})
		})
	}
}

// A View costs as much as its whole namespace, so one for each pod would be quadratic.
func TestPodsThatStartTogetherMakeOneView(t *testing.T) {
	onCluster(t, func(c cluster) {
		c.addService(shop, annotation.Class)
		c.override(shop, `minScale: 4, window: {cron: "0 12 * * *", duration: 1h}`)
		var effects *overrides.Tracker
		c.Start("a", func(ctx context.Context, objects *shared.Objects) *controller.Impl {
			effects = objects.Overrides
			return NewController(ctx, objects)
		})
		c.at(time.Minute)
		views := map[*overrides.View]bool{effects.Latest(shop.Namespace): true}
		for i := range 200 {
			if i < 100 {
				c.Put(`{apiVersion: v1, kind: Pod, status: {conditions: [{type: Ready, status: "True", lastTransitionTime: "2000-01-01T00:00:10Z"}]},
					metadata: {namespace: team, name: pod%d, labels: {serving.knative.dev/revisionUID: shop%[1]d}, creationTimestamp: "2000-01-01T00:00:00Z"}}`, i)
			}
			c.at(time.Minute + time.Duration(i+1)*9*time.Millisecond)
			views[effects.Latest(shop.Namespace)] = true
		}
		if made := len(views) - 1; made != 1 {
			c.t.Errorf("%d Views were made, want 1", made)
		}
	})
}

var shop = types.NamespacedName{Namespace: "team", Name: "shop"}

func TestAWindowIsKeptWhileTheLeadGoesAndReturns(t *testing.T) {
	onCluster(t, func(c cluster) {
		c.addService(shop, autoscaling.KPA)
		c.override(shop, `minScale: 4, window: {cron: "10 * * * *", duration: 20m, lead: 0s}`)
		a, b := c.Start("a", NewController), c.Start("b", NewController)
		want := func(floor, phase string, writes map[string]int) {
			c.t.Helper()
			if got := [2]string{c.minScale(shop), c.status(shop).Phase}; got != [2]string{floor, phase} {
				c.t.Errorf("the floor and the phase are %q, want %q and %q", got, floor, phase)
			}
			c.wantWrites(writes)
		}
		a.Promote()
		c.at(time.Minute)
		want("", "Scheduled", map[string]int{"a scaleoverrides": 1})

		// It opens while nobody leads.
		a.Demote()
		c.at(11 * time.Minute)
		want("", "Scheduled", map[string]int{})
		b.Promote()
		c.at(12 * time.Minute)
		want("4", "Active", map[string]int{"b revisions": 1, "b scaleoverrides": 1})

		// A handover alone changes nothing, and the first leader closes what the second opened.
		b.Demote()
		a.Promote()
		c.at(13 * time.Minute)
		want("4", "Active", map[string]int{})
		c.at(31 * time.Minute)
		want("", "Scheduled", map[string]int{"a revisions": 1, "a scaleoverrides": 1})
	})
}

func TestAnOverrideDeletedWhileNobodyLedIsUndone(t *testing.T) {
	onCluster(t, func(c cluster) {
		c.addService(shop, autoscaling.KPA)
		c.override(shop, "minScale: 4")
		a := c.Start("a", NewController)
		a.Promote()
		c.at(time.Minute)
		a.Demote()
		c.Delete(ref("scaleoverrides", shop))
		c.at(2 * time.Minute)
		before := c.minScale(shop)
		a.Promote()
		c.at(3 * time.Minute)
		if after := c.minScale(shop); before != "4" || after != "" {
			c.t.Errorf("the floor went from %q to %q, want from 4 to none", before, after)
		}
	})
}

func TestARefusalIsForgottenWithTheLead(t *testing.T) {
	onCluster(t, func(c cluster) {
		c.addService(shop, autoscaling.KPA)
		c.override(shop, "minScale: 4")
		var first *reconciler
		a := c.Start("a", func(ctx context.Context, objects *shared.Objects) *controller.Impl {
			impl := NewController(ctx, objects)
			first, _ = impl.Reconciler.(*reconciler)
			return impl
		})
		b := c.Start("b", NewController)
		wantReady := func(reason string) {
			c.t.Helper()
			if got := meta.FindStatusCondition(c.status(shop).Conditions, override.ConditionReady); got.Reason != reason {
				c.t.Errorf("Ready is %+v, want the reason %s", got, reason)
			}
		}
		c.Refuse("revisions", true)
		a.Promote()
		c.at(time.Minute)
		wantReady("ApplyFailed")

		a.Demote()
		c.Refuse("revisions", false)
		b.Promote()
		c.at(time.Minute + time.Second)
		wantReady("Active")
		if why, kept := first.refused.Load(shop); kept {
			c.t.Errorf("the standby would still report %q", why)
		}

		c.Writes()
		b.Demote()
		a.Promote()
		c.at(2 * time.Minute)
		c.wantWrites(map[string]int{})
	})
}

func TestAFloorThatIsAboutToOpenKeepsTheKPAsPodsAndStartsNone(t *testing.T) {
	for replicas, want := range map[int]string{0: "", 2: "2", 9: "4"} {
		onCluster(t, func(c cluster) {
			c.addService(shop, autoscaling.KPA)
			c.Put(`{apiVersion: apps/v1, kind: Deployment, spec: {replicas: %d},
				metadata: {namespace: team, name: shop-deployment, labels: {serving.knative.dev/revisionUID: shop}}}`, replicas)
			c.override(shop, `minScale: 4, window: {cron: "10 0 * * *", duration: 1h, lead: 1m}`)
			c.Start("a", NewController).Promote()
			c.at(7 * time.Minute)
			early := c.minScale(shop)
			if c.at(8*time.Minute + 30*time.Second); early != "" || c.minScale(shop) != want {
				t.Errorf("with %d pods, min-scale is %q and then %q, want %q", replicas, early, c.minScale(shop), want)
			}
		})
	}
}
