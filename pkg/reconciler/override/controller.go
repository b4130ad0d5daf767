// Package override writes the status of ScaleOverrides, and carries them out on
// Revisions of the KPA and HPA classes. On Headroom's own, the engine does.
package override

import (
	"context"

	"k8s.io/apimachinery/pkg/types"
	deploymentinformer "knative.dev/pkg/client/injection/kube/informers/apps/v1/deployment/filtered"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/logging"
	pkgreconciler "knative.dev/pkg/reconciler"
	"knative.dev/serving/pkg/apis/serving"
	servingclient "knative.dev/serving/pkg/client/injection/client"
	painformer "knative.dev/serving/pkg/client/injection/informers/autoscaling/v1alpha1/podautoscaler"
	revisioninformer "knative.dev/serving/pkg/client/injection/informers/serving/v1/revision"

	"github.com/headroom-autoscaler/headroom/pkg/client/injection/client"
	overrideinformer "github.com/headroom-autoscaler/headroom/pkg/client/injection/informers/scaling/v1alpha1/scaleoverride"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/events"
)

// workers mostly wait for writes that pass Serving's webhooks.
const workers = 16

// NewController returns the controller of ScaleOverrides.
func NewController(ctx context.Context, objects *shared.Objects) *controller.Impl {
	logger := logging.FromContext(ctx)
	r := &reconciler{
		effects: objects.Overrides, budgets: objects.Budgets, services: objects.Services,
		overrides:   overrideinformer.Get(ctx).Lister(),
		revisions:   revisioninformer.Get(ctx).Lister(),
		pas:         painformer.Get(ctx).Lister(),
		deployments: deploymentinformer.Get(ctx, serving.RevisionUID).Lister(),
		pods:        objects.Pods,
		client:      client.Get(ctx).ScalingV1alpha1(),
		serving:     servingclient.Get(ctx),
		config:      objects.Serving.Autoscaler,
		platform:    objects.Platform,
		recorder:    events.NewRecorder(ctx),
	}
	r.PromoteFunc = func(bucket pkgreconciler.Bucket, enqueue func(pkgreconciler.Bucket, types.NamespacedName)) error {
		r.each(func(key types.NamespacedName) { enqueue(bucket, key) })
		return nil
	}
	r.DemoteFunc = func(pkgreconciler.Bucket) { r.forgetUnled() }
	r.impl = controller.NewContext(ctx, r, controller.ControllerOptions{WorkQueueName: "scaleoverrides", Logger: logger, Concurrency: workers})
	objects.Serving.OnChange(func() { r.each(r.impl.EnqueueSlowKey) })
	objects.Platform.OnChange(func() { r.each(r.impl.EnqueueSlowKey) })
	r.watch(ctx)
	return r.impl
}
