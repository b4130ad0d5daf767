package overrides

import (
	"cmp"
	"slices"
	"time"

	"knative.dev/serving/pkg/apis/serving"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/services"
	"github.com/headroom-autoscaler/headroom/pkg/settings/override"
)

// describe groups Revisions under their Services, in a stable order. It sorts its arguments.
func (tr *Tracker) describe(objects []*servingv1.Service, revisions []*servingv1.Revision) []override.Service {
	slices.SortFunc(objects, func(a, b *servingv1.Service) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(revisions, services.OldestFirst)
	owned := make(map[string][]*servingv1.Revision, len(objects))
	for _, s := range objects {
		owned[string(s.UID)] = nil
	}

	var all []override.Service
	for _, r := range revisions {
		owner := r.Labels[serving.ServiceUIDLabelKey]
		if siblings, ok := owned[owner]; ok {
			owned[owner] = append(siblings, r)
		} else {
			all = append(all, override.Service{Revisions: []string{r.Name}, StartTime: tr.startTime(r)})
		}
	}
	for _, s := range objects {
		all = append(all, tr.describeService(s, owned[string(s.UID)]))
	}
	return all
}

func (tr *Tracker) describeService(s *servingv1.Service, revisions []*servingv1.Revision) override.Service {
	svc := override.Service{Name: s.Name, Labels: s.Labels, Route: tr.route(s, revisions)}
	// A Revision that has not started a pod yet is taken to be like its forerunners.
	var slowest time.Duration
	for _, r := range revisions {
		svc.Revisions = append(svc.Revisions, r.Name)
		took := tr.startTime(r)
		if slowest = max(slowest, took); svc.Route.Reaches(r.Name) {
			svc.StartTime = max(svc.StartTime, took)
		}
	}
	svc.StartTime = cmp.Or(svc.StartTime, slowest)
	return svc
}
