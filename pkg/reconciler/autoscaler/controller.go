// Package autoscaler is the PodAutoscaler class. It tells the engine what the
// API says of each Revision, and tells the API what the engine decided.
package autoscaler

import (
	"cmp"
	"context"
	"os"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	metricsclient "k8s.io/metrics/pkg/client/clientset/versioned/typed/metrics/v1beta1"
	networkingclient "knative.dev/networking/pkg/client/injection/client"
	sksinformer "knative.dev/networking/pkg/client/injection/informers/networking/v1alpha1/serverlessservice"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	deploymentinformer "knative.dev/pkg/client/injection/kube/informers/apps/v1/deployment/filtered"
	"knative.dev/pkg/configmap"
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

	"github.com/headroom-autoscaler/headroom/pkg/internal/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/internal/engine"
	"github.com/headroom-autoscaler/headroom/pkg/internal/load"
	"github.com/headroom-autoscaler/headroom/pkg/internal/source"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/internal/budgets"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/internal/events"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/internal/fleet"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/internal/leader"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/internal/overrides"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/internal/reports"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/internal/servingconfig"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/internal/workload"
)

// workers mostly wait for status writes, each of which passes two webhooks.
const workers = 16

var ours = pkgreconciler.AnnotationFilterFunc(autoscaling.ClassAnnotationKey, annotation.Class, false)

// NewController returns the controller of the PodAutoscalers of class headroom.
func NewController(ctx context.Context, _ configmap.Watcher) *controller.Impl {
	logger := logging.FromContext(ctx)
	ctx = controller.WithEventRecorder(ctx, events.NewRecorder(ctx))
	c := newCluster(ctx)
	r := &reconciler{
		base:        areconciler.Base{NetworkingClient: networkingclient.Get(ctx), SKSLister: c.sks},
		engine:      engine.New(c, logger),
		revisions:   revisioninformer.Get(ctx).Lister(),
		deployments: deploymentinformer.Get(ctx, serving.RevisionUID).Lister(),
		pods:        c.pods,
		overrides:   overrides.Get(ctx),
		budgets:     budgets.Get(ctx),
		defaults:    c.config.Defaults,
	}
	shadows := startShadows(ctx, r, c)

	impl := pareconciler.NewImpl(ctx, r, annotation.Class, func(impl *controller.Impl) controller.Options {
		resync := func() {
			impl.FilteredGlobalResync(ours, painformer.Get(ctx).Informer())
			shadows.resync()
		}
		c.config.OnChange(resync)
		return controller.Options{PromoteFilterFunc: ours, DemoteFunc: func(pkgreconciler.Bucket) { resync() }}
	})
	impl.Concurrency = workers
	impl.Reconciler = forgetting(impl.Reconciler, c.pas, r.engine)
	c.enqueue = impl.EnqueueKey
	watchOurs(ctx, impl, c)
	watchVersions(ctx, r.engine)
	r.overrides.OnRevision(c.enqueueOurs)
	r.budgets.OnJoin(c.enqueueOurs)

	go r.engine.Run(ctx)
	stream := reports.Start(ctx, reports.Sink{
		Report: func(namespace, revision string, report load.Report) {
			key := engine.Key{Namespace: namespace, Name: revision}
			r.engine.Report(key, report)
			shadows.shadow.Report(key, report)
		},
		// With no ready activator, Serving sends requests past them, and nothing can wake.
		Hearing: func(h reports.Hearing) {
			unheard := h.Unheard > 0 || h.Ready == 0
			r.engine.SetUnheard(unheard)
			shadows.shadow.SetUnheard(unheard)
		},
	})
	*fleet.Get(ctx) = fleet.Fleet{
		Live: r.engine, Shadow: shadows.shadow.Engine, Reports: stream,
		Deployments: r.deployments, Pods: r.pods, Scrape: c.Scrape, Defaults: c.config.Defaults,
	}
	return impl
}

func newCluster(ctx context.Context) *cluster {
	logger := logging.FromContext(ctx)
	spare, err := strconv.ParseBool(cmp.Or(os.Getenv("SPARE_BUSY_PODS"), "true"))
	if err != nil {
		logger.Fatalf("SPARE_BUSY_PODS is %q: write true or false", os.Getenv("SPARE_BUSY_PODS"))
	}
	// Scale writes have a rate limit that nothing else spends.
	scaleConfig := rest.CopyConfig(injection.GetConfig(ctx))
	scaleConfig.ContentType = runtime.ContentTypeProtobuf
	return &cluster{
		leads:        leader.From(ctx).Leads,
		whileLeading: leader.From(ctx).WhileLeading,
		scaling:      kubernetes.NewForConfigOrDie(scaleConfig).AppsV1(),
		marking:      kubeclient.Get(ctx).CoreV1(),
		metrics:      metricsclient.NewForConfigOrDie(injection.GetConfig(ctx)),
		revisions:    revisioninformer.Get(ctx).Lister(),
		pas:          painformer.Get(ctx).Lister(),
		sks:          sksinformer.Get(ctx).Lister(),
		pods:         workload.Setup(ctx),
		config:       servingconfig.Get(ctx),
		read:         source.NewScraper().Read,
		prober:       network.NewProberTransport(),
		recorder:     controller.GetEventRecorder(ctx),
		spareBusy:    spare,
	}
}
