package override

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"knative.dev/serving/pkg/apis/autoscaling"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/settings/override"
	"github.com/headroom-autoscaler/headroom/test/helpers/apitest"
)

// addTeam makes shop a Service of team a, with its traffic split evenly over two Revisions.
func (c cluster) addTeam(annotations string) {
	c.Put(`{apiVersion: serving.knative.dev/v1, kind: Service, metadata: {namespace: team, name: shop, labels: {team: a}},
		spec: {traffic: %s}, status: {traffic: %[1]s}}`, "[{revisionName: shop, percent: 50}, {revisionName: shop-2, percent: 50}]")
	for _, name := range []string{"shop", "shop-2"} {
		c.Put(`{apiVersion: serving.knative.dev/v1, kind: Revision, metadata: {namespace: team, name: %s, annotations: {%s}, labels: {
			serving.knative.dev/serviceUID: shop, serving.knative.dev/service: shop, serving.knative.dev/configuration: shop}}}`, name, annotations)
	}
}

func (c cluster) overrideTeam(spec string) {
	c.Put(`{apiVersion: scaling.headroom.dev/v1alpha1, kind: ScaleOverride, metadata: {namespace: team, name: shop},
		spec: {target: {selector: {matchLabels: {team: a}}}, %s}}`, spec)
}

func (c cluster) annotations() map[string]string {
	return apitest.Get[servingv1.Revision](c.Server, ref("revisions", shop)).Annotations
}

func TestASelectorRaisesACeilingOnlyWithReplace(t *testing.T) {
	const kept = "1 False OwnBoundsKept: On shop, the template's ceiling of 1 stays. On shop-2, the template's ceiling of 1 stays."
	for _, class := range []string{annotation.Class, autoscaling.KPA, autoscaling.HPA} {
		onCluster(t, func(c cluster) {
			c.addTeam(fmt.Sprintf(`autoscaling.knative.dev/class: %s, autoscaling.knative.dev/max-scale: "1"`, class))
			c.Start("a", NewController).Promote()
			for i, step := range [][2]string{
				{"maxScale: 10", kept},
				{"maxScale: 10, replace: true", "5 False OwnBoundsLoosened: On shop, the template's ceiling of 1 rises to 5. On shop-2, the template's ceiling of 1 rises to 5."},
				{"maxScale: 10", kept}, // So too after an upgrade from a release in which every selector replaced.
			} {
				c.overrideTeam(step[0])
				c.at(time.Duration(i+1) * time.Minute)
				status := c.status(shop)
				ceiling, conflict := fmt.Sprint(*status.Revisions[0].MaxScale), meta.FindStatusCondition(status.Conditions, override.ConditionConflict)
				if got := fmt.Sprintf("%s %s %s: %s", ceiling, conflict.Status, conflict.Reason, conflict.Message); got != step[1] {
					c.t.Errorf("%s, %s: got %q, want %q", class, step[0], got, step[1])
				}
				if got := c.annotations()[autoscaling.MaxScaleAnnotationKey]; class != annotation.Class && got != ceiling {
					c.t.Errorf("%s, %s: max-scale is %q, want %s", class, step[0], got, ceiling)
				}
			}
		})
	}
}

func TestStatusDividesAServicesOwnTotals(t *testing.T) {
	onCluster(t, func(c cluster) {
		c.addTeam(`autoscaling.knative.dev/class: headroom, autoscaling.knative.dev/scale-scope: service,
			autoscaling.knative.dev/min-scale: "4", autoscaling.knative.dev/max-scale: "10"`)
		c.overrideTeam("minScale: 2, maxScale: 16")
		c.Start("a", NewController).Promote()
		c.at(time.Minute)
		if got := c.status(shop).Revisions[0]; got.MinScale != 2 || *got.MaxScale != 5 {
			c.t.Errorf("the bounds are %d to %d, want 2 to 5", got.MinScale, *got.MaxScale)
		}
	})
}
