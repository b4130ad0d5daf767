package autoscaler

import (
	"context"

	"k8s.io/client-go/tools/cache"
	"knative.dev/pkg/controller"
	pkgreconciler "knative.dev/pkg/reconciler"
	palisters "knative.dev/serving/pkg/client/listers/autoscaling/v1alpha1"

	"github.com/headroom-autoscaler/headroom/pkg/engine"
)

type leaderAware interface {
	controller.Reconciler
	pkgreconciler.LeaderAware
}

// forgetter drops the state of a PodAutoscaler that has gone or has left our
// class. The generated reconciler passes over the latter without a word.
type forgetter struct {
	leaderAware
	pas    palisters.PodAutoscalerLister
	engine *engine.Engine
}

func forgetting(generated controller.Reconciler, pas palisters.PodAutoscalerLister, e *engine.Engine) *forgetter {
	return &forgetter{generated.(leaderAware), pas, e} //nolint:forcetypeassert // Generated reconcilers all are.
}

func (f *forgetter) Reconcile(ctx context.Context, key string) error {
	name, err := cache.ParseObjectName(key)
	if err != nil {
		return controller.NewPermanentError(err)
	}
	if pa, err := f.pas.PodAutoscalers(name.Namespace).Get(name.Name); err != nil || !ours(pa) || pa.DeletionTimestamp != nil {
		f.engine.Forget(name.AsNamespacedName())
		return nil //nolint:nilerr // A lister's only error is "not found".
	}
	return f.leaderAware.Reconcile(ctx, key)
}
