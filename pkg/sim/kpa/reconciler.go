package kpa

import (
	"time"

	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/autoscaler/config/autoscalerconfig"
	"knative.dev/serving/pkg/autoscaler/scaling"

	"github.com/headroom-autoscaler/headroom/pkg/sim"
)

// activationBuffer follows the progress deadline, before the KPA gives up on pods that do not start.
const activationBuffer = 30 * time.Second

// phase is the PodAutoscaler's Active condition.
type phase uint8

const (
	activating phase = iota
	active
	inactive
)

// reconciler stands for the KPA's reconciler: the bounds, the way to zero and
// the choice of path.
type reconciler struct {
	min, max, initial        int32
	window, grace, retention time.Duration

	start       sim.Start
	replicas    int32
	initialized bool
	// unrouted drops the floors and the retention.
	unrouted          bool
	phase             phase
	since, proxySince time.Duration
}

func newReconciler(pa *v1alpha1.PodAutoscaler, config *autoscalerconfig.Config, spec *scaling.DeciderSpec) reconciler {
	r := reconciler{initial: spec.InitialScale, window: spec.StableWindow, grace: config.ScaleToZeroGracePeriod}
	r.min, r.max = pa.ScaleBounds(config)
	if !config.EnableScaleToZero {
		r.min = max(r.min, 1)
	}
	var annotated bool
	if r.retention, annotated = pa.ScaleToZeroPodRetention(); !annotated {
		r.retention = config.ScaleToZeroPodRetentionPeriod
	}
	return r
}

func (r *reconciler) begin(s sim.Start) {
	r.replicas, r.initialized, r.proxySince = s.Pods, !s.New || r.initial == 0, sim.LongAgo
	r.start, r.since = s, s.At
	switch {
	case !r.initialized:
		r.phase = activating
	case s.Pods > 0:
		r.phase = active
	default:
		r.phase = inactive
	}
}

func (r *reconciler) reconcile(now time.Duration, ready int32, decision scaling.ScaleResult, why string) sim.Order {
	want := decision.DesiredPodCount
	if want != unknown || r.phase == activating {
		if now < r.start.KeepFor && !r.unrouted && want < r.start.Pods {
			want, why = r.start.Pods, sim.ByWarmStart
		}
		// Serving calls a Revision unreachable once it has failed with no ready pod.
		failed := !r.initialized && ready == 0 && now-r.start.At > r.start.Deadline
		want, why = r.bound(max(want, 0), why, r.unrouted || failed)
		bounded := want
		if want = r.scale(now, bounded); r.replicas != bounded {
			why = byHandshake
		}
	}
	serve := want > 0 && decision.ExcessBurstCapacity >= 0
	if serve {
		r.proxySince = now
	}
	r.mark(now, want, ready)
	return sim.Order{Replicas: r.replicas, Reason: why, Serve: serve, Ready: r.initialized}
}

func (r *reconciler) bound(want int32, why string, unreachable bool) (int32, string) {
	switch {
	case unreachable && (r.max == 0 || want <= r.max):
	case !r.initialized && want < r.initial && r.min < r.initial:
		return r.initial, byInitial
	case want < r.min:
		return r.min, byMinScale
	case r.max > 0 && want > r.max:
		return r.max, byMaxScale
	}
	return want, why
}

// scale sets the replicas, and returns the count that the status shows.
func (r *reconciler) scale(now time.Duration, want int32) int32 {
	switch {
	case want > 0:
		r.replicas = want
	case r.phase == activating && now-r.since < r.start.Deadline+activationBuffer:
		return unknown
	case r.phase == activating:
		r.replicas = 0
	case r.phase == active && now-r.since < r.window:
		r.replicas = 1
		return 1
	case r.phase == inactive && (r.unrouted || now-r.since >= r.retention) && now-min(r.since, r.proxySince) >= r.grace:
		r.replicas = 0
	}
	return want
}

func (r *reconciler) mark(now time.Duration, want, ready int32) {
	threshold := max(r.min, 1)
	if !r.initialized {
		threshold = max(r.min, r.initial)
	}
	if r.unrouted {
		threshold = min(threshold, 1)
	}
	r.initialized = r.initialized || ready >= threshold
	next := active
	switch {
	case want == 0, want == unknown && r.phase == inactive:
		next = inactive
	case ready < threshold:
		next = activating
	}
	if next != r.phase {
		r.phase, r.since = next, now
	}
}
