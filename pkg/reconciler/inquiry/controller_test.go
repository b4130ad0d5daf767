package inquiry

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"knative.dev/pkg/controller"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/reports"
	"github.com/headroom-autoscaler/headroom/test/helpers/apitest"
)

func newController(ctx context.Context, objects *shared.Objects) *controller.Impl {
	objects.Fleet.Reports = &reports.Stream{}
	return NewController(ctx, objects)
}

func TestAnInquiryMadeDuringAHandoverIsAnswered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api, ref := apitest.New(t), apitest.Ref{Resource: "scaleinquiries", Namespace: "team", Name: "q"}
		replica := api.Start("a", newController)
		replica.Promote()
		replica.Demote()
		api.Put("{apiVersion: scaling.headroom.dev/v1alpha1, kind: ScaleInquiry, metadata: {namespace: team, name: q}}")
		if synctest.Wait(); len(api.Writes()) > 0 {
			t.Error("a standby wrote")
		}
		replica.Promote()
		synctest.Wait()
		if status := apitest.Get[v1alpha1.ScaleInquiry](api, ref).Status; status.Phase != explain.Answered {
			t.Errorf("its status is %+v", status)
		}
	})
}

func TestAFloodInOneNamespaceDelaysNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const flood, manifest = 1000, "{apiVersion: scaling.headroom.dev/v1alpha1, kind: ScaleInquiry, metadata: {namespace: %s, name: q%d}}"
		api := apitest.New(t)
		api.QPS = 20
		api.Start("a", newController).Promote()
		for i := range flood {
			api.Put(manifest, "noisy", i)
			synctest.Wait()
		}
		api.Put(manifest, "quiet", 0)
		time.Sleep(time.Second)
		if status := apitest.Get[v1alpha1.ScaleInquiry](api, apitest.Ref{Resource: "scaleinquiries", Namespace: "quiet", Name: "q0"}).Status; status.Phase != explain.Answered {
			t.Errorf("after a second, its status is %+v", status)
		}

		time.Sleep(2 * time.Minute)
		for i := range flood {
			if ref := (apitest.Ref{Resource: "scaleinquiries", Namespace: "noisy", Name: fmt.Sprint("q", i)}); api.Has(ref) {
				t.Fatalf("%v was never cleared away", ref)
			}
		}
	})
}
