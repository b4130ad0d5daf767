package telemetry

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/otel/attribute"
	sdk "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
	"knative.dev/pkg/apis"
	"knative.dev/serving/pkg/apis/autoscaling"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/apis/serving"
	"knative.dev/serving/pkg/autoscaler/scaling"
	palisters "knative.dev/serving/pkg/client/listers/autoscaling/v1alpha1"

	"github.com/headroom-autoscaler/headroom/pkg/admission/boost"
	listers "github.com/headroom-autoscaler/headroom/pkg/client/listers/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/engine"
	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/workload"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/fleet"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/metering"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/reports"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// world is a fleet in which every Revision looks the same.
type world struct {
	tb        testing.TB
	reader    *sdk.ManualReader
	pas, pods cache.Indexer
	view      fleet.View
	counters  *metering.Counters
	leads     bool
}

func newWorld(tb testing.TB) *world {
	indexer := func() cache.Indexer { return cache.NewIndexer(cache.MetaNamespaceKeyFunc, nil) }
	w := &world{tb: tb, reader: sdk.NewManualReader(), pas: indexer(), pods: indexer(), leads: true}
	mode := func(pa *v1alpha1.PodAutoscaler) explain.Mode { return explain.ModeOf(pa, annotation.Defaults{}) }
	s := &sources{
		mode: mode,
		pas:  palisters.NewPodAutoscalerLister(w.pas), pods: corelisters.NewPodLister(w.pods), overrides: listers.NewScaleOverrideLister(indexer()),
		leads: func(string) bool { return w.leads },
		view: func(pa *v1alpha1.PodAutoscaler) fleet.View {
			v := w.view
			v.Mode, v.Decided = mode(pa), true
			return v
		},
		counters: func(engine.Key) (metering.Counters, bool) {
			return ptr.Deref(w.counters, metering.Counters{}), w.counters != nil
		},
		hearing: func() (h reports.Hearing) { return h }, relays: func() int { return 2 }, counts: func() (c reports.Counts) { return c },
	}
	if err := s.register(sdk.NewMeterProvider(sdk.WithReader(w.reader), sdk.WithView(withoutExemplars...))); err != nil {
		tb.Fatal(err)
	}
	return w
}

func (w *world) add(name, key, value string) *v1alpha1.PodAutoscaler {
	pa := &v1alpha1.PodAutoscaler{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: name, Annotations: map[string]string{key: value}}}
	_ = w.pas.Add(pa)
	return pa
}

func collect(tb testing.TB, reader sdk.Reader) (all metricdata.ResourceMetrics) {
	if err := reader.Collect(tb.Context(), &all); err != nil {
		tb.Fatal(err)
	}
	return all
}

// series returns a Revision's values, by name and any rule or reason.
func (w *world) series(revision string) map[string]float64 {
	values := map[string]float64{}
	for _, scope := range collect(w.tb, w.reader).ScopeMetrics {
		for _, m := range scope.Metrics {
			gauge, _ := m.Data.(metricdata.Gauge[float64])
			for _, point := range gauge.DataPoints {
				label := func(key attribute.Key) string { v, _ := point.Attributes.Value(key); return v.AsString() }
				if label("kn.revision.name") == revision {
					values[strings.TrimSpace(strings.Join([]string{m.Name, label("rule") + label("reason"), label("source")}, " "))] = point.Value
				}
			}
		}
	}
	return values
}

func TestARevisionsSeries(t *testing.T) {
	w := newWorld(t)
	pa := w.add("shop", autoscaling.ClassAnnotationKey, annotation.Class)
	pa.Status.Conditions = []apis.Condition{{Type: "PodsObtained", Reason: "Unschedulable", Severity: apis.ConditionSeverityWarning}, {Type: "Decided"}}
	w.add("shadowed", annotation.ShadowKey, "true")
	w.add("left-alone", autoscaling.ClassAnnotationKey, autoscaling.KPA)
	v := &w.view
	v.Requested, v.Census, v.DataAge = 7, workload.Census{Ready: 4, Unready: 1, Pending: 2, Terminating: 3}, time.Second
	v.Settings.Sizing, v.Settings.Lifecycle.BurstCapacity = demand.Sizing{Capacity: 10, Target: 7}, 200
	v.Plan.Replicas, v.Plan.Reason, v.Plan.Load = 7, rules.ByOverrideMax, demand.Estimate{Newest: 45, Mean: 41, Need: 5}
	v.Plan.Decision = rules.Decision{
		Ranged: 6, Inherited: 6, Buffered: 8, Limited: 8, Desired: 7, Reason: rules.ByOverrideMax, By: "cap",
		Floor: rules.Bound{Pods: 1}, Ceiling: rules.Bound{Pods: 7, Reason: rules.ByOverrideMax},
	}

	own := map[string]float64{}
	for name, value := range map[string]float64{
		"load": 45, "queue": 5, "data.age": 1, "rule OverrideMaxScale cap": 1, "pods.demand": 6, "pods.desired": 7, "pods.requested": 7,
		"pods.ready": 4, "pods.pending": 3, "pods.spare": 0, "pods.buffer": 2, "pods.floor": 1, "pods.ceiling": 7,
	} {
		own["headroom.revision."+name] = value
	}
	if diff := cmp.Diff(own, w.series("shadowed")); diff != "" {
		t.Errorf("in shadow (-want +got):\n%s", diff)
	}
	own["headroom.revision.problem Unschedulable"] = 1
	for name, value := range map[string]float64{
		"pods.desired": 8, "pods.requested": 7, "pods.count": 4, "pods.not_ready.count": 3, "pods.pending.count": 2, "pods.terminating.count": 3,
		"concurrency.stable": 41, "concurrency.panic": 45, "concurrency.target": 7, "capacity.excess": -205, "panic.mode": 0,
	} {
		own["kn.revision."+name] = value
	}
	if diff := cmp.Diff(own, w.series("shop")); diff != "" {
		t.Errorf("live (-want +got):\n%s", diff)
	}

	_ = w.pas.Delete(pa)
	if left := fmt.Sprint(w.series("shop"), w.series("left-alone")); left != "map[] map[]" {
		t.Errorf("deleted, or not ours: %s", left)
	}
	if w.leads = false; len(w.series("shadowed")) > 0 {
		t.Error("a standby has series")
	}
}

func TestBoostedPodsOfAnyClass(t *testing.T) {
	w := newWorld(t)
	record := boost.State{Version: 1, Timeout: metav1.Duration{Duration: time.Minute}, Changes: []boost.Change{{Container: "app", Field: boost.Limits, From: 1, To: 2}}}
	for name, age := range map[string]time.Duration{"starting": 0, "also": 0, "stuck": time.Hour} {
		_ = w.pods.Add(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{
			Name: name, CreationTimestamp: metav1.NewTime(time.Now().Add(-age)),
			Labels: map[string]string{boost.Label: "true", serving.RevisionLabelKey: "shop"}, Annotations: map[string]string{boost.Annotation: record.Encode()},
		}})
	}
	if diff := cmp.Diff(map[string]float64{"headroom.revision.pods.boosted": 3, "headroom.revision.pods.boost_overdue": 1}, w.series("shop")); diff != "" {
		t.Error(diff)
	}
}

type noPods struct{}

func (noPods) ReadyCount() (int, error)    { return 0, nil }
func (noPods) NotReadyCount() (int, error) { return 0, nil }

// A series' name in Prometheus comes from its name and unit, and its scope is a label.
func TestTheKPAsSeriesAreAllHere(t *testing.T) {
	names := func(reader sdk.Reader) map[string]bool {
		found := map[string]bool{}
		for _, scope := range collect(t, reader).ScopeMetrics {
			for _, m := range scope.Metrics {
				found[scope.Scope.Name+" "+m.Name+" "+m.Unit] = true
			}
		}
		return found
	}
	for name, metric := range map[string]observe.Metric{autoscaling.Concurrency: observe.Concurrency, autoscaling.RPS: observe.RPS} {
		w, kpa := newWorld(t), sdk.NewManualReader()
		w.add("shop", autoscaling.ClassAnnotationKey, annotation.Class)
		w.view.Settings.Sizing.Metric = metric
		scaling.New(attribute.NewSet(), sdk.NewMeterProvider(sdk.WithReader(kpa)), "team", "shop", nil, noPods{}, &scaling.DeciderSpec{ScalingMetric: name})
		ours, theirs := names(w.reader), names(kpa)
		for series := range theirs {
			if !ours[series] {
				t.Errorf("%s is missing", series)
			}
		}
		if len(theirs) == 0 {
			t.Error("Serving's decider emitted nothing")
		}
	}
}

func BenchmarkCollect10000Sleeping(b *testing.B) {
	w := newWorld(b)
	w.view.Plan.Asleep = true
	for i := range 10000 {
		w.add(fmt.Sprint("shop-", i), autoscaling.ClassAnnotationKey, annotation.Class)
	}
	b.ReportAllocs()
	for b.Loop() {
		collect(b, w.reader)
	}
}
