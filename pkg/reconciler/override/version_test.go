package override

import (
	"context"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"knative.dev/pkg/controller"
	"knative.dev/serving/pkg/apis/autoscaling"

	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/platform"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared"
	"github.com/headroom-autoscaler/headroom/pkg/settings/override"
)

func TestNoRevisionOfAnOldServingIsEdited(t *testing.T) {
	onCluster(t, func(c cluster) {
		c.addService(shop, autoscaling.KPA)
		c.override(shop, "minScale: 4")
		var monitor *platform.Monitor
		c.Start("a", func(ctx context.Context, objects *shared.Objects) *controller.Impl {
			monitor = objects.Platform
			monitor.Update(func(l *platform.Lacks) { l.OldServing = "1.20.3" })
			return NewController(ctx, objects)
		}).Promote()

		c.at(time.Minute)
		for _, w := range c.Writes() {
			if w.Resource == "revisions" {
				t.Errorf("it wrote %v", w)
			}
		}
		ready := meta.FindStatusCondition(c.status(shop).Conditions, override.ConditionReady)
		if ready.Reason != "ApplyFailed" || !strings.Contains(ready.Message, "needs Knative Serving 1.21 or later, and this is 1.20.3") {
			t.Errorf("Ready is %+v", ready)
		}

		monitor.Update(func(l *platform.Lacks) { l.OldServing = "" })
		c.at(2 * time.Minute)
		if !meta.IsStatusConditionTrue(c.status(shop).Conditions, override.ConditionReady) || c.minScale(shop) != "4" {
			t.Errorf("after the upgrade min-scale is %q, and the status %+v", c.minScale(shop), c.status(shop))
		}
	})
}
