package autoscaler

import (
	"cmp"
	"context"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/cache"
	sksinformer "knative.dev/networking/pkg/client/injection/informers/networking/v1alpha1/serverlessservice"
	deploymentinformer "knative.dev/pkg/client/injection/kube/informers/apps/v1/deployment/filtered"
	podinformer "knative.dev/pkg/client/injection/kube/informers/core/v1/pod/filtered"
	"knative.dev/pkg/controller"
	"knative.dev/serving/pkg/apis/serving"
	painformer "knative.dev/serving/pkg/client/injection/informers/autoscaling/v1alpha1/podautoscaler"
	revisioninformer "knative.dev/serving/pkg/client/injection/informers/serving/v1/revision"

	"github.com/headroom-autoscaler/headroom/pkg/engine"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/watch"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared"
)

// watchOurs queues a PodAutoscaler of our class when it, or anything of its Revision, changes.
func watchOurs(ctx context.Context, impl *controller.Impl, c *cluster) {
	// A change of class comes as a deletion, so the engine forgets then too.
	watch.Add(ctx, painformer.Get(ctx).Informer(), cache.FilteringResourceEventHandler{FilterFunc: oursOrGone, Handler: controller.HandleAll(impl.Enqueue)})
	onRevision(ctx, append(workloadInformers(ctx), sksinformer.Get(ctx).Informer()), c.enqueueOurs)
}

// watchVersions keeps the engine's next write from naming an outdated version of a Deployment.
func watchVersions(ctx context.Context, e *engine.Engine) {
	watch.On(ctx, deploymentinformer.Get(ctx, serving.RevisionUID).Informer(), nil, func(d *appsv1.Deployment) {
		e.Touched(revisionOf(d), targetOf(d))
	})
}

func workloadInformers(ctx context.Context) []cache.SharedIndexInformer {
	return []cache.SharedIndexInformer{
		revisioninformer.Get(ctx).Informer(),
		deploymentinformer.Get(ctx, serving.RevisionUID).Informer(),
		podinformer.Get(ctx, serving.RevisionUID).Informer(),
	}
}

// onRevision calls changed with the Revision of each object that changes. The
// class on them can be stale, so it is not used.
func onRevision(ctx context.Context, informers []cache.SharedIndexInformer, changed func(engine.Key)) {
	for _, informer := range informers {
		watch.On(ctx, informer, nil, func(o metav1.Object) { changed(revisionOf(o)) })
	}
}

// onDefaults calls changed with each Revision whose defaults change.
func onDefaults(ctx context.Context, objects *shared.Objects, changed func(engine.Key)) {
	pas := painformer.Get(ctx).Lister()
	objects.Defaults.OnChange(func(namespace string) {
		all, _ := pas.PodAutoscalers(namespace).List(labels.Everything()) // Listing a cache cannot fail.
		for _, pa := range all {
			changed(revisionOf(pa))
		}
	})
}

// revisionOf takes an object that has the Revision's name, or a label that gives it.
func revisionOf(o metav1.Object) engine.Key {
	return engine.Key{Namespace: o.GetNamespace(), Name: cmp.Or(o.GetLabels()[serving.RevisionLabelKey], o.GetName())}
}

func (c *cluster) enqueueOurs(key engine.Key) {
	if pa, err := c.podAutoscaler(key); err == nil && ours(pa) {
		c.enqueue(key)
	}
}

// oursOrGone also passes the tombstone of a deletion that the watch missed.
func oursOrGone(obj any) bool {
	_, tombstone := obj.(cache.DeletedFinalStateUnknown)
	return tombstone || ours(obj)
}
