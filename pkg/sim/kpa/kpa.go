// Package kpa puts Knative's stock autoscaler in the simulator. The decider and
// its windows are Serving's own code. What surrounds them in Serving is
// unexported and tied to the wall clock, so this package plays that part.
package kpa

import (
	"math"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.uber.org/zap"
	"knative.dev/serving/pkg/apis/autoscaling"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/autoscaler/config/autoscalerconfig"
	"knative.dev/serving/pkg/autoscaler/scaling"
	kparesources "knative.dev/serving/pkg/reconciler/autoscaling/kpa/resources"
	"knative.dev/serving/pkg/reconciler/autoscaling/resources"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/sim"
)

const (
	tickInterval = 2 * time.Second
	// firstTick is out of step with the activator's reports, as the scrapes are.
	firstTick = 1500 * time.Millisecond
	// unknown is Serving's count before the first decision.
	unknown = -1
)

var silent = zap.NewNop().Sugar()

// Autoscaler is the KPA for one Revision and one run.
type Autoscaler struct {
	pa        *v1alpha1.PodAutoscaler
	config    *autoscalerconfig.Config
	spec      *scaling.DeciderSpec
	decider   scaling.UniScaler
	collector *collector
	pods      podCounter
	panicking panicGauge

	nextTick time.Duration
	poked    bool
	latest   scaling.ScaleResult
	why      string

	reconciler reconciler
}

// New returns the KPA as it would scale pa, whatever the class that pa names.
func New(pa *v1alpha1.PodAutoscaler, config *autoscalerconfig.Config) *Autoscaler {
	pa = pa.DeepCopy()
	if pa.Annotations == nil {
		pa.Annotations = map[string]string{}
	}
	pa.Annotations[autoscaling.ClassAnnotationKey] = autoscaling.KPA
	// Headroom reads "RPS" and an empty metric. Serving's code knows only its own spellings.
	metric := autoscaling.Concurrency
	if annotation.Resolve(pa, annotation.Cluster{Autoscaler: config}, nil).Settings.Sizing.Metric == observe.RPS {
		metric = autoscaling.RPS
	}
	pa.Annotations[autoscaling.MetricAnnotationKey] = metric
	a := &Autoscaler{pa: pa, config: config, spec: &kparesources.MakeDecider(pa, config).Spec, why: byNoData}
	a.collector = newCollector(resources.MakeMetric(pa, "", config), a.spec)
	// The decider is made while it sees no pod. One that finds pods starts in a
	// panic, which is how the KPA restarts and not how it runs.
	a.decider = scaling.New(attribute.NewSet(), &a.panicking, pa.Namespace, pa.Name, a.collector, &a.pods, a.spec)
	a.reconciler = newReconciler(pa, config, a.spec)
	return a
}

// Begin implements sim.Autoscaler.
func (a *Autoscaler) Begin(s sim.Start) {
	a.nextTick = s.At + firstTick
	a.latest = scaling.ScaleResult{DesiredPodCount: unknown, ExcessBurstCapacity: -1}
	if s.Pods == 0 && !s.New {
		// A Revision that has scaled to zero, so that its first request wakes it at once.
		a.latest.DesiredPodCount, a.why = 0, byStable
	}
	a.reconciler.begin(s)
}

// Sibling implements sim.Autoscaler.
func (a *Autoscaler) Sibling() sim.Autoscaler { return New(a.pa, a.config) }

// Observe implements sim.Autoscaler. The KPA knows only whether its own Revision is routed.
func (a *Autoscaler) Observe(c *sim.Cluster) {
	if a.reconciler.unrouted != c.Unrouted {
		spec := *a.spec
		spec.Reachable, a.reconciler.unrouted = !c.Unrouted, c.Unrouted
		a.decider.Update(&spec)
	}
}

// Report implements sim.Autoscaler.
func (a *Autoscaler) Report(now time.Duration, r observe.Report) {
	a.collector.record(now, r.Concurrency, r.Requests)
	a.poked = a.latest.DesiredPodCount == 0 && r.Concurrency != 0
}

// Scraped implements sim.Autoscaler.
func (a *Autoscaler) Scraped(now time.Duration, s observe.Scrape) {
	if a.collector.scrapes && s.Answered > 0 {
		a.collector.record(now, s.Concurrency, s.Requests)
	}
}

// Step implements sim.Autoscaler.
func (a *Autoscaler) Step(now time.Duration, ready int32, _ time.Duration) sim.Order {
	ticked := now >= a.nextTick
	if ticked {
		a.nextTick += tickInterval
	}
	if ticked || a.poked {
		a.poked, a.pods.ready = false, int(ready)
		if result := a.decider.Scale(silent, clock(now)); result.ScaleValid {
			a.latest, a.why = result, a.explain(result.DesiredPodCount)
		}
	}
	return a.reconciler.reconcile(now, ready, a.latest, a.why)
}

// The reasons for a count. The KPA gives none, so they are read off its behaviour.
const (
	byNoData     = "NoData"
	byStable     = "Stable"
	byPanic      = "Panic"
	byDownDelay  = "ScaleDownDelay"
	byDownRate   = "ScaleDownRate"
	byActivation = "ActivationScale"
	byMinScale   = "MinScale"
	byInitial    = "InitialScale"
	byMaxScale   = "MaxScale"
	byHandshake  = "ScaleToZeroHandshake"
)

func (a *Autoscaler) explain(pods int32) string {
	switch {
	case a.panicking.read():
		return byPanic
	case float64(pods) <= math.Ceil(a.collector.lastStable/a.spec.TargetValue):
		return byStable
	case pods == a.spec.ActivationScale:
		return byActivation
	case a.spec.ScaleDownDelay > 0:
		return byDownDelay
	}
	return byDownRate
}

// epoch is any fixed time far from the zero time, which Serving reads as "never".
var epoch = time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC)

func clock(now time.Duration) time.Time { return epoch.Add(now) }

type podCounter struct{ ready int }

func (c *podCounter) ReadyCount() (int, error)    { return c.ready, nil }
func (c *podCounter) NotReadyCount() (int, error) { return 0, nil }
