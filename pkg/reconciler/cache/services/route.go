package services

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"knative.dev/serving/pkg/apis/serving"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
)

// traffic is what a Service and a Route have in common.
type traffic struct {
	spec, status []servingv1.TrafficTarget
	// duration is the value of the rollout-duration annotation.
	duration string
	settled  bool
}

func trafficOfService(s *servingv1.Service) traffic {
	return traffic{
		spec: s.Spec.Traffic, status: s.Status.Traffic, duration: serving.RolloutDurationAnnotation.Value(s.Annotations),
		settled: s.Status.ObservedGeneration == s.Generation && s.Status.GetCondition(servingv1.ServiceConditionRoutesReady).IsTrue(),
	}
}

func trafficOfRoute(r *servingv1.Route) traffic {
	return traffic{spec: r.Spec.Traffic, status: r.Status.Traffic, duration: serving.RolloutDurationAnnotation.Value(r.Annotations), settled: r.IsReady()}
}

// Route returns where a Service's traffic goes, among its Revisions, which come oldest first.
func (tr *Tracker) Route(s *servingv1.Service, revisions []*servingv1.Revision) rollout.Route {
	return tr.route(trafficOfService(s), s.Name, revisions)
}

// trafficOf finds the Service that owns a Configuration or, with none, the first Route that leads to it.
func (tr *Tracker) trafficOf(namespace string, revisions []*servingv1.Revision) traffic {
	newest := revisions[len(revisions)-1]
	if s, err := tr.services.Services(namespace).Get(newest.Labels[serving.ServiceLabelKey]); err == nil {
		return trafficOfService(s)
	}
	for _, revision := range slices.Backward(revisions) {
		for name := range strings.SplitSeq(revision.Annotations[serving.RoutesAnnotationKey], ",") {
			if route, err := tr.routes.Routes(namespace).Get(name); err == nil {
				return trafficOfRoute(route)
			}
		}
	}
	return traffic{}
}

// route leaves out the traffic that goes to other Configurations.
func (tr *Tracker) route(t traffic, configuration string, revisions []*servingv1.Revision) rollout.Route {
	r := rollout.Route{Present: rollout.Split{}, Pinned: rollout.Split{}, Settled: t.settled}
	names := make(sets.Set[string], len(revisions))
	for _, revision := range revisions {
		names.Insert(revision.Name)
	}
	var latest string
	for _, target := range t.status {
		if names.Has(target.RevisionName) {
			r.Present[target.RevisionName] += ptr.Deref(target.Percent, 0)
			if ptr.Deref(target.LatestRevision, false) {
				latest = target.RevisionName // In a gradual rollout, the newest comes last.
			}
		}
	}
	for _, target := range t.spec {
		switch {
		case names.Has(target.RevisionName):
			r.Pinned[target.RevisionName] += ptr.Deref(target.Percent, 0)
		case target.RevisionName == "" && cmp.Or(target.ConfigurationName, configuration) == configuration:
			r.Latest, r.Candidates = r.Latest+ptr.Deref(target.Percent, 0), tr.candidates(revisions, latest)
		}
	}
	// Serving has checked the annotation, and with none it is 0.
	own, _ := time.ParseDuration(t.duration)
	r.Duration = cmp.Or(own, time.Duration(tr.settings.Network().RolloutDurationSecs)*time.Second)
	return r
}

// candidates is the latest ready Revision, and each newer one that may yet become
// ready. They are found from the Revisions: a status can name one too late.
func (tr *Tracker) candidates(revisions []*servingv1.Revision, routed string) []string {
	var names []string
	for i, revision := range slices.Backward(revisions) {
		latest := revision.Name == routed || revision.Status.GetCondition(servingv1.RevisionConditionReady).IsTrue()
		if newest := i == len(revisions)-1; newest || latest || !failed(revision) || tr.atWork(revision) {
			names = append(names, revision.Name)
		}
		if latest {
			break
		}
	}
	slices.Reverse(names)
	return names
}

// OldestFirst orders the Revisions of one Configuration.
func OldestFirst(a, b *servingv1.Revision) int {
	return cmp.Or(cmp.Compare(generation(a), generation(b)), cmp.Compare(a.Name, b.Name))
}

func generation(r *servingv1.Revision) int {
	n, _ := strconv.Atoi(r.Labels[serving.ConfigurationGenerationLabelKey]) // With none, it is the oldest.
	return n
}
