package override

import (
	"context"
	"maps"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	deploymentinformer "knative.dev/pkg/client/injection/kube/informers/apps/v1/deployment/filtered"
	podinformer "knative.dev/pkg/client/injection/kube/informers/core/v1/pod/filtered"
	autoscalingv1alpha1 "knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/apis/serving"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
	painformer "knative.dev/serving/pkg/client/injection/informers/autoscaling/v1alpha1/podautoscaler"
	revisioninformer "knative.dev/serving/pkg/client/injection/informers/serving/v1/revision"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	overrideinformer "github.com/headroom-autoscaler/headroom/pkg/client/injection/informers/scaling/v1alpha1/scaleoverride"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/watch"
	"github.com/headroom-autoscaler/headroom/pkg/settings/originals"
)

// statusDelay gathers a burst of changes into one write.
const statusDelay = 500 * time.Millisecond

func (r *reconciler) watch(ctx context.Context) {
	r.effects.OnRevision(func(key types.NamespacedName) { r.impl.EnqueueKey(revisionKey(key.Namespace, key.Name)) })
	r.effects.OnOverride(r.queueStatus)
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
	if r.mayHaveWork(o) {
		r.impl.EnqueueKey(revisionKey(o.GetNamespace(), o.GetName()))
		r.queueStatuses(o.GetNamespace(), o.GetName())
	}
}

func (r *reconciler) queueStatuses(namespace, revision string) {
	if view := r.effects.Latest(namespace); view != nil {
		for _, name := range view.Targeting[revision] {
			r.queueStatus(types.NamespacedName{Namespace: namespace, Name: name})
		}
	}
}

func (r *reconciler) queueStatus(key types.NamespacedName) { r.impl.EnqueueKeyAfter(key, statusDelay) }

// mayHaveWork reports whether a Revision may need a rewrite. It may with no
// override left, if one was deleted while no controller led.
func (r *reconciler) mayHaveWork(revision metav1.Object) bool {
	_, held := revision.GetAnnotations()[originals.Key]
	return held || r.effects.Latest(revision.GetNamespace()) != nil
}

// each visits every key that may have work.
func (r *reconciler) each(visit func(types.NamespacedName)) {
	revisions, _ := r.revisions.List(labels.Everything()) // Listing a cache cannot fail.
	for _, revision := range revisions {
		if r.mayHaveWork(revision) {
			visit(revisionKey(revision.Namespace, revision.Name))
		}
	}
	all, _ := r.overrides.List(labels.Everything())
	for _, o := range all {
		visit(types.NamespacedName{Namespace: o.Namespace, Name: o.Name})
	}
}
