package admission

import (
	"context"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/system"

	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/defaults"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/watch"
	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
)

// Shared is the caches that the webhooks of a process have in common. The zero value is ready for use.
type Shared struct{ inherited *defaults.Tracker }

// defaults is for the constructors, which run one after another.
func (s *Shared) defaults(ctx context.Context) *defaults.Tracker {
	if s.inherited == nil {
		s.inherited = defaults.Start(ctx, kubeclient.Get(ctx), system.Namespace(), nil)
	}
	return s.inherited
}

// watchServing follows one of Serving's ConfigMaps. As in Serving, a bad edit
// leaves the last good value in force.
func watchServing[T any](ctx context.Context, name string, initial *T, parse func(map[string]string) (*T, error)) func() *T {
	var current atomic.Pointer[T]
	current.Store(initial)
	read := func(object any) {
		configMap, ok := object.(*corev1.ConfigMap)
		if !ok {
			return
		}
		if value, err := parse(configMap.Data); err != nil {
			logging.FromContext(ctx).Errorw("Ignoring a ConfigMap that cannot be read", "name", name, "error", err)
		} else {
			current.Store(value)
		}
	}
	informer := named(ctx, wiring.ServingNamespace(), name).Core().V1().ConfigMaps().Informer()
	watch.Add(ctx, informer, cache.ResourceEventHandlerFuncs{AddFunc: read, UpdateFunc: func(_, object any) { read(object) }})
	run(ctx, informer)
	return current.Load
}

// named makes informers that watch one object, and so need the right to read only that one.
func named(ctx context.Context, namespace, name string) informers.SharedInformerFactory {
	return informers.NewSharedInformerFactoryWithOptions(kubeclient.Get(ctx), controller.GetResyncPeriod(ctx),
		informers.WithNamespace(namespace),
		informers.WithTweakListOptions(func(o *metav1.ListOptions) {
			o.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, name).String()
		}))
}

// run returns once the caches are full. Until then the process is not ready,
// and the API server admits without it.
func run(ctx context.Context, informers ...controller.Informer) {
	if err := controller.StartInformers(ctx.Done(), informers...); err != nil {
		logging.FromContext(ctx).Fatalw("Stopped before the caches were full", "error", err)
	}
}
