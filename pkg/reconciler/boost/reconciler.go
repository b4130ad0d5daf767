package boost

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"knative.dev/pkg/controller"
	pkgreconciler "knative.dev/pkg/reconciler"
	"knative.dev/serving/pkg/apis/serving"

	"github.com/headroom-autoscaler/headroom/pkg/admission/boost"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/workload"
)

// The reasons of the events on a pod.
const (
	reasonEndedEarly    = "BoostEndedEarly"
	reasonLeft          = "BoostLeft"
	reasonUnboostFailed = "UnboostFailed"
)

type reconciler struct {
	pkgreconciler.LeaderAwareFuncs

	client   typedcorev1.PodsGetter
	pods     corelisters.PodLister
	siblings workload.Pods
	// deployments has the quotaIndex.
	deployments cache.Indexer
	recorder    record.EventRecorder
}

func (r *reconciler) Reconcile(ctx context.Context, key string) error {
	name, err := cache.ParseObjectName(key)
	if err != nil || !r.IsLeaderFor(types.NamespacedName(name)) {
		return controller.NewSkipKey(key)
	}
	pod, _ := r.pods.Pods(name.Namespace).Get(name.Name) // A cache fails only for a pod that is gone.
	if pod == nil || settled(pod) {
		return nil
	}
	state, err := boost.Read(pod)
	if err != nil {
		r.recorder.Eventf(pod, corev1.EventTypeWarning, reasonUnboostFailed, "The pod keeps its CPU boost: %v", err)
		return controller.NewPermanentError(err)
	}

	// With nothing to undo the end has begun, and goes on even if its cause has passed.
	cause := boost.Started
	if len(state.Undo(pod)) > 0 {
		var due time.Time
		if due, cause = r.due(state, pod); time.Now().Before(due) {
			return controller.NewRequeueAfter(time.Until(due))
		}
	}

	ctx, cancel := context.WithTimeout(ctx, pkgreconciler.DefaultTimeout)
	defer cancel()
	switch step, err := advance(ctx, r.client, state, pod); {
	case err != nil:
		r.recorder.Eventf(pod, corev1.EventTypeWarning, reasonUnboostFailed, "The pod keeps its CPU boost for now: %v", err)
		return fmt.Errorf("ending the boost: %w", err)
	case step == resized && cause != boost.Started:
		r.recorder.Eventf(pod, corev1.EventTypeNormal, reasonEndedEarly, "The CPU boost ends because %s", cause)
	case step == cleared:
		for _, c := range state.Left(pod) {
			r.recorder.Eventf(pod, corev1.EventTypeNormal, reasonLeft,
				"The CPU %s of container %s were not set back, because something else has resized it", c.Field, c.Container)
		}
	}
	return nil
}

func (r *reconciler) due(state boost.State, pod *corev1.Pod) (time.Time, boost.Cause) {
	due, cause := state.Due(pod, r.siblings.Of(pod.Labels[serving.RevisionUID]))
	if time.Now().Before(due) && r.quotaRanShort(pod.Namespace) {
		return time.Time{}, boost.QuotaRanShort
	}
	return due, cause
}
