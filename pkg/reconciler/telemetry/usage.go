package telemetry

import (
	"strconv"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"

	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/metering"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe/wait"
	"github.com/headroom-autoscaler/headroom/pkg/usage"
)

// usageSeries are a Revision's waits, response time, cold starts and pod time. What Headroom would have used in
// shadow mode has names of its own, so that no sum takes it for a real cost.
type usageSeries struct{ real, modelled totalsSeries }

type totalsSeries struct {
	pods, resources, response metric.Float64ObservableCounter
	cold, avoided, wasted     metric.Float64ObservableCounter
	// These are the three parts of a Prometheus histogram. OpenTelemetry's own
	// histograms take no weights, and keep a series for ever.
	buckets, sum, count gauge
}

func newUsageSeries(r *registry) *usageSeries {
	series := func(prefix, note string) totalsSeries {
		return totalsSeries{
			pods:      r.counter(prefix+"pod", "s", "Pod time by state"+note),
			resources: r.counter(prefix+"resource", "s", "Time that extended resources were held, by their pods' state"+note),
			response:  r.counter(prefix+"response", "s", "Time that requests have been in flight, their waits included"+note),
			cold:      r.counter(prefix+"cold.starts", "", "Times that a request found no ready pod"+note),
			avoided:   r.counter(prefix+"cold.starts.avoided", "", "Times that a request found a pod that only pre-warming had asked for"+note),
			wasted:    r.counter(prefix+"wrong.guess", "s", "Pod time that pre-warming spent on load that did not come"+note),
			buckets:   r.gauge(prefix+"wait.seconds.bucket", "", "Requests so far whose estimated wait was at most le"+note),
			sum:       r.gauge(prefix+"wait.seconds.sum", "", "The sum of the estimated waits so far"+note),
			count:     r.gauge(prefix+"wait.seconds.count", "", "Requests so far"+note),
		}
	}
	return &usageSeries{series("headroom.revision.", ""), series("headroom.revision.modelled.", ", had Headroom been in charge")}
}

func (s *usageSeries) observe(o metric.Observer, pa *v1alpha1.PodAutoscaler, mode explain.Mode, c *metering.Counters) {
	base := append(identity(&pa.ObjectMeta, pa.Name), attribute.String("mode", string(mode)))
	s.real.observe(o, base, &c.Real, c.Resources)
	if c.Modelled != nil {
		s.modelled.observe(o, base, c.Modelled, c.Resources)
	}
}

func (s *totalsSeries) observe(o metric.Observer, base []attribute.KeyValue, t *usage.Totals, resources []metering.Resource) {
	for i, seconds := range t.Pods {
		state := attribute.String("state", usage.State(i).String())
		o.ObserveFloat64(s.pods, seconds, with(base, state)...)
		for _, r := range resources {
			o.ObserveFloat64(s.resources, seconds*r.Amount, with(base, state, attribute.String("resource", r.Name))...)
		}
	}
	var within float64
	for i, requests := range t.Waits.Buckets {
		bound := "+Inf"
		if i < len(wait.Bounds) {
			bound = strconv.FormatFloat(wait.Bounds[i], 'f', -1, 64)
		}
		within += requests
		o.ObserveFloat64(s.buckets, within, with(base, attribute.String("le", bound))...)
	}
	at := with(base)
	o.ObserveFloat64(s.count, within, at...)
	o.ObserveFloat64(s.sum, t.Waits.Seconds, at...)
	o.ObserveFloat64(s.response, t.Spent, at...)
	o.ObserveFloat64(s.cold, t.Wakes.Cold, at...)
	o.ObserveFloat64(s.avoided, t.Wakes.Avoided, at...)
	o.ObserveFloat64(s.wasted, t.Wakes.Wasted, at...)
}
