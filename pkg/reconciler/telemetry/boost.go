package telemetry

import (
	"time"

	"go.opentelemetry.io/otel/metric"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"knative.dev/serving/pkg/apis/serving"

	"github.com/headroom-autoscaler/headroom/pkg/admission/boost"
	"github.com/headroom-autoscaler/headroom/pkg/source/podstate"
)

// boostGauges are for Revisions of any class, while they have a boosted pod.
type boostGauges struct{ boosted, overdue gauge }

func newBoostGauges(r *registry) *boostGauges {
	return &boostGauges{
		boosted: r.gauge("headroom.revision.pods.boosted", "{pod}", "Pods that have a startup CPU boost"),
		overdue: r.gauge("headroom.revision.pods.boost_overdue", "{pod}", "Pods whose boost should have ended"),
	}
}

func (g *boostGauges) observe(o metric.Observer, s *sources, now time.Time) {
	pods, _ := s.pods.List(labels.SelectorFromValidatedSet(labels.Set{boost.Label: "true"})) // Listing a cache cannot fail.
	byRevision := map[[2]string][]*corev1.Pod{}
	for _, pod := range pods {
		if pod.DeletionTimestamp == nil && !podstate.Finished(pod) && s.leads(pod.Namespace) {
			key := [2]string{pod.Namespace, pod.Labels[serving.RevisionLabelKey]}
			byRevision[key] = append(byRevision[key], pod)
		}
	}
	for key, boosted := range byRevision {
		overdue := 0.0
		for _, pod := range boosted {
			// A record that cannot be read is due at once.
			state, err := boost.Read(pod)
			if due, _ := state.Due(pod, nil); err != nil || due.Before(now) {
				overdue++
			}
		}
		at := with(identity(&boosted[0].ObjectMeta, key[1]))
		o.ObserveFloat64(g.boosted, float64(len(boosted)), at...)
		o.ObserveFloat64(g.overdue, overdue, at...)
	}
}
