package services

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	autoscalingv1alpha1 "knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/apis/serving"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
	"knative.dev/serving/pkg/reconciler/revision/resources/names"

	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/workload"
	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/source/podstate"
	"github.com/headroom-autoscaler/headroom/pkg/usage/cost"
)

// Place is what a Revision needs to know of its Service.
type Place struct {
	// Key names the Configuration.
	Key   types.NamespacedName
	Route rollout.Route
	// Totals is set if the bounds and the buffer are the whole Service's.
	Totals bool
	// Predecessor is the newest Revision before this one that has traffic, if any has.
	Predecessor string
	// StartTime is how long its pods take to become ready or, until that is measured, its forerunners'.
	StartTime time.Duration
	// Failed is set while Serving has failed the Revision for a fault of its own.
	Failed bool
	// Dormant is set if it has no part in its Service. It then gets only Key, StartTime and Failed.
	Dormant bool
}

// Place describes where a Revision stands.
func (tr *Tracker) Place(own *servingv1.Revision) Place {
	p := Place{Key: keyOf(own), StartTime: tr.StartTime(own), Failed: failed(own), Dormant: tr.Dormant(own)}
	if p.Dormant {
		return p
	}
	revisions := tr.revisionsOf(p.Key)
	if len(revisions) < 2 {
		return p
	}
	p.Route = tr.route(tr.trafficOf(p.Key.Namespace, revisions), p.Key.Name, revisions)
	var startTime time.Duration
	for _, revision := range revisions {
		if startTime = tr.starts.of(string(revision.UID), startTime); revision.UID == own.UID {
			p.StartTime = startTime
			break
		} else if p.Route.Present[revision.Name] > 0 {
			p.Predecessor = revision.Name
		}
	}
	for i, revision := range slices.Backward(revisions) {
		if pa := tr.podAutoscaler(revision); explain.ModeOf(pa, tr.defaults(own.Namespace)) != explain.Other && (p.Route.Reaches(revision.Name) || tr.takesPart(&p.Route, revisions, i)) {
			p.Totals = tr.settingsOf(pa).Rollout.Totals
			break
		}
	}
	return p
}

// View returns a Service's Route, and the Revisions that have a share of its traffic or
// that have or await pods, oldest first. It returns neither for a Service of one Revision.
func (tr *Tracker) View(key types.NamespacedName) (*rollout.Route, []rollout.Revision) {
	revisions := tr.revisionsOf(key)
	if len(revisions) < 2 {
		return nil, nil
	}
	route := tr.route(tr.trafficOf(key.Namespace, revisions), key.Name, revisions)
	var described []rollout.Revision
	var startTime time.Duration
	for i, revision := range revisions {
		if startTime = tr.starts.of(string(revision.UID), startTime); tr.takesPart(&route, revisions, i) {
			described = append(described, tr.describe(revision, startTime))
		}
	}
	return &route, described
}

func (tr *Tracker) takesPart(route *rollout.Route, revisions []*servingv1.Revision, i int) bool {
	return route.Sends(revisions[i].Name) || tr.atWork(revisions[i]) || awaitsPod(revisions[i], i == len(revisions)-1)
}

// podAutoscaler is the Revision's, or what that will be.
func (tr *Tracker) podAutoscaler(revision *servingv1.Revision) *autoscalingv1alpha1.PodAutoscaler {
	pa, err := tr.pas.PodAutoscalers(revision.Namespace).Get(revision.Name)
	if err != nil {
		pa = annotation.NewPodAutoscaler(revision.Annotations, revision.Spec.GetContainerConcurrency())
		pa.Namespace = revision.Namespace
	}
	return pa
}

func (tr *Tracker) settingsOf(pa *autoscalingv1alpha1.PodAutoscaler) scaler.Settings {
	return annotation.Resolve(pa, tr.settings.Beneath(tr.defaults(pa.Namespace)), nil).Settings
}

func (tr *Tracker) describe(revision *servingv1.Revision, startTime time.Duration) rollout.Revision {
	pa := tr.podAutoscaler(revision)
	r := rollout.Revision{Name: revision.Name, Sizing: tr.settingsOf(pa).Sizing, Initialized: pa.Status.IsScaleTargetInitialized(), StartTime: startTime}
	if revision.GetRoutingState() == servingv1.RoutingStateReserve {
		r.UnroutedFor = max(time.Since(revision.GetRoutingStateModified()), 0)
	}
	deployment, err := tr.deployments.Deployments(revision.Namespace).Get(names.Deployment(revision))
	if err != nil {
		return r
	}
	pods := slices.DeleteFunc(slices.Clone(tr.pods.Of(string(revision.UID))), overdue)
	census := workload.Count(deployment, pods)
	r.Asked, r.Ready, r.GPUs = ptr.Deref(deployment.Spec.Replicas, 1), census.Ready, cost.GPUs(deployment.Spec.Template.Spec.Containers)
	r.Placed, r.Terminating, r.Shortage = census.Placed(), census.Terminating, census.Shortage(r.Asked)
	r.Nodeless, r.Failed = nodeless(pods)-census.Unschedulable, hopeless(revision, census)
	return r
}

// hopeless reports whether no pod of a Revision is on its way to work. Serving notices a
// crash only if something else makes it look, and then fails the Revision for one pod's one exit.
func hopeless(revision *servingv1.Revision, c workload.Census) bool {
	if placed := c.Placed(); c.Ready > 0 || placed > 0 && c.Broken == placed {
		return c.Ready == 0
	}
	exited := revision.Status.GetCondition(servingv1.RevisionConditionContainerHealthy).IsFalse()
	return failed(revision) && (c.Placed() <= 1 || !exited)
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
