// Package inquiry answers ScaleInquiries, and deletes those that are left behind.
package inquiry

import (
	"context"
	"os"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/injection"
	"knative.dev/pkg/logging"
	pkgreconciler "knative.dev/pkg/reconciler"
	painformer "knative.dev/serving/pkg/client/injection/informers/autoscaling/v1alpha1/podautoscaler"
	revisioninformer "knative.dev/serving/pkg/client/injection/informers/serving/v1/revision"
	serviceinformer "knative.dev/serving/pkg/client/injection/informers/serving/v1/service"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	typed "github.com/headroom-autoscaler/headroom/pkg/client/clientset/versioned/typed/scaling/v1alpha1"
	inquiryinformer "github.com/headroom-autoscaler/headroom/pkg/client/injection/informers/scaling/v1alpha1/scaleinquiry"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/watch"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared"
)

// workers is enough that a few namespaces' slow scrapes cannot hold them all.
const workers = 16

// NewController returns the controller of ScaleInquiries.
func NewController(ctx context.Context, objects *shared.Objects) *controller.Impl {
	logger, informer := logging.FromContext(ctx), inquiryinformer.Get(ctx)
	if err := informer.Informer().SetTransform(slim); err != nil {
		logger.Fatal("Could not set up a cache: ", err)
	}
	answers := &answerer{
		fleet: objects.Fleet, pod: os.Getenv("POD_NAME"),
		pas: painformer.Get(ctx).Lister(), services: serviceinformer.Get(ctx).Lister(), revisions: revisioninformer.Get(ctx).Lister(),
	}
	r := &reconciler{
		inquiries: informer.Lister(), answer: answers.answer, limiters: lru.New(limitedNamespaces),
		// A client of its own, so that questions spend no other work's rate limit.
		client: typed.NewForConfigOrDie(injection.GetConfig(ctx)),
	}
	r.PromoteFunc = func(bucket pkgreconciler.Bucket, enqueue func(pkgreconciler.Bucket, types.NamespacedName)) error {
		all, err := r.inquiries.List(labels.Everything())
		for _, q := range all {
			enqueue(bucket, types.NamespacedName{Namespace: q.Namespace, Name: q.Name})
		}
		return err
	}
	impl := controller.NewContext(ctx, r, controller.ControllerOptions{WorkQueueName: "scaleinquiries", Logger: logger, Concurrency: workers})
	r.enqueue = impl.EnqueueKey
	watch.Add(ctx, informer.Informer(), controller.HandleAll(impl.Enqueue))
	return impl
}

// slim keeps a cached inquiry small, whatever was written into it. Its
// CreationTimestamp becomes the time of its last change on this process's
// clock, so that an API server whose clock is behind expires nothing early.
func slim(obj any) (any, error) {
	if q, ok := obj.(*v1alpha1.ScaleInquiry); ok {
		q.ObjectMeta = metav1.ObjectMeta{
			Namespace: q.Namespace, Name: q.Name, UID: q.UID, ResourceVersion: q.ResourceVersion,
			CreationTimestamp: metav1.Now(), DeletionTimestamp: q.DeletionTimestamp,
		}
		q.Status = v1alpha1.ScaleInquiryStatus{Phase: q.Status.Phase}
	}
	return obj, nil
}
