package autoscaler

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	appslisters "k8s.io/client-go/listers/apps/v1"
	netv1alpha1 "knative.dev/networking/pkg/apis/networking/v1alpha1"
	"knative.dev/pkg/controller"
	pkgreconciler "knative.dev/pkg/reconciler"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/apis/serving"
	servinglisters "knative.dev/serving/pkg/client/listers/serving/v1"
	areconciler "knative.dev/serving/pkg/reconciler/autoscaling"

	"github.com/headroom-autoscaler/headroom/pkg/engine"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/budgets"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/overrides"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/platform"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/services"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/workload"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/fleet"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

type reconciler struct {
	base        areconciler.Base
	engine      *engine.Engine
	revisions   servinglisters.RevisionLister
	deployments appslisters.DeploymentLister
	pods        workload.Pods
	services    *services.Tracker
	overrides   *overrides.Tracker
	budgets     *budgets.Tracker
	platform    *platform.Monitor
	spread      *spread
	fleet       *fleet.Fleet
	// wakeUnheard gives sleeping Revisions a pod while activators are unheard.
	wakeUnheard bool
}

// outcome is all that a PodAutoscaler's status is made from.
type outcome struct {
	engine.Status
	census   workload.Census
	resolved annotation.Resolved
	lacks    platform.Lacks
	spread   explanation
	// sksErr is why the ServerlessService could not be written.
	sksErr error
}

// ReconcileKind runs on the leader. The engine writes the pod count itself,
// without waiting for a reconcile.
func (r *reconciler) ReconcileKind(ctx context.Context, pa *v1alpha1.PodAutoscaler) pkgreconciler.Event {
	ctx, cancel := context.WithTimeout(ctx, pkgreconciler.DefaultTimeout)
	defer cancel()

	out, ok := r.sync(pa)
	if !ok {
		pa.Status.MarkActivating(reasonQueued, "The Revision has no Deployment yet.")
		return nil
	}
	mode := netv1alpha1.SKSOperationModeProxy
	if out.Serve {
		mode = netv1alpha1.SKSOperationModeServe
	}
	sks, err := r.base.ReconcileSKS(ctx, pa, mode, out.Activators)
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		// The cache is behind a write of ours or of Serving's.
		return controller.NewRequeueAfter(100 * time.Millisecond)
	} else if err != nil {
		out.sksErr = err
		markExplanations(ctx, pa, &out)
		return fmt.Errorf("reconciling the ServerlessService: %w", err)
	}
	markLifecycle(&pa.Status, sks, &out)
	markExplanations(ctx, pa, &out)
	return nil
}

// ObserveKind runs on a standby, and keeps its engine ready to take over.
func (r *reconciler) ObserveKind(_ context.Context, pa *v1alpha1.PodAutoscaler) pkgreconciler.Event {
	r.sync(pa)
	return nil
}

// sync tells the engine what the caches hold. It reports false while the
// Revision's Deployment is not among that.
func (r *reconciler) sync(pa *v1alpha1.PodAutoscaler) (outcome, bool) {
	key, revisionUID := engine.Key{Namespace: pa.Namespace, Name: pa.Name}, pa.Labels[serving.RevisionUID]
	seen, ok := r.observe(pa, r.engine)
	if !ok {
		r.engine.Forget(key)
		return outcome{}, false
	}
	seen.Pool = r.budgets.Pool(pa.Namespace, revisionUID)
	return outcome{
		Status: r.engine.Sync(key, &seen.Observation), census: seen.census, resolved: seen.resolved,
		lacks: r.platform.Lacks(), spread: r.spread.explain(pa),
	}, true
}
