// Package boost takes back the CPU that the webhook lent to starting pods. It
// keeps no state of its own, and never evicts a pod.
package boost

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	deploymentinformer "knative.dev/pkg/client/injection/kube/informers/apps/v1/deployment/filtered"
	podinformer "knative.dev/pkg/client/injection/kube/informers/core/v1/pod/filtered"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/logging"
	pkgreconciler "knative.dev/pkg/reconciler"
	"knative.dev/serving/pkg/apis/serving"

	"github.com/headroom-autoscaler/headroom/pkg/admission/boost"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/watch"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/events"
)

const workers = 4

var boosted = labels.SelectorFromSet(labels.Set{boost.Label: "true"})

// NewController returns the controller of boosted pods, whatever their Revision's class.
func NewController(ctx context.Context, objects *shared.Objects) *controller.Impl {
	logger := logging.FromContext(ctx).Named("boost")
	pods, deployments := podinformer.Get(ctx, serving.RevisionUID), deploymentinformer.Get(ctx, serving.RevisionUID)
	if err := deployments.Informer().AddIndexers(quotaIndex); err != nil {
		logger.Fatal("Could not index Deployments: ", err)
	}
	r := &reconciler{
		client:      kubeclient.Get(ctx).CoreV1(),
		pods:        pods.Lister(),
		siblings:    objects.Pods,
		deployments: deployments.Informer().GetIndexer(),
		recorder:    events.NewRecorder(ctx),
	}
	r.PromoteFunc = r.resume
	impl := controller.NewContext(ctx, r, controller.ControllerOptions{
		WorkQueueName: "boost", Logger: logger, Concurrency: workers,
		RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[any](time.Second, time.Minute),
	})

	changed := controller.HandleAll(func(object any) {
		for _, pod := range r.affectedBy(object) {
			if boost.Marked(pod) {
				impl.EnqueueKey(keyOf(pod))
			}
		}
	})
	watch.Add(ctx, pods.Informer(), changed)
	watch.Add(ctx, deployments.Informer(), changed)
	return impl
}

// resume queues the boosted pods, whose timers may have run out while another led.
func (r *reconciler) resume(bucket pkgreconciler.Bucket, enqueue func(pkgreconciler.Bucket, types.NamespacedName)) error {
	all, err := r.pods.List(boosted)
	for _, pod := range all {
		enqueue(bucket, keyOf(pod))
	}
	return err
}

// affectedBy returns the pods whose boost a change to object could end.
func (r *reconciler) affectedBy(object any) []*corev1.Pod {
	switch o := object.(type) {
	case *corev1.Pod:
		if boost.WaitsForCPU(o) {
			return r.siblings.Of(o.Labels[serving.RevisionUID])
		}
		return []*corev1.Pod{o}
	case *appsv1.Deployment:
		if shortOfCPUQuota(o) {
			pods, _ := r.pods.Pods(o.Namespace).List(boosted) // A cache does not fail.
			return pods
		}
	}
	return nil
}

func keyOf(pod *corev1.Pod) types.NamespacedName {
	return types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}
}
