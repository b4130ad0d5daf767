package override

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"knative.dev/pkg/controller"
	"knative.dev/serving/pkg/apis/autoscaling"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
	"knative.dev/serving/pkg/reconciler/revision/resources/names"

	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/settings/originals"
	"github.com/headroom-autoscaler/headroom/pkg/settings/override"
	"github.com/headroom-autoscaler/headroom/pkg/version"
)

// conflictDelay is time for a cache to catch up.
const conflictDelay = 100 * time.Millisecond

// reconcileRevision makes a Revision's annotations carry its overrides if it is
// of one of Serving's classes, and its original values otherwise.
func (r *reconciler) reconcileRevision(ctx context.Context, key types.NamespacedName) error {
	revision, err := r.revisions.Revisions(key.Namespace).Get(key.Name)
	if err != nil {
		r.forget(key)
		return nil //nolint:nilerr // A cache fails only for what is gone.
	}
	var effect override.Effect
	if originals.Serves(r.classOf(revision)) && revision.GetRoutingState() != servingv1.RoutingStateReserve {
		effect = r.effects.Effect(key)
		r.keepForComing(revision, &effect)
	}
	have := originals.Mend(revision.Annotations, r.knownRecord(key, revision.UID))
	want := originals.Rewrite(have, &effect, r.config())
	if patch := originals.Patch(revision, want); patch != nil {
		if old := r.platform.Lacks().OldServing; old != "" {
			// An upgrade of Serving brings the Revision back here.
			r.refused.Store(key, version.ServingNeeded(old)+", where that would replace its pods and have no effect")
			r.queueStatuses(key.Namespace, key.Name)
			return nil
		}
		_, err = r.serving.ServingV1().Revisions(key.Namespace).Patch(ctx, key.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	}
	if err == nil {
		r.keepRecord(key, revision.UID, want[originals.Key])
		r.reportLoss(revision, originals.Loss(have))
	}
	if err == nil && effect.Floor().Pods > 0 {
		err = r.rouse(ctx, key)
	}

	switch {
	case apierrors.IsConflict(err):
		return controller.NewRequeueAfter(conflictDelay)
	case err == nil || apierrors.IsNotFound(err):
		if _, was := r.refused.LoadAndDelete(key); was {
			r.queueStatuses(key.Namespace, key.Name)
		}
		return nil
	}
	r.refused.Store(key, err.Error())
	r.queueStatuses(key.Namespace, key.Name)
	return fmt.Errorf("overriding Revision %s: %w", key, err)
}

// keepForComing makes a floor of the pods that one which is about to open would ask for again.
func (r *reconciler) keepForComing(revision *servingv1.Revision, e *override.Effect) {
	d, err := r.deployments.Deployments(revision.Namespace).Get(names.Deployment(revision))
	if err != nil {
		return
	}
	if pods := min(e.Coming.Pods, ptr.Deref(d.Spec.Replicas, 1)); pods > e.AtLeast.Pods {
		e.AtLeast = override.Bound{Pods: pods, By: e.Coming.By}
	}
}

// rouse makes the KPA act on the floor of a sleeping Revision. Until it has had
// a report, as after its own restart, it applies bounds only to one that is activating.
func (r *reconciler) rouse(ctx context.Context, key types.NamespacedName) error {
	pa, err := r.pas.PodAutoscalers(key.Namespace).Get(key.Name)
	if err != nil {
		return err
	}
	// The floor is 0 until Serving has copied it here, and for a Revision that has failed.
	if floor, _ := pa.ScaleBounds(r.config()); floor == 0 || pa.Class() != autoscaling.KPA || !pa.Status.IsInactive() {
		return nil
	}
	pa = pa.DeepCopy()
	pa.Status.MarkActivating("Queued", "A ScaleOverride has raised min-scale.")
	_, err = r.serving.AutoscalingV1alpha1().PodAutoscalers(key.Namespace).UpdateStatus(ctx, pa, metav1.UpdateOptions{})
	return err
}

// classOf prefers the PodAutoscaler, which keeps the class that was the default when it was made.
func (r *reconciler) classOf(revision *servingv1.Revision) string {
	if pa, err := r.pas.PodAutoscalers(revision.Namespace).Get(revision.Name); err == nil {
		return pa.Class()
	}
	return annotation.ClassOf(revision.Annotations, annotation.Cluster{Autoscaler: r.config()})
}
