package admission

import (
	"cmp"
	"context"
	"os"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"
	"knative.dev/pkg/logging"
)

func servingNamespace() string { return cmp.Or(os.Getenv("SERVING_NAMESPACE"), "knative-serving") }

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
	informer := named(ctx, servingNamespace(), name).Core().V1().ConfigMaps().Informer()
	onChange(ctx, informer, cache.ResourceEventHandlerFuncs{AddFunc: read, UpdateFunc: func(_, object any) { read(object) }})
	run(ctx, informer)
	return current.Load
}
