package inquiry

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/lru"
	"knative.dev/pkg/controller"
	pkgreconciler "knative.dev/pkg/reconciler"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	typed "github.com/headroom-autoscaler/headroom/pkg/client/clientset/versioned/typed/scaling/v1alpha1"
	listers "github.com/headroom-autoscaler/headroom/pkg/client/listers/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/explain"
)

// The limits are for each namespace.
const (
	lifetime  = 20 * time.Second
	perSecond = 10
	burst     = 30
	// scrapeCost is how many inquiries one that scrapes counts as.
	scrapeCost = 10
	// maxStored is how many may exist, held by a finalizer or not, before new ones are deleted unanswered.
	maxStored = 100
	// limitedNamespaces is how many namespaces' rates are remembered.
	limitedNamespaces = 1024
)

type reconciler struct {
	pkgreconciler.LeaderAwareFuncs
	inquiries listers.ScaleInquiryLister
	client    typed.ScaleInquiriesGetter
	answer    func(context.Context, *v1alpha1.ScaleInquiry) (v1alpha1.ScaleInquiryStatus, error)
	enqueue   func(types.NamespacedName)

	turns    turns
	mu       sync.Mutex
	limiters *lru.Cache
}

// Reconcile answers an inquiry once, and deletes it when its time is up.
func (r *reconciler) Reconcile(ctx context.Context, key string) error {
	name, _ := cache.ParseObjectName(key) // The keys are our own.
	if !r.turns.take(name.Namespace, name.Name) {
		return nil
	}
	defer func() {
		if next, ok := r.turns.release(name.Namespace); ok {
			r.enqueue(types.NamespacedName{Namespace: name.Namespace, Name: next})
		}
	}()
	if !r.IsLeaderFor(name.AsNamespacedName()) {
		return controller.NewSkipKey(key)
	}
	q, err := r.inquiries.ScaleInquiries(name.Namespace).Get(name.Name)
	if err != nil || q.DeletionTimestamp != nil {
		return nil //nolint:nilerr // A lister's only error is "not found".
	}
	ctx, cancel := context.WithTimeout(ctx, pkgreconciler.DefaultTimeout)
	defer cancel()

	switch left := lifetime - time.Since(q.CreationTimestamp.Time); {
	case left <= 0, q.Status.Phase == "" && r.crowded(q.Namespace):
		err = r.client.ScaleInquiries(q.Namespace).Delete(ctx, q.Name, *metav1.NewPreconditionDeleteOptions(string(q.UID)))
	case q.Status.Phase == "":
		err = r.reply(ctx, q)
	default:
		return controller.NewRequeueAfter(left)
	}
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil // An event follows.
	}
	return err
}

func (r *reconciler) reply(ctx context.Context, q *v1alpha1.ScaleInquiry) (err error) {
	var patch struct {
		Metadata struct {
			ResourceVersion string `json:"resourceVersion"`
		} `json:"metadata"`
		Status v1alpha1.ScaleInquiryStatus `json:"status"`
	}
	patch.Metadata.ResourceVersion = q.ResourceVersion
	if !r.allow(q) {
		patch.Status.Phase = explain.Refused
		patch.Status.Message = fmt.Sprintf("a namespace may make %d inquiries a second, and one that scrapes counts as %d", perSecond, scrapeCost)
	} else if patch.Status, err = r.answer(ctx, q); err != nil {
		return err
	}
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	_, err = r.client.ScaleInquiries(q.Namespace).Patch(ctx, q.Name, types.MergePatchType, body, metav1.PatchOptions{}, "status")
	return err
}

func (r *reconciler) crowded(namespace string) bool {
	all, _ := r.inquiries.ScaleInquiries(namespace).List(labels.Everything()) // Listing a cache cannot fail.
	return len(all) > maxStored
}

func (r *reconciler) allow(q *v1alpha1.ScaleInquiry) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	cached, _ := r.limiters.Get(q.Namespace)
	limiter, ok := cached.(*rate.Limiter)
	if !ok {
		limiter = rate.NewLimiter(perSecond, burst)
		r.limiters.Add(q.Namespace, limiter)
	}
	if q.Spec.Scrape {
		return limiter.AllowN(time.Now(), scrapeCost)
	}
	return limiter.Allow()
}
