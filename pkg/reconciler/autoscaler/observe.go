package autoscaler

import (
	"time"

	netv1alpha1 "knative.dev/networking/pkg/apis/networking/v1alpha1"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/apis/serving"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/headroom-autoscaler/headroom/pkg/engine"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/services"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/workload"
	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/lifecycle"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// observation is what the caches hold of a Revision, and what that was made from.
type observation struct {
	engine.Observation
	census   workload.Census
	resolved annotation.Resolved
}

// observe reads the caches for the live engine or the shadow. It leaves out
// budgets, and reports false while the Revision's Deployment is not there.
func (r *reconciler) observe(pa *v1alpha1.PodAutoscaler, e *engine.Engine) (observation, bool) {
	key, revisionUID := engine.Key{Namespace: pa.Namespace, Name: pa.Name}, pa.Labels[serving.RevisionUID]
	deployment, err := r.deployments.Deployments(pa.Namespace).Get(pa.Spec.ScaleTargetRef.Name)
	if err != nil || deployment.Labels[serving.RevisionUID] != revisionUID {
		return observation{}, false
	}
	target, census := targetOf(deployment), workload.Count(deployment, r.pods.Of(revisionUID))
	resolved := r.fleet.Resolve(pa, e.LastGood(key, pa.UID, target.Record))
	resolved.Settings.SleepUnheard = !r.wakeUnheard
	place := r.place(pa)
	if place.Totals {
		place.Route.Divide(pa.Name, &resolved.Settings.Policy)
	}
	effect := r.overrides.Effect(key)
	effect.Apply(&resolved.Settings.Policy)
	seen := observation{census: census, resolved: resolved, Observation: engine.Observation{
		UID: pa.UID, Settings: resolved.Settings, Good: resolved.Good, Found: r.found(pa), Target: target,
		Service: place.Key, Predecessor: place.Predecessor, StartTime: place.StartTime,
		World: scaler.World{
			Ready: census.Ready, Placed: census.Placed(), Unbound: census.Unbound, Shortage: census.Shortage(target.Replicas),
			Incomplete: census.Incomplete, Unrouted: r.unrouted(pa), Failed: place.Failed, ExitHidden: census.ExitHidden,
		},
	}}
	if !place.Dormant {
		seen.View = func() (*rollout.Route, []rollout.Revision) { return r.services.View(place.Key) }
	}
	return seen, true
}

// place reads where a Revision stands in its Service. The PodAutoscaler may be in the cache before it.
func (r *reconciler) place(pa *v1alpha1.PodAutoscaler) services.Place {
	revision, err := r.revisions.Revisions(pa.Namespace).Get(pa.Name)
	if err != nil {
		return services.Place{Key: engine.Key{Namespace: pa.Namespace, Name: pa.Labels[serving.ConfigurationLabelKey]}, Dormant: true}
	}
	return r.services.Place(revision)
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
