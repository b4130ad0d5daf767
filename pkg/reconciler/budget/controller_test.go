package budget

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"knative.dev/pkg/controller"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/budgets"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared"
	"github.com/headroom-autoscaler/headroom/test/helpers/apitest"
)

func putBudget(api *apitest.Server, pods int) {
	api.Put("{apiVersion: scaling.headroom.dev/v1alpha1, kind: ScaleBudget, metadata: {namespace: team, name: all}, spec: {limits: {pods: %d}}}", pods)
}

// putRevision gives a Revision of our class a Deployment that asks for pods.
func putRevision(api *apitest.Server, name string, pods int) {
	api.Put(`{apiVersion: autoscaling.internal.knative.dev/v1alpha1, kind: PodAutoscaler, spec: {scaleTargetRef: {name: %s}},
		metadata: {namespace: team, name: %[1]s, labels: {serving.knative.dev/revisionUID: %[1]s}, annotations: {autoscaling.knative.dev/class: headroom}}}`, name)
	api.Put("{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: team, name: %s, labels: {serving.knative.dev/revisionUID: %[1]s}}, spec: {replicas: %d}}", name, pods)
}

func TestUseIsTrackedWhileTheLeadIsElsewhere(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := apitest.New(t)
		// want compares the use, who is short and who has written, a minute from now.
		want := func(want string) {
			t.Helper()
			time.Sleep(time.Minute)
			status := apitest.Get[v1alpha1.ScaleBudget](api, apitest.Ref{Resource: "scalebudgets", Namespace: "team", Name: "all"}).Status
			var writers []string
			for _, w := range api.Writes() {
				writers = append(writers, w.Replica)
			}
			if got := fmt.Sprintf("%s %v %v", status.Summary, status.Short, writers); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
		putBudget(api, 8)
		putRevision(api, "shop", 3)
		var tracker *budgets.Tracker
		a := api.Start("a", func(ctx context.Context, objects *shared.Objects) *controller.Impl {
			tracker = objects.Budgets
			return NewController(ctx, objects)
		})
		b := api.Start("b", NewController)
		a.Promote()
		want("pods: 3/8 [] [a]")

		a.Demote()
		b.Promote()
		putRevision(api, "shop", 5)
		want("pods: 5/8 [] [b]")

		b.Demote()
		putRevision(api, "blog", 4)
		want("pods: 5/8 [] []")
		if got := tracker.Allowance("team", "shop"); got.By != "all" || got.Share != 4 {
			t.Errorf("the standby's allowance for shop is %+v, want a share of 4", got)
		}
		a.Promote()
		if synctest.Wait(); len(api.Writes()) > 0 {
			t.Error("it wrote before its engine could claim again")
		}
		want("pods: 9/8 [{shop 5 4 Demand}] [a]")

		a.Demote()
		api.Delete(apitest.Ref{Resource: "scalebudgets", Namespace: "team", Name: "all"})
		time.Sleep(time.Minute)
		if tracker.Pool("team", "shop") != nil {
			t.Error("the standby keeps a Pool with no budget")
		}
	})
}
