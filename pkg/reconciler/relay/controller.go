// Package relay deploys the relay in Serving's namespace and keeps the
// activators' reports flowing through it.
package relay

import (
	"context"
	"os"
	"time"

	"go.uber.org/zap"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	appsinformers "k8s.io/client-go/informers/apps/v1"
	coreinformers "k8s.io/client-go/informers/core/v1"
	networkinginformers "k8s.io/client-go/informers/networking/v1"
	policyinformers "k8s.io/client-go/informers/policy/v1"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/system"

	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/watch"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/events"
	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
)

// NewController returns the controller of the relay and its attachment. It reads
// RELAY_IMAGE, RELAY_MANAGE_SELECTOR, RELAY_NETWORK_POLICIES and SERVING_NAMESPACE.
func NewController(ctx context.Context, objects *shared.Objects) *controller.Impl {
	logger := logging.FromContext(ctx).Named("relay")
	settings, err := readSettings(os.Getenv)
	if err != nil {
		logger.Fatalw("Cannot deploy the relay", zap.Error(err))
	}
	settings.servingNamespace, settings.ownNamespace = wiring.ServingNamespace(), system.Namespace()
	kube := kubeclient.Get(ctx)

	r := &reconciler{
		settings: settings,
		kube:     kube,
		events:   events.NewRecorder(ctx),
		now:      time.Now,
		surveyor: newSurveyor(),
	}
	r.PromoteFunc = r.resume
	impl := controller.NewContext(ctx, r, controller.ControllerOptions{
		WorkQueueName: "relay",
		Logger:        logger,
		Concurrency:   1,
		// The usual back-off grows to minutes, and the activators fail in seconds.
		RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[any](50*time.Millisecond, recheck),
	})
	pods, service, others := newInformers(kube, settings.servingNamespace)
	for _, informer := range append(others, pods, service) {
		watch.Add(ctx, informer, controller.HandleAll(impl.EnqueueSentinel(r.key())))
		go informer.RunWithContext(ctx)
	}
	watcher := r.surveyor
	if stream := objects.Fleet.Reports; stream != nil { // It is the autoscaler's.
		watcher = watcher.overhearing(stream.Status)
	}
	go r.watchSockets(ctx, watcher, corelisters.NewPodLister(pods.GetIndexer()), corelisters.NewServiceLister(service.GetIndexer()),
		func() { impl.EnqueueKey(r.key()) })
	return impl
}

// watchSockets asks for a pass whenever a survey differs from the last. A socket that
// is lost shows in the API only when its activator turns unready, which is too late.
func (r *reconciler) watchSockets(ctx context.Context, s surveyor, pods corelisters.PodLister, services corelisters.ServiceLister, changed func()) {
	var last survey
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		service, err := services.Services(r.servingNamespace).Get(wiring.Autoscaler)
		if err != nil || !r.IsLeaderFor(r.key()) {
			return
		}
		all, _ := pods.List(labels.Everything()) // A cache cannot fail.
		if found := s.survey(ctx, service, wiring.Sort(all)); found != last {
			last = found
			changed()
		}
	}, recheck/2)
}

// newInformers watches each object by name, which lets RBAC name it too. They
// only prompt a pass: the reconciler reads from the API, because a stale copy
// would make its own change look like somebody else's.
func newInformers(kube kubernetes.Interface, namespace string) (pods, service cache.SharedIndexInformer, others []cache.SharedIndexInformer) {
	named := func(name string) func(*metav1.ListOptions) {
		return func(options *metav1.ListOptions) { options.FieldSelector = "metadata.name=" + name }
	}
	pods = coreinformers.NewFilteredPodInformer(kube, namespace, 0, nil,
		func(options *metav1.ListOptions) { options.LabelSelector = wiring.PodSelector })
	service = coreinformers.NewFilteredServiceInformer(kube, namespace, 0, nil, named(wiring.Autoscaler))
	return pods, service, []cache.SharedIndexInformer{
		coreinformers.NewFilteredServiceInformer(kube, namespace, 0, nil, named(wiring.Upstream)),
		coreinformers.NewFilteredPodTemplateInformer(kube, namespace, 0, nil, named(wiring.Relay)),
		appsinformers.NewFilteredDeploymentInformer(kube, namespace, 0, nil, named(wiring.Autoscaler)),
		appsinformers.NewFilteredDeploymentInformer(kube, namespace, 0, nil, named(wiring.Relay)),
		policyinformers.NewFilteredPodDisruptionBudgetInformer(kube, namespace, 0, nil, named(wiring.Relay)),
		networkinginformers.NewFilteredNetworkPolicyInformer(kube, namespace, 0, nil, named(wiring.Relay)),
		networkinginformers.NewFilteredNetworkPolicyInformer(kube, namespace, 0, nil, named(wiring.Upstream)),
	}
}
