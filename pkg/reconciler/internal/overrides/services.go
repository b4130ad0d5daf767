package overrides

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"k8s.io/utils/ptr"
	"knative.dev/serving/pkg/apis/serving"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/headroom-autoscaler/headroom/pkg/internal/override"
)

// describe groups Revisions under their Services, in a stable order. It sorts its arguments.
func describe(services []*servingv1.Service, revisions []*servingv1.Revision, startTime func(revisionUID string) time.Duration) []override.Service {
	slices.SortFunc(services, func(a, b *servingv1.Service) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(revisions, func(a, b *servingv1.Revision) int { return cmp.Compare(a.Name, b.Name) })
	owned := make(map[string][]*servingv1.Revision, len(services))
	for _, s := range services {
		owned[string(s.UID)] = nil
	}

	var all []override.Service
	for _, r := range revisions {
		owner := r.Labels[serving.ServiceUIDLabelKey]
		if siblings, ok := owned[owner]; ok {
			owned[owner] = append(siblings, r)
		} else {
			all = append(all, override.Service{Revisions: []string{r.Name}, StartTime: startTime(string(r.UID))})
		}
	}
	for _, s := range services {
		all = append(all, describeService(s, owned[string(s.UID)], startTime))
	}
	return all
}

func describeService(s *servingv1.Service, revisions []*servingv1.Revision, startTime func(string) time.Duration) override.Service {
	svc := override.Service{Name: s.Name, Labels: s.Labels}
	if len(revisions) == 0 {
		return svc
	}
	// The newest Revision is found from its own label: the Service's status can
	// name it too late, after it has become ready with one pod.
	newest := slices.MaxFunc(revisions, func(a, b *servingv1.Revision) int { return cmp.Compare(generation(a), generation(b)) })
	svc.Splits = []override.Split{
		split(s.Status.Traffic, ""),
		split(s.Spec.Traffic, s.Status.LatestReadyRevisionName),
		split(s.Spec.Traffic, newest.Name),
	}

	// A Revision that has not started a pod yet is taken to be like its forerunners.
	var slowest time.Duration
	for _, r := range revisions {
		svc.Revisions = append(svc.Revisions, r.Name)
		took := startTime(string(r.UID))
		if slowest = max(slowest, took); svc.Routes(r.Name) {
			svc.StartTime = max(svc.StartTime, took)
		}
	}
	svc.StartTime = cmp.Or(svc.StartTime, slowest)
	return svc
}

// split sums traffic by Revision. A target that names none stands for latest.
func split(traffic []servingv1.TrafficTarget, latest string) override.Split {
	shares := override.Split{}
	for _, t := range traffic {
		shares[cmp.Or(t.RevisionName, latest)] += ptr.Deref(t.Percent, 0)
	}
	return shares
}

func generation(r *servingv1.Revision) int {
	n, _ := strconv.Atoi(r.Labels[serving.ConfigurationGenerationLabelKey]) // With none, it is the oldest.
	return n
}
