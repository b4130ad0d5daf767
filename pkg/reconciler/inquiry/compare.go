package inquiry

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	pav1alpha1 "knative.dev/serving/pkg/apis/autoscaling/v1alpha1"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/engine"
	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/metering"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/usage"
)

// compare returns a page of the Services that exist, each under both autoscalers, and the last of it if more follow.
func (a *answerer) compare(q *v1alpha1.ScaleInquiry) (_ *usage.Report, more string) {
	named, _ := a.asked(q)
	leading := map[string]*pav1alpha1.PodAutoscaler{}
	pas, _ := a.pas.PodAutoscalers(q.Namespace).List(labels.Everything()) // Listing a cache cannot fail.
	for _, pa := range pas {
		if service := metering.ServiceOf(pa); named[service] && service > q.Spec.After && (leading[service] == nil || speaksBefore(pa, leading[service])) {
			leading[service] = pa
		}
	}
	report := a.fleet.Usage.Report(q.Namespace, windowOf(&q.Spec), func(string) bool { return false })
	for i, service := range slices.Sorted(maps.Keys(leading)) {
		if i == maxRows/2 {
			return &report, report.Comparisons[i-1].Service
		}
		report.Comparisons = append(report.Comparisons, a.comparison(leading[service], windowOf(&q.Spec)))
	}
	return &report, ""
}

// speaksBefore orders a Service's Revisions by how well they stand for it: routed ones first, and then the newest.
func speaksBefore(a, b *pav1alpha1.PodAutoscaler) bool {
	unrouted := func(pa *pav1alpha1.PodAutoscaler) bool {
		return pa.Spec.Reachability == pav1alpha1.ReachabilityUnreachable
	}
	if unrouted(a) != unrouted(b) {
		return unrouted(b)
	}
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name)) > 0
}

func (a *answerer) comparison(pa *pav1alpha1.PodAutoscaler, w metering.Window) usage.Comparison {
	c, mode := usage.Comparison{Service: metering.ServiceOf(pa), Standing: usage.Unwatched}, a.fleet.Mode(pa)
	if mode == explain.Other {
		return c
	}
	sample, _ := a.fleet.Engine(mode).Sample(engine.Key{Namespace: pa.Namespace, Name: pa.Name})
	c.Standing = usage.Moved
	c.Before, c.After = a.fleet.Usage.Compare(pa.Namespace, metering.Subject{Service: c.Service, Class: pa.Class(), Followed: sample.Followed}, w)
	if mode == explain.Live {
		return c
	}
	c.Standing, c.Annotations = usage.Shadowed, map[string]string{}
	resolved := a.fleet.Resolve(pa, nil)
	for _, name := range annotation.OnlyOurs(pa.Annotations) {
		if value, good := resolved.Good[name]; good && value == pa.Annotations[annotation.Prefix+name] {
			c.Annotations[annotation.Prefix+name] = value
		}
	}
	for _, d := range resolved.Inherited {
		// The one trial is of pre-warming.
		if d.Source == annotation.OnTrial && c.After.ColdStartsAvoided > 0 {
			c.Annotations[annotation.Prefix+d.Key] = d.Value
		}
	}
	return c
}
