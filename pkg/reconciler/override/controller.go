// Package override writes the status of ScaleOverrides, and carries them out on
// Revisions of the KPA and HPA classes. On Headroom's own, the engine does.
package override

import (
	"context"

	"k8s.io/apimachinery/pkg/types"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	deploymentinformer "knative.dev/pkg/client/injection/kube/informers/apps/v1/deployment/filtered"
	"knative.dev/pkg/configmap"
	configinformer "knative.dev/pkg/configmap/informer"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/logging"
	pkgreconciler "knative.dev/pkg/reconciler"
	"knative.dev/serving/pkg/apis/serving"
	asconfig "knative.dev/serving/pkg/autoscaler/config"
	servingclient "knative.dev/serving/pkg/client/injection/client"
	painformer "knative.dev/serving/pkg/client/injection/informers/autoscaling/v1alpha1/podautoscaler"
	revisioninformer "knative.dev/serving/pkg/client/injection/informers/serving/v1/revision"

	"github.com/headroom-autoscaler/headroom/pkg/client/injection/client"
	overrideinformer "github.com/headroom-autoscaler/headroom/pkg/client/injection/informers/scaling/v1alpha1/scaleoverride"
	"github.com/headroom-autoscaler/headroom/pkg/internal/attach"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/internal/budgets"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/internal/events"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/internal/overrides"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/internal/workload"
)

// workers mostly wait for writes that pass Serving's webhooks.
const workers = 16

// NewController returns the controller of ScaleOverrides.
func NewController(ctx context.Context, _ configmap.Watcher) *controller.Impl {
	watcher := configinformer.NewInformedWatcher(kubeclient.Get(ctx), attach.ServingNamespace())
	impl := newController(ctx, watcher)
	if err := watcher.Start(ctx.Done()); err != nil {
		logging.FromContext(ctx).Fatalf("Could not read Knative Serving's settings in namespace %q: %v", attach.ServingNamespace(), err)
	}
	return impl
}

// newController takes a watcher of Serving's own ConfigMaps.
func newController(ctx context.Context, servingConfig configmap.Watcher) *controller.Impl {
	logger := logging.FromContext(ctx)
	r := &reconciler{
		board: overrides.Get(ctx), books: budgets.Get(ctx),
		overrides:   overrideinformer.Get(ctx).Lister(),
		revisions:   revisioninformer.Get(ctx).Lister(),
		pas:         painformer.Get(ctx).Lister(),
		deployments: deploymentinformer.Get(ctx, serving.RevisionUID).Lister(),
		pods:        workload.Setup(ctx),
		client:      client.Get(ctx).ScalingV1alpha1(),
		serving:     servingclient.Get(ctx),
		recorder:    events.NewRecorder(ctx),
	}
	r.PromoteFunc = func(bucket pkgreconciler.Bucket, enqueue func(pkgreconciler.Bucket, types.NamespacedName)) error {
		r.each(func(key types.NamespacedName) { enqueue(bucket, key) })
		return nil
	}
	r.DemoteFunc = func(pkgreconciler.Bucket) { r.forgetRefusals() }
	r.impl = controller.NewContext(ctx, r, controller.ControllerOptions{WorkQueueName: "scaleoverrides", Logger: logger, Concurrency: workers})
	r.settings = configmap.NewUntypedStore("autoscaler", logger, configmap.Constructors{asconfig.ConfigName: asconfig.NewConfigFromConfigMap},
		func(string, any) { r.each(r.impl.EnqueueSlowKey) })
	r.settings.WatchConfigs(servingConfig)
	r.watch(ctx)
	return r.impl
}
