package telemetry

import (
	"slices"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"knative.dev/pkg/apis"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/apis/serving"
	"knative.dev/serving/pkg/metrics"

	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/fleet"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
)

// revisionGauges are our own series for a Revision, live or in shadow.
type revisionGauges struct {
	load, queue, dataAge, capacity             gauge
	demand, desired, requested, ready, pending gauge
	spare, buffer, rollout, floor, ceiling     gauge
	rule, problem                              gauge
	measures                                   measureGauges
	goal                                       goalGauges
}

func newRevisionGauges(r *registry) *revisionGauges {
	pods := func(name, description string) gauge {
		return r.gauge("headroom.revision.pods."+name, "{pod}", description)
	}
	return &revisionGauges{
		measures:  newMeasureGauges(r),
		goal:      newGoalGauges(r),
		load:      r.gauge("headroom.revision.load", "", "The newest load, in the unit of the Revision's metric"),
		queue:     r.gauge("headroom.revision.queue", "", "Load beyond the full capacity of the ready pods"),
		capacity:  r.gauge("headroom.revision.capacity", "", "Requests a second that a pod was found to manage; absent unless pods slow as they fill"),
		dataAge:   r.gauge("headroom.revision.data.age", "s", "Age of the newest complete view of the load"),
		demand:    pods("demand", "Pods that the load needs, after the range and any extra measures"),
		desired:   pods("desired", "Pods that Headroom wants, after every rule"),
		requested: pods("requested", "Pods that the Deployment asks for"),
		ready:     pods("ready", "Ready pods"),
		pending:   pods("pending", "Pods that exist and are not ready yet"),
		spare:     pods("spare", "Ready pods beyond those that the newest load fills"),
		buffer:    pods("buffer", "Spare pods that the buffer asks for"),
		rollout:   pods("rollout", "Pods for the traffic that is moving to the Revision; absent outside a rollout"),
		floor:     pods("floor", "The highest floor in force"),
		ceiling:   pods("ceiling", "The lowest ceiling in force; absent with none"),
		rule:      r.gauge("headroom.revision.rule", "", "1, for the rule that decided the count"),
		problem:   r.gauge("headroom.revision.problem", "", "1, for each condition of the PodAutoscaler that warns"),
	}
}

// identity is the attributes by which Serving names a Revision, from any object of it.
func identity(object *metav1.ObjectMeta, revision string) []attribute.KeyValue {
	return []attribute.KeyValue{
		metrics.K8sNamespaceKey.With(object.Namespace),
		metrics.RevisionNameKey.With(revision),
		metrics.ServiceNameKey.With(object.Labels[serving.ServiceLabelKey]),
		metrics.ConfigurationNameKey.With(object.Labels[serving.ConfigurationLabelKey]),
	}
}

func with(base []attribute.KeyValue, more ...attribute.KeyValue) []metric.ObserveOption {
	return []metric.ObserveOption{metric.WithAttributeSet(attribute.NewSet(slices.Concat(base, more)...))}
}

func (g *revisionGauges) observe(o metric.Observer, pa *v1alpha1.PodAutoscaler, v *fleet.View) {
	base := append(identity(&pa.ObjectMeta, pa.Name), attribute.String("mode", string(v.Mode)))
	at, d := with(base), &v.Plan.Decision
	pods := func(g gauge, n int32) { o.ObserveFloat64(g, float64(n), at...) }
	pods(g.desired, v.Plan.Replicas)
	pods(g.requested, v.Requested)
	for _, c := range pa.Status.Conditions {
		if v.Mode == explain.Live && c.Severity == apis.ConditionSeverityWarning {
			o.ObserveFloat64(g.problem, 1, with(base, attribute.String("condition", string(c.Type)), attribute.String("reason", c.Reason))...)
		}
	}
	// Most of a large fleet sleeps, and would only fill the rest with zeros.
	if v.Plan.Asleep && d.Buffered == 0 {
		return
	}

	by := ""
	if v.Plan.Reason == d.Reason {
		by = d.By
	}
	o.ObserveFloat64(g.rule, 1, with(base, attribute.String("rule", string(v.Plan.Reason)), attribute.String("source", by))...)
	newest, capacity := v.Plan.Load.Newest, v.Settings.Sizing.Capacity
	o.ObserveFloat64(g.load, newest, at...)
	o.ObserveFloat64(g.queue, max(0, newest-float64(v.Census.Ready)*capacity), at...)
	o.ObserveFloat64(g.dataAge, v.DataAge.Seconds(), at...)
	if perPod := v.Plan.Load.Found.Believed(); perPod > 0 {
		o.ObserveFloat64(g.capacity, perPod, at...)
	}
	g.measures.observe(o, base, v.Measures())
	g.goal.observe(o, base, v)
	pods(g.demand, d.Ranged)
	pods(g.ready, v.Census.Ready)
	pods(g.pending, v.Census.Pending+v.Census.Unready)
	pods(g.spare, max(0, v.Census.Ready-max(v.Plan.Load.Need, demand.Pods(v.Plan.Working(), 1))))
	pods(g.buffer, d.Buffered-d.Inherited)
	if b := &v.Plan.Role; b.Progress.Stage != "" {
		pods(g.rollout, b.Need)
	}
	pods(g.floor, d.Floor.Pods)
	if d.Ceiling.Reason != "" {
		pods(g.ceiling, d.Ceiling.Pods)
	}
}
