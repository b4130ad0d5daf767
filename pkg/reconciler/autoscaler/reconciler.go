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
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
	servinglisters "knative.dev/serving/pkg/client/listers/serving/v1"
	areconciler "knative.dev/serving/pkg/reconciler/autoscaling"
	"knative.dev/serving/pkg/reconciler/autoscaling/config"

	"github.com/headroom-autoscaler/headroom/pkg/internal/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/internal/engine"
	"github.com/headroom-autoscaler/headroom/pkg/internal/lifecycle"
	"github.com/headroom-autoscaler/headroom/pkg/internal/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/internal/budgets"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/internal/overrides"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/internal/workload"
)

type reconciler struct {
	base        areconciler.Base
	engine      *engine.Engine
	revisions   servinglisters.RevisionLister
	deployments appslisters.DeploymentLister
	pods        workload.Pods
	overrides   *overrides.Board
	budgets     *budgets.Books
}

// outcome is all that a PodAutoscaler's status is made from.
type outcome struct {
	engine.Status
	census   workload.Census
	resolved annotation.Resolved
}

// ReconcileKind runs on the leader. The engine writes the pod count itself,
// without waiting for a reconcile.
func (r *reconciler) ReconcileKind(ctx context.Context, pa *v1alpha1.PodAutoscaler) pkgreconciler.Event {
	ctx, cancel := context.WithTimeout(ctx, pkgreconciler.DefaultTimeout)
	defer cancel()

	out, ok := r.sync(ctx, pa)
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
		return fmt.Errorf("reconciling the ServerlessService: %w", err)
	}
	markLifecycle(&pa.Status, sks, &out)
	markExplanations(ctx, pa, &out)
	return nil
}

// ObserveKind runs on a standby, and keeps its engine ready to take over.
func (r *reconciler) ObserveKind(ctx context.Context, pa *v1alpha1.PodAutoscaler) pkgreconciler.Event {
	r.sync(ctx, pa)
	return nil
}

// sync tells the engine what the caches hold. It reports false while the
// Revision's Deployment is not among that.
func (r *reconciler) sync(ctx context.Context, pa *v1alpha1.PodAutoscaler) (outcome, bool) {
	key, revisionUID := engine.Key{Namespace: pa.Namespace, Name: pa.Name}, pa.Labels[serving.RevisionUID]
	deployment, err := r.deployments.Deployments(pa.Namespace).Get(pa.Spec.ScaleTargetRef.Name)
	if err != nil || deployment.Labels[serving.RevisionUID] != revisionUID {
		r.engine.Forget(key)
		return outcome{}, false
	}

	target, settings := targetOf(deployment), config.FromContext(ctx)
	out := outcome{
		census: workload.Count(deployment, r.pods.Of(revisionUID)),
		resolved: annotation.Resolve(pa,
			annotation.Cluster{Autoscaler: settings.Autoscaler, ProgressDeadline: settings.Deployment.ProgressDeadline},
			r.engine.LastGood(key, pa.UID, target.Record)),
	}
	effect := r.overrides.Effect(key)
	effect.Apply(&out.resolved.Settings.Policy)
	out.Status = r.engine.Sync(key, &engine.Observation{
		UID:       pa.UID,
		Settings:  out.resolved.Settings,
		Good:      out.resolved.Good,
		World:     scaler.World{Ready: out.census.Ready, Unrouted: r.unrouted(pa), Waiting: out.census.Block.ForRoom(), Admitted: out.census.Admitted()},
		Found:     r.found(pa),
		Target:    target,
		Pool:      r.budgets.Pool(pa.Namespace, revisionUID),
		StartTime: r.overrides.StartTime(revisionUID),
	})
	return out, true
}

// unrouted asks the Revision. The PodAutoscaler's reachability will not do:
// Serving also calls a routed Revision unreachable once it has failed.
func (r *reconciler) unrouted(pa *v1alpha1.PodAutoscaler) bool {
	revision, err := r.revisions.Revisions(pa.Namespace).Get(pa.Name)
	return err == nil && revision.GetRoutingState() == servingv1.RoutingStateReserve
}

// found reads back what markLifecycle wrote, here or in another process.
func (r *reconciler) found(pa *v1alpha1.PodAutoscaler) scaler.Found {
	f := scaler.Found{Initialized: pa.Status.IsScaleTargetInitialized()}
	if sks, err := r.base.SKSLister.ServerlessServices(pa.Namespace).Get(pa.Name); err == nil {
		f.Serve = sks.Spec.Mode == netv1alpha1.SKSOperationModeServe
	}
	active := pa.Status.GetCondition(v1alpha1.PodAutoscalerConditionActive)
	if active == nil {
		return f
	}
	if since := active.LastTransitionTime.Inner; !since.IsZero() {
		f.For = time.Since(since.Time)
	}
	switch {
	case active.IsTrue():
		f.Phase = lifecycle.Active
	case active.IsFalse() && active.Reason == reasonTimedOut:
		f.Phase = lifecycle.TimedOut
	case active.IsFalse() && f.Initialized:
		f.Phase = lifecycle.Inactive
	}
	return f
}
