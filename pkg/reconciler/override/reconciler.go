package override

import (
	"context"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	appslisters "k8s.io/client-go/listers/apps/v1"
	"k8s.io/client-go/tools/record"
	"knative.dev/pkg/controller"
	pkgreconciler "knative.dev/pkg/reconciler"
	"knative.dev/serving/pkg/autoscaler/config/autoscalerconfig"
	servingclientset "knative.dev/serving/pkg/client/clientset/versioned"
	palisters "knative.dev/serving/pkg/client/listers/autoscaling/v1alpha1"
	servinglisters "knative.dev/serving/pkg/client/listers/serving/v1"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	typed "github.com/headroom-autoscaler/headroom/pkg/client/clientset/versioned/typed/scaling/v1alpha1"
	listers "github.com/headroom-autoscaler/headroom/pkg/client/listers/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/budgets"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/overrides"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/platform"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/services"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/workload"
)

// revisionPrefix marks the keys that name a Revision. No object's name has a colon.
const revisionPrefix = "revision:"

type reconciler struct {
	pkgreconciler.LeaderAwareFuncs
	impl     *controller.Impl
	effects  *overrides.Tracker
	budgets  *budgets.Tracker
	services *services.Tracker

	overrides   listers.ScaleOverrideLister
	revisions   servinglisters.RevisionLister
	pas         palisters.PodAutoscalerLister
	deployments appslisters.DeploymentLister
	pods        workload.Pods
	config      func() *autoscalerconfig.Config
	platform    *platform.Monitor

	client   typed.ScaleOverridesGetter
	serving  servingclientset.Interface
	recorder record.EventRecorder

	// By Revision, refused holds why its last rewrite failed, and records its heldRecord.
	refused, records sync.Map
}

// Reconcile works on one override or one Revision.
func (r *reconciler) Reconcile(ctx context.Context, text string) error {
	namespace, name, _ := strings.Cut(text, "/")
	name, isRevision := strings.CutPrefix(name, revisionPrefix)
	key := types.NamespacedName{Namespace: namespace, Name: name}
	if !r.IsLeaderFor(key) {
		if isRevision {
			r.forget(key) // A rewrite that was under way at the demotion may have left something.
		}
		return controller.NewSkipKey(text)
	}
	ctx, cancel := context.WithTimeout(ctx, pkgreconciler.DefaultTimeout)
	defer cancel()
	if isRevision {
		return r.reconcileRevision(ctx, key)
	}
	return r.reconcileStatus(ctx, key)
}

func revisionKey(namespace, name string) types.NamespacedName {
	return types.NamespacedName{Namespace: namespace, Name: revisionPrefix + name}
}

func (r *reconciler) forget(revision types.NamespacedName) {
	r.refused.Delete(revision)
	r.records.Delete(revision)
}

// forgetUnled drops what is known of the namespaces that are led elsewhere. Their
// Revisions may be mended, rewritten or deleted there before the lead returns.
func (r *reconciler) forgetUnled() {
	for _, known := range []*sync.Map{&r.refused, &r.records} {
		for stored := range known.Range {
			if key, _ := stored.(types.NamespacedName); !r.IsLeaderFor(key) {
				known.Delete(key)
			}
		}
	}
}

// reconcileStatus writes an override's status, and the events that its change deserves.
func (r *reconciler) reconcileStatus(ctx context.Context, key types.NamespacedName) error {
	old, err := r.overrides.ScaleOverrides(key.Namespace).Get(key.Name)
	view := r.effects.View(key.Namespace)
	if err != nil || view == nil {
		return nil //nolint:nilerr // A cache fails only for what is gone.
	}
	parsed := view.Parsed[key.Name]
	if !parsed.Is(old) {
		return nil // The Tracker will call when it has caught up.
	}

	next := old.DeepCopy()
	if parsed.Rule == nil {
		markInvalid(next, parsed.Errors)
	} else {
		standing := view.Standings[key.Name]
		mark(next, time.Now(), standing, r.observe(key.Namespace, view, standing))
	}
	if equality.Semantic.DeepEqual(old.Status, next.Status) {
		return nil
	}
	_, err = r.client.ScaleOverrides(key.Namespace).UpdateStatus(ctx, next, metav1.UpdateOptions{})
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil // An event follows.
	} else if err != nil {
		return err
	}

	// With its kind set, the recorder needs no scheme.
	next.SetGroupVersionKind(v1alpha1.SchemeGroupVersion.WithKind("ScaleOverride"))
	for _, e := range news(old, next, view.Standings[key.Name]) {
		r.recorder.Event(next, e.kind, e.reason, e.message)
	}
	return nil
}
