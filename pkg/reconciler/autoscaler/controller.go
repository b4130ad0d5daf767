// Package autoscaler is the PodAutoscaler class. It tells the engine what the
// API says of each Revision, and tells the API what the engine decided.
package autoscaler

import (
	"context"
	"os"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	metricsclient "k8s.io/metrics/pkg/client/clientset/versioned/typed/metrics/v1beta1"
	networkingclient "knative.dev/networking/pkg/client/injection/client"
	sksinformer "knative.dev/networking/pkg/client/injection/informers/networking/v1alpha1/serverlessservice"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	deploymentinformer "knative.dev/pkg/client/injection/kube/informers/apps/v1/deployment/filtered"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/injection"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/network"
	pkgreconciler "knative.dev/pkg/reconciler"
	"knative.dev/serving/pkg/apis/autoscaling"
	"knative.dev/serving/pkg/apis/serving"
	painformer "knative.dev/serving/pkg/client/injection/informers/autoscaling/v1alpha1/podautoscaler"
	revisioninformer "knative.dev/serving/pkg/client/injection/informers/serving/v1/revision"
	pareconciler "knative.dev/serving/pkg/client/injection/reconciler/autoscaling/v1alpha1/podautoscaler"
	areconciler "knative.dev/serving/pkg/reconciler/autoscaling"

	"github.com/headroom-autoscaler/headroom/pkg/engine"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/events"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/fleet"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/reports"
	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/source"
	"github.com/headroom-autoscaler/headroom/pkg/source/gauge"
)

// workers mostly wait for status writes, each of which passes two webhooks.
const workers = 16

var ours = pkgreconciler.AnnotationFilterFunc(autoscaling.ClassAnnotationKey, annotation.Class, false)

// NewController returns the controller of the PodAutoscalers of class headroom.
func NewController(ctx context.Context, objects *shared.Objects) *controller.Impl {
	ctx = controller.WithEventRecorder(ctx, events.NewRecorder(ctx))
	impl := newController(ctx, objects, newCluster(ctx, objects))
	listen(ctx, objects.Fleet)
	startMetering(ctx, objects)
	return impl
}

func newReconciler(ctx context.Context, objects *shared.Objects, c *cluster) *reconciler {
	return &reconciler{
		base:        areconciler.Base{NetworkingClient: networkingclient.Get(ctx), SKSLister: c.sks},
		engine:      engine.New(c, logging.FromContext(ctx)),
		revisions:   revisioninformer.Get(ctx).Lister(),
		deployments: deploymentinformer.Get(ctx, serving.RevisionUID).Lister(),
		pods:        c.pods,
		services:    objects.Services,
		overrides:   objects.Overrides,
		budgets:     objects.Budgets,
		platform:    objects.Platform,
		spread:      &c.spread,
		fleet:       objects.Fleet,
		wakeUnheard: isOn(ctx, "WAKE_WHEN_UNHEARD"),
	}
}

// newController starts the engines, and fills in all of the Fleet but its Reports and Usage.
func newController(ctx context.Context, objects *shared.Objects, c *cluster) *controller.Impl {
	r := newReconciler(ctx, objects, c)
	shadows := startShadows(ctx, objects, r, c)
	shadows.runBeside(ctx, objects.Election)

	impl := pareconciler.NewImpl(ctx, r, annotation.Class, func(impl *controller.Impl) controller.Options {
		resync := func() { impl.FilteredGlobalResync(ours, painformer.Get(ctx).Informer()) }
		c.config.OnChange(resync)
		r.platform.OnChange(resync)
		return controller.Options{PromoteFilterFunc: ours, DemoteFunc: func(pkgreconciler.Bucket) { resync() }}
	})
	impl.Concurrency = workers
	impl.Reconciler = forgetting(impl.Reconciler, c.pas, r.engine)
	c.enqueue = impl.EnqueueKey
	watchOurs(ctx, impl, c)
	watchVersions(ctx, r.engine)
	r.services.OnRevision(c.enqueueOurs)
	r.overrides.OnRevision(c.enqueueOurs)
	r.budgets.OnJoin(c.enqueueOurs)
	onDefaults(ctx, objects, c.enqueueOurs)
	return impl
}

// listen passes the activators' reports to both engines.
func listen(ctx context.Context, f *fleet.Fleet) {
	f.Reports = reports.Start(ctx, reports.Sink{
		Report: func(namespace, revision string, report observe.Report) {
			key := engine.Key{Namespace: namespace, Name: revision}
			f.Live.Report(key, report)
			f.Shadow.Report(key, report)
		},
		// With no ready activator, Serving sends requests past them, and nothing can wake.
		Hearing: func(h reports.Hearing) {
			unheard := h.Unheard > 0 || h.Ready == 0
			for _, e := range []*engine.Engine{f.Live, f.Shadow} {
				e.SetUnwell(unheard && h.Unwell == h.Unheard)
				e.SetUnheard(unheard)
			}
		},
	})
}

func newCluster(ctx context.Context, objects *shared.Objects) *cluster {
	// Scale writes have a rate limit that nothing else spends.
	scaleConfig := rest.CopyConfig(injection.GetConfig(ctx))
	scaleConfig.ContentType = runtime.ContentTypeProtobuf
	return &cluster{
		leads:        objects.Election.Leads,
		whileLeading: objects.Election.WhileLeading,
		scaling:      kubernetes.NewForConfigOrDie(scaleConfig).AppsV1(),
		marking:      kubeclient.Get(ctx).CoreV1(),
		metrics:      metricsclient.NewForConfigOrDie(injection.GetConfig(ctx)),
		revisions:    revisioninformer.Get(ctx).Lister(),
		pas:          painformer.Get(ctx).Lister(),
		sks:          sksinformer.Get(ctx).Lister(),
		pods:         objects.Pods,
		config:       objects.Serving,
		defaults:     objects.Defaults.Of,
		read:         source.NewScraper().Read,
		gauges:       gauge.NewScraper().Read,
		prober:       network.NewProberTransport(),
		recorder:     controller.GetEventRecorder(ctx),
		markIdle:     isOn(ctx, "SPARE_BUSY_PODS"),
	}
}

// isOn reads an environment variable that is true by default.
func isOn(ctx context.Context, name string) bool {
	on, err := wiring.Enabled(name, os.Getenv(name))
	if err != nil {
		logging.FromContext(ctx).Fatal(err)
	}
	return on
}
