package telemetry

import (
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"knative.dev/serving/pkg/metrics"

	"github.com/headroom-autoscaler/headroom/pkg/settings/override"
)

// systemGauges are the series that are not about one Revision.
type systemGauges struct {
	activators, unheard, relays gauge
	received, dropped           metric.Float64ObservableCounter
	overrideShort               gauge
}

func newSystemGauges(r *registry) *systemGauges {
	return &systemGauges{
		activators:    r.gauge("headroom.activators.ready", "{pod}", "Ready activators"),
		unheard:       r.gauge("headroom.activators.unheard", "{pod}", "Activators that may hold requests, and whose reports do not reach this controller"),
		relays:        r.gauge("headroom.relays.connected", "{pod}", "Relays that this controller has a link to"),
		received:      r.counter("headroom.reports.received", "{report}", "Activators' reports that this controller accepted"),
		dropped:       r.counter("headroom.reports.dropped", "{report}", "Activators' reports, or whole frames, that this controller refused"),
		overrideShort: r.gauge("headroom.override.short", "", "1, for each open ScaleOverride whose floor of pods is not ready"),
	}
}

func (g *systemGauges) observe(o metric.Observer, s *sources) {
	if s.hearing == nil {
		o.ObserveFloat64(g.relays, 0) // Every controller has this series, so that its absence shows an outage.
		return
	}
	hearing, counts := s.hearing(), s.counts()
	o.ObserveFloat64(g.activators, float64(hearing.Ready))
	o.ObserveFloat64(g.unheard, float64(hearing.Unheard))
	o.ObserveFloat64(g.relays, float64(s.relays()))
	o.ObserveFloat64(g.received, float64(counts.Reports))
	for reason, n := range map[string]uint64{
		"malformed": counts.MalformedFrames, "bad_value": counts.BadValues, "future_dated": counts.FutureDated, "bad_name": counts.BadNames,
	} {
		o.ObserveFloat64(g.dropped, float64(n), metric.WithAttributes(attribute.String("reason", reason)))
	}

	overrides, _ := s.overrides.List(labels.Everything()) // Listing a cache cannot fail.
	for _, object := range overrides {
		c := meta.FindStatusCondition(object.Status.Conditions, override.ConditionPodsReady)
		if c != nil && c.Status == metav1.ConditionFalse && s.leads(object.Namespace) {
			o.ObserveFloat64(g.overrideShort, 1, metric.WithAttributes(metrics.K8sNamespaceKey.With(object.Namespace),
				attribute.String("override", object.Name), attribute.String("reason", c.Reason)))
		}
	}
}
