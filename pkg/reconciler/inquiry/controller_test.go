package inquiry

import (
	"context"
	"testing"
	"testing/synctest"

	"knative.dev/pkg/controller"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/reports"
	"github.com/headroom-autoscaler/headroom/test/helpers/apitest"
)

func TestAnInquiryMadeDuringAHandoverIsAnswered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api, ref := apitest.New(t), apitest.Ref{Resource: "scaleinquiries", Namespace: "team", Name: "q"}
		replica := api.Start("a", func(ctx context.Context, objects *shared.Objects) *controller.Impl {
			objects.Fleet.Reports = &reports.Stream{}
			return NewController(ctx, objects)
		})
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
