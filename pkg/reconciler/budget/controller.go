// Package budget writes the status of ScaleBudgets. The engine enforces them.
package budget

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/logging"
	pkgreconciler "knative.dev/pkg/reconciler"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	typed "github.com/headroom-autoscaler/headroom/pkg/client/clientset/versioned/typed/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/client/injection/client"
	budgetinformer "github.com/headroom-autoscaler/headroom/pkg/client/injection/informers/scaling/v1alpha1/scalebudget"
	listers "github.com/headroom-autoscaler/headroom/pkg/client/listers/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/budgets"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/watch"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared"
)

// statusDelay gathers a burst of changes into one write.
const statusDelay = time.Second

// wholeNamespace is the name in a key that stands for every budget of its namespace.
const wholeNamespace = "*"

type reconciler struct {
	pkgreconciler.LeaderAwareFuncs
	tracker *budgets.Tracker
	budgets listers.ScaleBudgetLister
	client  typed.ScaleBudgetsGetter
}

// NewController returns the controller of ScaleBudgets.
func NewController(ctx context.Context, objects *shared.Objects) *controller.Impl {
	informer := budgetinformer.Get(ctx)
	r := &reconciler{tracker: objects.Budgets, budgets: informer.Lister(), client: client.Get(ctx).ScalingV1alpha1()}
	impl := controller.NewContext(ctx, r, controller.ControllerOptions{WorkQueueName: "scalebudgets", Logger: logging.FromContext(ctx)})
	later := func(namespace string) {
		impl.EnqueueKeyAfter(types.NamespacedName{Namespace: namespace, Name: wholeNamespace}, statusDelay)
	}
	// A standby scrapes no pod, so its Pools may hold too little demand. The
	// delay lets the engine claim again as the leader before a status is written.
	r.PromoteFunc = func(bucket pkgreconciler.Bucket, _ func(pkgreconciler.Bucket, types.NamespacedName)) error {
		for _, namespace := range informer.Informer().GetIndexer().ListIndexFuncValues(cache.NamespaceIndex) {
			if bucket.Has(types.NamespacedName{Namespace: namespace}) {
				later(namespace)
			}
		}
		return nil
	}
	r.tracker.OnUse(later)
	watch.On(ctx, informer.Informer(), nil, func(b *v1alpha1.ScaleBudget) { later(b.Namespace) })
	return impl
}

// Reconcile brings the status of a namespace's budgets up to date.
func (r *reconciler) Reconcile(ctx context.Context, key string) error {
	namespace, _, _ := cache.SplitMetaNamespaceKey(key) // The keys are our own.
	if !r.IsLeaderFor(types.NamespacedName{Namespace: namespace}) {
		return controller.NewSkipKey(key)
	}
	ctx, cancel := context.WithTimeout(ctx, pkgreconciler.DefaultTimeout)
	defer cancel()

	all, _ := r.budgets.ScaleBudgets(namespace).List(labels.Everything()) // Listing a cache cannot fail.
	for _, old := range all {
		pool := r.tracker.PoolWith(old)
		if pool == nil {
			continue
		}
		next := old.DeepCopy()
		use, short := pool.Report(old.Name)
		if mark(next, use, short); equality.Semantic.DeepEqual(old.Status, next.Status) {
			continue
		}
		// A conflict or a deletion is followed by an event.
		_, err := r.client.ScaleBudgets(namespace).UpdateStatus(ctx, next, metav1.UpdateOptions{})
		if err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}
