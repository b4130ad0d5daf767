// Package relay deploys the relay in Serving's namespace and keeps the
// activators' reports flowing through it.
package relay

import (
	"context"
	"net/netip"
	"os"
	"time"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	appsinformers "k8s.io/client-go/informers/apps/v1"
	coreinformers "k8s.io/client-go/informers/core/v1"
	networkinginformers "k8s.io/client-go/informers/networking/v1"
	policyinformers "k8s.io/client-go/informers/policy/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/configmap"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/system"

	"github.com/headroom-autoscaler/headroom/pkg/internal/attach"
	"github.com/headroom-autoscaler/headroom/pkg/internal/source"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/internal/events"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/internal/watch"
)

// NewController returns the controller of the relay and its attachment. It reads
// RELAY_IMAGE, RELAY_MANAGE_SELECTOR, RELAY_NETWORK_POLICIES and SERVING_NAMESPACE.
func NewController(ctx context.Context, _ configmap.Watcher) *controller.Impl {
	logger := logging.FromContext(ctx).Named("relay")
	settings, err := readSettings(os.Getenv)
	if err != nil {
		logger.Fatalw("Cannot deploy the relay", zap.Error(err))
	}
	settings.servingNamespace, settings.ownNamespace = attach.ServingNamespace(), system.Namespace()
	kube := kubeclient.Get(ctx)

	r := &reconciler{
		settings: settings,
		kube:     kube,
		events:   events.NewRecorder(ctx),
		now:      time.Now,
		switches: newSwitchLimiter(),
		askRelay: func(ctx context.Context, pod *corev1.Pod) ([]netip.Addr, error) {
			return source.ConnectedActivators(ctx, attach.FeedAddress(pod))
		},
	}
	r.PromoteFunc = r.resume
	impl := controller.NewContext(ctx, r, controller.ControllerOptions{
		WorkQueueName: "relay",
		Logger:        logger,
		Concurrency:   1,
		// The usual back-off grows to minutes, and the activators fail in seconds.
		RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[any](50*time.Millisecond, 5*time.Second),
	})
	for _, informer := range newInformers(kube, settings.servingNamespace) {
		watch.Add(ctx, informer, controller.HandleAll(impl.EnqueueSentinel(r.key())))
		go informer.RunWithContext(ctx)
	}
	return impl
}

// newInformers watches each object by name, which lets RBAC name it too. They
// only prompt a pass: the reconciler reads from the API, because acting on a
// stale copy could restart the stock autoscaler twice.
func newInformers(kube kubernetes.Interface, namespace string) []cache.SharedIndexInformer {
	named := func(name string) func(*metav1.ListOptions) {
		return func(options *metav1.ListOptions) { options.FieldSelector = "metadata.name=" + name }
	}
	return []cache.SharedIndexInformer{
		coreinformers.NewFilteredPodInformer(kube, namespace, 0, nil,
			func(options *metav1.ListOptions) { options.LabelSelector = attach.PodSelector }),
		coreinformers.NewFilteredServiceInformer(kube, namespace, 0, nil, named(attach.Autoscaler)),
		coreinformers.NewFilteredServiceInformer(kube, namespace, 0, nil, named(attach.Stock)),
		appsinformers.NewFilteredDeploymentInformer(kube, namespace, 0, nil, named(attach.Relay)),
		policyinformers.NewFilteredPodDisruptionBudgetInformer(kube, namespace, 0, nil, named(attach.Relay)),
		networkinginformers.NewFilteredNetworkPolicyInformer(kube, namespace, 0, nil, named(attach.Relay)),
		networkinginformers.NewFilteredNetworkPolicyInformer(kube, namespace, 0, nil, named(attach.Stock)),
	}
}
