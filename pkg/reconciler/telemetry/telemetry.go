// Package telemetry exports Headroom's metrics through OpenTelemetry. It looks
// at the fleet when metrics are collected, so a decision pays nothing for them,
// and a series lasts only while this process leads its Revision.
package telemetry

import (
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/labels"
	corelisters "k8s.io/client-go/listers/core/v1"
	podinformer "knative.dev/pkg/client/injection/kube/informers/core/v1/pod/filtered"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/logging"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/apis/serving"
	painformer "knative.dev/serving/pkg/client/injection/informers/autoscaling/v1alpha1/podautoscaler"
	palisters "knative.dev/serving/pkg/client/listers/autoscaling/v1alpha1"

	overrideinformer "github.com/headroom-autoscaler/headroom/pkg/client/injection/informers/scaling/v1alpha1/scaleoverride"
	listers "github.com/headroom-autoscaler/headroom/pkg/client/listers/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/engine"
	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/fleet"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/metering"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/reports"
)

const scope = "github.com/headroom-autoscaler/headroom"

// sources is all that the metrics are read from.
type sources struct {
	pas       palisters.PodAutoscalerLister
	pods      corelisters.PodLister
	overrides listers.ScaleOverrideLister
	leads     func(namespace string) bool
	mode      func(*v1alpha1.PodAutoscaler) explain.Mode
	view      func(*v1alpha1.PodAutoscaler) fleet.View
	counters  func(engine.Key) (metering.Counters, bool)
	// These three are nil where Headroom only observes.
	hearing func() reports.Hearing
	relays  func() int
	counts  func() reports.Counts
}

// Measured adds the metrics to the autoscaler's controller.
func Measured(autoscaler shared.Constructor) shared.Constructor {
	return func(ctx context.Context, objects *shared.Objects) *controller.Impl {
		impl := autoscaler(ctx, objects)
		f, provider := objects.Fleet, otel.GetMeterProvider()
		s := &sources{
			pas: painformer.Get(ctx).Lister(), pods: podinformer.Get(ctx, serving.RevisionUID).Lister(),
			overrides: overrideinformer.Get(ctx).Lister(), leads: objects.Election.Leads,
			mode: f.Mode, view: f.View, counters: f.Usage.Counters,
		}
		if !f.Observing() {
			s.hearing, s.relays, s.counts = f.Reports.Hearing, f.Reports.Relays, f.Reports.Counts
		}
		if err := errors.Join(s.register(provider), timeDecisions(ctx, provider, f.Live)); err != nil {
			logging.FromContext(ctx).Errorw("Some metrics will be missing", zap.Error(err))
		}
		return impl
	}
}

func (s *sources) register(provider metric.MeterProvider) error {
	own, theirs := &registry{meter: provider.Meter(scope)}, &registry{meter: provider.Meter(kpaScope)}
	revisions, system, boosts, kpa := newRevisionGauges(own), newSystemGauges(own), newBoostGauges(own), newKPAGauges(theirs)
	used := newUsageSeries(own)
	return errors.Join(
		own.register(func(_ context.Context, o metric.Observer) error {
			system.observe(o, s)
			boosts.observe(o, s, time.Now())
			s.eachDecided(func(pa *v1alpha1.PodAutoscaler, v *fleet.View) {
				revisions.observe(o, pa, v)
				if c, ok := s.counters(engine.Key{Namespace: pa.Namespace, Name: pa.Name}); ok {
					used.observe(o, pa, v.Mode, &c)
				}
			})
			return nil
		}),
		theirs.register(func(_ context.Context, o metric.Observer) error {
			s.eachDecided(func(pa *v1alpha1.PodAutoscaler, v *fleet.View) {
				// In shadow mode, the KPA is still emitting these itself.
				if v.Mode == explain.Live {
					kpa.observe(o, v, with(identity(&pa.ObjectMeta, pa.Name))...)
				}
			})
			return nil
		}))
}

func (s *sources) eachDecided(do func(*v1alpha1.PodAutoscaler, *fleet.View)) {
	all, _ := s.pas.List(labels.Everything()) // Listing a cache cannot fail.
	var view fleet.View
	for _, pa := range all {
		if s.mode(pa) == explain.Other || !s.leads(pa.Namespace) {
			continue
		}
		if view = s.view(pa); view.Decided {
			do(pa, &view)
		}
	}
}

// timeDecisions records once for each change of count, not for each decision.
func timeDecisions(ctx context.Context, provider metric.MeterProvider, e *engine.Engine) error {
	latency, err := provider.Meter(scope).Float64Histogram("headroom.decision.latency", metric.WithUnit("s"),
		metric.WithDescription("Time from deciding on a new count to the API server accepting it"),
		metric.WithExplicitBucketBoundaries(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30))
	if err != nil {
		return err
	}
	directions := map[bool]metric.RecordOption{
		true:  metric.WithAttributes(attribute.String("direction", "up")),
		false: metric.WithAttributes(attribute.String("direction", "down")),
	}
	e.OnScaled(func(grew bool, took time.Duration) { latency.Record(ctx, took.Seconds(), directions[grew]) })
	return nil
}
