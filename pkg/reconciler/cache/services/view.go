package services

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"knative.dev/serving/pkg/apis/serving"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
	"knative.dev/serving/pkg/reconciler/revision/resources/names"

	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/workload"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/source/podstate"
	"github.com/headroom-autoscaler/headroom/pkg/usage/cost"
)

// View is what the caches say of a Service, as one of its Revisions needs it.
type View struct {
	// Key names the Configuration.
	Key   types.NamespacedName
	Route rollout.Route
	// Revisions is those that traffic may reach or that have or await pods, oldest first. It is empty for a Service of one.
	Revisions []rollout.Revision
	// Totals is set if the bounds and the buffer are the whole Service's.
	Totals bool
	// Predecessor is the newest Revision before this one that has traffic, if any has.
	Predecessor string
	// StartTime is how long its pods take to become ready or, until that is measured, its forerunners'.
	StartTime time.Duration
	// Failed is set while Serving has failed the Revision for a fault of its own.
	Failed bool
}

// View describes the Service of a Revision. It calls fresh, if that is not nil,
// with a View that is no older than any that it was called with before. A
// dormant Revision has no part in any of that, and gets only Key, StartTime and Failed.
func (tr *Tracker) View(revision *servingv1.Revision, fresh func(*View)) View {
	v := View{Key: keyOf(revision), StartTime: tr.StartTime(revision), Failed: failed(revision)}
	if tr.Dormant(revision) {
		return v
	}
	tr.viewing.Lock()
	defer tr.viewing.Unlock()
	if revisions := tr.revisionsOf(v.Key); len(revisions) > 1 {
		v.Route = tr.route(tr.trafficOf(v.Key.Namespace, revisions), v.Key.Name, revisions)
		tr.fill(&v, revisions, revision)
	}
	if fresh != nil {
		fresh(&v)
	}
	return v
}

func (tr *Tracker) fill(v *View, revisions []*servingv1.Revision, own *servingv1.Revision) {
	var startTime time.Duration
	for i, revision := range revisions {
		startTime = tr.starts.of(string(revision.UID), startTime)
		if revision.UID == own.UID {
			v.StartTime = startTime
		} else if v.Route.Present[revision.Name] > 0 && OldestFirst(revision, own) < 0 {
			v.Predecessor = revision.Name
		}
		if v.Route.Reaches(revision.Name) || tr.atWork(revision) || awaitsPod(revision, i == len(revisions)-1) {
			described := tr.describe(v, revision)
			described.StartTime = startTime
			v.Revisions = append(v.Revisions, described)
		}
	}
}

// describe also takes Totals from each Revision that Headroom decides for, so that the newest counts.
func (tr *Tracker) describe(v *View, revision *servingv1.Revision) rollout.Revision {
	r := rollout.Revision{Name: revision.Name}
	if revision.GetRoutingState() == servingv1.RoutingStateReserve {
		r.UnroutedFor = max(time.Since(revision.GetRoutingStateModified()), 0)
	}
	pa, err := tr.pas.PodAutoscalers(revision.Namespace).Get(revision.Name)
	if err != nil {
		pa = annotation.NewPodAutoscaler(revision.Annotations, revision.Spec.GetContainerConcurrency())
	}
	settings := annotation.Resolve(pa, tr.settings.Defaults(), nil).Settings
	r.Sizing, r.Initialized = settings.Sizing, pa.Status.IsScaleTargetInitialized()
	if explain.ModeOf(pa) != explain.Other {
		v.Totals = settings.Rollout.Totals
	}

	deployment, err := tr.deployments.Deployments(revision.Namespace).Get(names.Deployment(revision))
	if err != nil {
		return r
	}
	pods := slices.DeleteFunc(slices.Clone(tr.pods.Of(string(revision.UID))), overdue)
	census := workload.Count(deployment, pods)
	r.Asked, r.Ready, r.GPUs = ptr.Deref(deployment.Spec.Replicas, 1), census.Ready, cost.GPUs(deployment.Spec.Template.Spec.Containers)
	r.Placed, r.Terminating = census.Ready+census.Unready+census.Pending-census.Unschedulable, census.Terminating
	r.Nodeless = nodeless(pods) - census.Unschedulable
	switch {
	case census.Unschedulable > 0:
		r.Shortage = rollout.NoNode
	case census.Block.Reason == workload.QuotaExceeded && r.Asked > r.Placed:
		r.Shortage = rollout.NoQuota
	}
	// Serving notices a crash only if something else makes it look.
	broken := census.Block.Reason == workload.ImagePullFailed || census.Block.Reason == workload.CrashLooping
	r.Failed = census.Ready == 0 && (broken || failed(revision))
	return r
}

func nodeless(pods []*corev1.Pod) (n int32) {
	for _, pod := range pods {
		if pod.Spec.NodeName == "" && !podstate.Finished(pod) {
			n++
		}
	}
	return n
}

// overdue reports whether a pod has outlasted its grace period, as one on a lost node does for good.
func overdue(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp != nil && time.Since(pod.DeletionTimestamp.Time) > time.Minute
}

// failed leaves out a lack of room, for which Serving fails a Revision too.
func failed(revision *servingv1.Revision) bool {
	ready := revision.Status.GetCondition(servingv1.RevisionConditionReady)
	return ready.IsFalse() && !podstate.LacksRoom(ready.Reason)
}

// undecided reports whether a Revision has yet to show whether it works.
func undecided(revision *servingv1.Revision) bool {
	return !revision.Status.GetCondition(servingv1.RevisionConditionReady).IsTrue() && !failed(revision)
}

// awaitsPod reports whether an undecided Revision is still meant to run.
func awaitsPod(revision *servingv1.Revision, newest bool) bool {
	return undecided(revision) && (newest || revision.GetRoutingState() != servingv1.RoutingStateReserve)
}

// atWork reports whether a Revision has pods, or has asked for any.
func (tr *Tracker) atWork(revision *servingv1.Revision) bool {
	deployment, err := tr.deployments.Deployments(revision.Namespace).Get(names.Deployment(revision))
	return err == nil && ptr.Deref(deployment.Spec.Replicas, 1) > 0 || len(tr.pods.Of(string(revision.UID))) > 0
}

func keyOf(o metav1.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: o.GetNamespace(), Name: o.GetLabels()[serving.ConfigurationLabelKey]}
}
