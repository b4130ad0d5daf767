package services_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"knative.dev/pkg/controller"

	"github.com/headroom-autoscaler/headroom/pkg/reconciler/budget"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/services"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared"
	"github.com/headroom-autoscaler/headroom/test/helpers/apitest"
)

func TestAWakeAmongSixtyTagsConcernsTwoRevisions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := apitest.New(t)
		meta := func(i int) string {
			return fmt.Sprintf(`{namespace: team, name: r%d, annotations: {autoscaling.knative.dev/class: headroom}, labels: {
				serving.knative.dev/service: shop, serving.knative.dev/configuration: shop, serving.knative.dev/configurationGeneration: "%[1]d",
				serving.knative.dev/revision: r%[1]d, serving.knative.dev/revisionUID: r%[1]d}}`, i)
		}
		revision := func(i int, active string) {
			api.Put(`{apiVersion: serving.knative.dev/v1, kind: Revision, metadata: %s,
				status: {conditions: [{type: Active, status: "%s"}, {type: Ready, status: "True"}]}}`, meta(i), active)
		}
		var tags []string
		for i := range 60 {
			revision(i, "False")
			api.Put("{apiVersion: autoscaling.internal.knative.dev/v1alpha1, kind: PodAutoscaler, metadata: %s}", meta(i))
			tags = append(tags, fmt.Sprintf("{revisionName: r%d, tag: t%[1]d, percent: 0}", i))
		}
		route := func(serving string) {
			api.Put(`{apiVersion: serving.knative.dev/v1, kind: Service, metadata: {namespace: team, name: shop},
				spec: {traffic: [{revisionName: %s, percent: 100}, %s]}, status: {traffic: [{revisionName: %[1]s, percent: 100}, %[2]s]}}`, serving, strings.Join(tags, ", "))
		}
		route("r0")

		var tracker *services.Tracker
		var mu sync.Mutex
		told := sets.New[string]()
		api.Start("standby", func(ctx context.Context, objects *shared.Objects) *controller.Impl {
			tracker = objects.Services
			tracker.OnRevision(func(key types.NamespacedName) {
				mu.Lock()
				defer mu.Unlock()
				told.Insert(key.Name)
			})
			return budget.NewController(ctx, objects)
		})
		toldOf := func(change func()) int {
			synctest.Wait()
			clear(told)
			change()
			time.Sleep(time.Second)
			synctest.Wait()
			return len(told)
		}

		if n := toldOf(func() {
			revision(7, "True")
			api.Put("{apiVersion: v1, kind: Pod, metadata: %s}", meta(7))
		}); n != 1 {
			t.Errorf("a wake was told to %d Revisions", n)
		}
		if _, viewed := tracker.View(types.NamespacedName{Namespace: "team", Name: "shop"}); len(viewed) != 2 {
			t.Errorf("the view has %d Revisions", len(viewed))
		}
		if n := toldOf(func() { route("r1") }); n != 60 {
			t.Errorf("a move of the traffic was told to %d Revisions", n)
		}
	})
}
