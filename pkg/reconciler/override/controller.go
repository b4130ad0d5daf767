// Package override writes the status of ScaleOverrides, and carries them out on
// Revisions of the KPA and HPA classes. On Headroom's own, the engine does.
package override

import (
	"context"
	"maps"
	"strings"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	appslisters "k8s.io/client-go/listers/apps/v1"
	"k8s.io/client-go/tools/record"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	deploymentinformer "knative.dev/pkg/client/injection/kube/informers/apps/v1/deployment/filtered"
	podinformer "knative.dev/pkg/client/injection/kube/informers/core/v1/pod/filtered"
	"knative.dev/pkg/configmap"
	configinformer "knative.dev/pkg/configmap/informer"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/logging"
	pkgreconciler "knative.dev/pkg/reconciler"
	autoscalingv1alpha1 "knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/apis/serving"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
	asconfig "knative.dev/serving/pkg/autoscaler/config"
	"knative.dev/serving/pkg/autoscaler/config/autoscalerconfig"
	servingclientset "knative.dev/serving/pkg/client/clientset/versioned"
	servingclient "knative.dev/serving/pkg/client/injection/client"
	painformer "knative.dev/serving/pkg/client/injection/informers/autoscaling/v1alpha1/podautoscaler"
	revisioninformer "knative.dev/serving/pkg/client/injection/informers/serving/v1/revision"
	palisters "knative.dev/serving/pkg/client/listers/autoscaling/v1alpha1"
	servinglisters "knative.dev/serving/pkg/client/listers/serving/v1"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	typed "github.com/headroom-autoscaler/headroom/pkg/client/clientset/versioned/typed/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/client/injection/client"
	overrideinformer "github.com/headroom-autoscaler/headroom/pkg/client/injection/informers/scaling/v1alpha1/scaleoverride"
	listers "github.com/headroom-autoscaler/headroom/pkg/client/listers/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/internal/attach"
	"github.com/headroom-autoscaler/headroom/pkg/internal/stock"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/internal/budgets"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/internal/events"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/internal/overrides"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/internal/watch"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/internal/workload"
)

const (
	// workers mostly wait for writes that pass Serving's webhooks.
	workers = 16
	// statusDelay gathers a burst of changes into one write.
	statusDelay = 500 * time.Millisecond
	// revisionPrefix marks the keys that name a Revision. No object's name has a colon.
	revisionPrefix = "revision:"
)

type reconciler struct {
	pkgreconciler.LeaderAwareFuncs
	impl  *controller.Impl
	board *overrides.Board
	books *budgets.Books

	overrides   listers.ScaleOverrideLister
	revisions   servinglisters.RevisionLister
	pas         palisters.PodAutoscalerLister
	deployments appslisters.DeploymentLister
	pods        workload.Pods
	settings    *configmap.UntypedStore

	client   typed.ScaleOverridesGetter
	serving  servingclientset.Interface
	recorder record.EventRecorder

	// refused holds, by Revision, why its last rewrite failed.
	refused sync.Map
}

// NewController returns the controller of ScaleOverrides.
func NewController(ctx context.Context, _ configmap.Watcher) *controller.Impl {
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
	r.impl = controller.NewContext(ctx, r, controller.ControllerOptions{WorkQueueName: "scaleoverrides", Logger: logging.FromContext(ctx), Concurrency: workers})
	r.watchSettings(ctx)
	r.watch(ctx)
	return r.impl
}

// Reconcile works on one override or one Revision.
func (r *reconciler) Reconcile(ctx context.Context, text string) error {
	namespace, name, _ := strings.Cut(text, "/")
	name, isRevision := strings.CutPrefix(name, revisionPrefix)
	key := types.NamespacedName{Namespace: namespace, Name: name}
	if !r.IsLeaderFor(key) {
		return controller.NewSkipKey(text)
	}
	ctx, cancel := context.WithTimeout(ctx, pkgreconciler.DefaultTimeout)
	defer cancel()
	if isRevision {
		return r.reconcileRevision(ctx, key)
	}
	return r.reconcileStatus(ctx, key)
}

func revisionKey(namespace, name string) types.NamespacedName {
	return types.NamespacedName{Namespace: namespace, Name: revisionPrefix + name}
}

// each visits every key that may have work. A Revision has some even with no
// override left, if one was deleted while no controller ran.
func (r *reconciler) each(visit func(types.NamespacedName)) {
	revisions, _ := r.revisions.List(labels.Everything()) // Listing a cache cannot fail.
	for _, revision := range revisions {
		visit(revisionKey(revision.Namespace, revision.Name))
	}
	all, _ := r.overrides.List(labels.Everything())
	for _, o := range all {
		visit(types.NamespacedName{Namespace: o.Namespace, Name: o.Name})
	}
}

func (r *reconciler) watch(ctx context.Context) {
	r.board.OnRevision(func(key types.NamespacedName) { r.impl.EnqueueKey(revisionKey(key.Namespace, key.Name)) })
	r.board.OnOverride(r.queueStatus)
	watch.On(ctx, overrideinformer.Get(ctx).Informer(), nil, func(o *v1alpha1.ScaleOverride) {
		r.queueStatus(types.NamespacedName{Namespace: o.Namespace, Name: o.Name})
	})
	watch.On(ctx, revisioninformer.Get(ctx).Informer(),
		func(before, after *servingv1.Revision) bool {
			return !maps.Equal(before.Annotations, after.Annotations)
		},
		func(revision *servingv1.Revision) { r.revisionChanged(revision) })
	watch.On(ctx, painformer.Get(ctx).Informer(), nil, func(pa *autoscalingv1alpha1.PodAutoscaler) { r.revisionChanged(pa) })
	watch.On(ctx, deploymentinformer.Get(ctx, serving.RevisionUID).Informer(), nil, func(d *appsv1.Deployment) {
		r.queueStatuses(d.Namespace, d.Labels[serving.RevisionLabelKey])
	})
	watch.On(ctx, podinformer.Get(ctx, serving.RevisionUID).Informer(), nil, func(pod *corev1.Pod) {
		r.queueStatuses(pod.Namespace, pod.Labels[serving.RevisionLabelKey])
	})
}

// revisionChanged takes a Revision or its PodAutoscaler, which has its name and annotations.
func (r *reconciler) revisionChanged(o metav1.Object) {
	if _, held := o.GetAnnotations()[stock.OriginalsKey]; held || r.board.Latest(o.GetNamespace()) != nil {
		r.impl.EnqueueKey(revisionKey(o.GetNamespace(), o.GetName()))
		r.queueStatuses(o.GetNamespace(), o.GetName())
	}
}

func (r *reconciler) queueStatuses(namespace, revision string) {
	if view := r.board.Latest(namespace); view != nil {
		for _, name := range view.Targeting[revision] {
			r.queueStatus(types.NamespacedName{Namespace: namespace, Name: name})
		}
	}
}

func (r *reconciler) queueStatus(key types.NamespacedName) { r.impl.EnqueueKeyAfter(key, statusDelay) }

// watchSettings follows Serving's config-autoscaler.
func (r *reconciler) watchSettings(ctx context.Context) {
	logger := logging.FromContext(ctx)
	r.settings = configmap.NewUntypedStore("autoscaler", logger, configmap.Constructors{asconfig.ConfigName: asconfig.NewConfigFromConfigMap},
		func(string, any) { r.each(r.impl.EnqueueSlowKey) })
	watcher := configinformer.NewInformedWatcher(kubeclient.Get(ctx), attach.ServingNamespace())
	r.settings.WatchConfigs(watcher)
	if err := watcher.Start(ctx.Done()); err != nil {
		logger.Fatalf("Could not read Knative Serving's settings in namespace %q: %v", attach.ServingNamespace(), err)
	}
}

func (r *reconciler) config() *autoscalerconfig.Config {
	config, _ := r.settings.UntypedLoad(asconfig.ConfigName).(*autoscalerconfig.Config)
	return config
}
