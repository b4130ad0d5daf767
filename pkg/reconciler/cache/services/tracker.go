// Package services reads from the caches how a Service's Revisions stand
// together: where the traffic goes, which have pods, and how long a pod takes to
// start. A Configuration with a Route of its own counts as a Service.
//
// It keeps only an index and the start times, so a Service of one Revision costs
// next to nothing. It writes nothing, so it runs alike on leaders and standbys.
package services

import (
	"context"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	appslisters "k8s.io/client-go/listers/apps/v1"
	"k8s.io/client-go/tools/cache"
	deploymentinformer "knative.dev/pkg/client/injection/kube/informers/apps/v1/deployment/filtered"
	podinformer "knative.dev/pkg/client/injection/kube/informers/core/v1/pod/filtered"
	"knative.dev/pkg/logging"
	"knative.dev/serving/pkg/apis/serving"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
	painformer "knative.dev/serving/pkg/client/injection/informers/autoscaling/v1alpha1/podautoscaler"
	revisioninformer "knative.dev/serving/pkg/client/injection/informers/serving/v1/revision"
	routeinformer "knative.dev/serving/pkg/client/injection/informers/serving/v1/route/filtered"
	serviceinformer "knative.dev/serving/pkg/client/injection/informers/serving/v1/service"
	palisters "knative.dev/serving/pkg/client/listers/autoscaling/v1alpha1"
	servinglisters "knative.dev/serving/pkg/client/listers/serving/v1"

	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/servingconfig"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/watch"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/workload"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe/starts"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// OwnRoutes selects the Routes that belong to no Service. A Service shows all that its Route would.
const OwnRoutes = "!" + serving.ServiceLabelKey

const byConfiguration = "configuration"

// Tracker is safe for concurrent use once the informers have started.
type Tracker struct {
	services    servinglisters.ServiceLister
	routes      servinglisters.RouteLister
	revisions   cache.Indexer
	pas         palisters.PodAutoscalerLister
	deployments appslisters.DeploymentLister
	pods        workload.Pods
	settings    *servingconfig.Settings
	defaults    func(namespace string) annotation.Defaults
	starts      startTimes

	onRevision  []func(types.NamespacedName)
	onStartTime []func(namespace string)
}

// Start returns a Tracker that follows the informers. It must be called before they start.
func Start(ctx context.Context, pods workload.Pods, settings *servingconfig.Settings, defaults func(namespace string) annotation.Defaults) *Tracker {
	services, routes, revisions := serviceinformer.Get(ctx), routeinformer.Get(ctx, OwnRoutes), revisioninformer.Get(ctx).Informer()
	pas, deployments := painformer.Get(ctx), deploymentinformer.Get(ctx, serving.RevisionUID)
	tr := &Tracker{
		services: services.Lister(), routes: routes.Lister(), revisions: revisions.GetIndexer(), pas: pas.Lister(),
		deployments: deployments.Lister(), pods: pods, settings: settings, defaults: defaults, starts: startTimes{byUID: map[string]starts.Estimate{}},
	}
	if err := revisions.AddIndexers(cache.Indexers{byConfiguration: configurationOf}); err != nil {
		logging.FromContext(ctx).Fatal("Could not index Revisions: ", err)
	}

	watch.On(ctx, services.Informer(), TrafficChanged, func(s *servingv1.Service) {
		tr.announce(types.NamespacedName{Namespace: s.Namespace, Name: s.Name})
	})
	watch.On(ctx, routes.Informer(), nil, tr.announceRoute)
	unlessDormant := func(announce func(types.NamespacedName)) func(metav1.Object) {
		return func(o metav1.Object) {
			if !tr.Dormant(o) {
				announce(keyOf(o))
			}
		}
	}
	watch.On(ctx, revisions, placeChanged, unlessDormant(tr.announce))
	watch.On(ctx, pas.Informer(), placeChanged, unlessDormant(tr.announce))
	watch.On(ctx, podinformer.Get(ctx, serving.RevisionUID).Informer(), nil, func(pod metav1.Object) { tr.announcePods(keyOf(pod)) })
	for _, informer := range []cache.SharedIndexInformer{revisions, pas.Informer(), deployments.Informer()} {
		watch.On(ctx, informer, nil, unlessDormant(tr.announcePods))
	}
	tr.starts.watch(ctx, func(namespace string) {
		for _, changed := range tr.onStartTime {
			changed(namespace)
		}
	})
	return tr
}

// TrafficChanged reports whether an update to a Service may have changed its Route.
func TrafficChanged(before, after *servingv1.Service) bool {
	a, b := trafficOfService(before), trafficOfService(after)
	return before.Generation != after.Generation || a.settled != b.settled || a.duration != b.duration || !equality.Semantic.DeepEqual(a.status, b.status)
}

// placeChanged reports whether an update to a Revision or its PodAutoscaler may have changed another's Place.
func placeChanged(before, after metav1.Object) bool {
	if a, ok := before.(*servingv1.Revision); ok {
		if b, _ := after.(*servingv1.Revision); undecided(a) != undecided(b) || failed(a) != failed(b) {
			return true
		}
	}
	return !maps.Equal(before.GetLabels(), after.GetLabels()) || !maps.Equal(before.GetAnnotations(), after.GetAnnotations())
}

// OnRevision calls changed with each Revision whose Place may have changed, and with
// one of each Service whose View may have. It must be called before the informers start.
func (tr *Tracker) OnRevision(changed func(types.NamespacedName)) {
	tr.onRevision = append(tr.onRevision, changed)
}

// OnStartTime is OnRevision for each namespace in which a StartTime changes.
func (tr *Tracker) OnStartTime(changed func(namespace string)) {
	tr.onStartTime = append(tr.onStartTime, changed)
}

// StartTime returns how long a Revision's own pods take to become ready, or 0.
func (tr *Tracker) StartTime(revision *servingv1.Revision) time.Duration {
	return tr.starts.of(string(revision.UID), 0)
}

// Dormant reports whether an object is, or belongs to, a Revision that is unrouted, has no pod
// and has no part left in a rollout. A Service can have a thousand of those.
func (tr *Tracker) Dormant(o metav1.Object) bool {
	name := o.GetName()
	if label, ok := o.GetLabels()[serving.RevisionLabelKey]; ok {
		name = label
	}
	revision, err := servinglisters.NewRevisionLister(tr.revisions).Revisions(o.GetNamespace()).Get(name)
	if err != nil || revision.GetRoutingState() != servingv1.RoutingStateReserve || tr.atWork(revision) {
		return false
	}
	if undecided(revision) {
		return false // Serving routes to it if it is the first to become ready.
	}
	// Its part ends with a View, and no other Revision's gives one if they are of another class.
	pa, err := tr.pas.PodAutoscalers(revision.Namespace).Get(name)
	return err != nil || pa.Status.GetCondition(explain.RolloutCondition) == nil
}

func (tr *Tracker) announceRoute(route *servingv1.Route) {
	for _, target := range slices.Concat(route.Spec.Traffic, route.Status.Traffic) {
		key := types.NamespacedName{Namespace: route.Namespace, Name: target.ConfigurationName}
		if revision, err := servinglisters.NewRevisionLister(tr.revisions).Revisions(route.Namespace).Get(target.RevisionName); err == nil {
			key = keyOf(revision)
		}
		tr.announce(key)
	}
}

// announce tells of the Revisions that are not dormant. It also tells of one
// that has become the only Revision, whose Service is then no longer of several.
func (tr *Tracker) announce(key types.NamespacedName) {
	for _, revision := range tr.revisionsOf(key) {
		if !tr.Dormant(revision) {
			tr.tell(revision)
		}
	}
}

// announcePods tells of the newest Revision that Headroom scales, which takes a View for all. So
// what one Revision's pods do costs the same number of Views however many tags there are.
func (tr *Tracker) announcePods(key types.NamespacedName) {
	for _, revision := range slices.Backward(tr.revisionsOf(key)) {
		if tr.Dormant(revision) {
			continue
		}
		if pa, err := tr.pas.PodAutoscalers(key.Namespace).Get(revision.Name); err == nil && pa.Class() == annotation.Class {
			tr.tell(revision)
			return
		}
	}
}

func (tr *Tracker) tell(revision *servingv1.Revision) {
	for _, changed := range tr.onRevision {
		changed(types.NamespacedName{Namespace: revision.Namespace, Name: revision.Name})
	}
}

// revisionsOf returns a Configuration's Revisions, oldest first. Those of an
// earlier Configuration of the same name, which are being deleted, are left out.
func (tr *Tracker) revisionsOf(key types.NamespacedName) []*servingv1.Revision {
	objects, _ := tr.revisions.ByIndex(byConfiguration, key.String()) // It fails only for an unknown index.
	revisions := make([]*servingv1.Revision, 0, len(objects))
	var last *servingv1.Revision
	for _, obj := range objects {
		if revision, ok := obj.(*servingv1.Revision); ok {
			if revisions = append(revisions, revision); last == nil || last.CreationTimestamp.Before(&revision.CreationTimestamp) {
				last = revision
			}
		}
	}
	revisions = slices.DeleteFunc(revisions, func(r *servingv1.Revision) bool {
		return r.Labels[serving.ConfigurationUIDLabelKey] != last.Labels[serving.ConfigurationUIDLabelKey]
	})
	slices.SortFunc(revisions, OldestFirst)
	return revisions
}

func configurationOf(obj any) ([]string, error) {
	if revision, ok := obj.(*servingv1.Revision); ok && keyOf(revision).Name != "" {
		return []string{keyOf(revision).String()}, nil
	}
	return nil, nil
}
