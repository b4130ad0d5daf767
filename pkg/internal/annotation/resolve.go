// Package annotation turns a Revision's autoscaling annotations and the
// cluster's defaults into settings, and says what is wrong with them.
//
// The reconciler, the webhook, the linter and the simulator all read
// annotations through it, so they cannot disagree.
package annotation

import (
	"math"
	"time"

	"knative.dev/serving/pkg/apis/autoscaling"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/autoscaler/config/autoscalerconfig"
	"knative.dev/serving/pkg/reconciler/autoscaling/resources"

	"github.com/headroom-autoscaler/headroom/pkg/internal/decider"
	"github.com/headroom-autoscaler/headroom/pkg/internal/lifecycle"
	"github.com/headroom-autoscaler/headroom/pkg/internal/load"
	"github.com/headroom-autoscaler/headroom/pkg/internal/scaler"
)

// Resolved is the settings in force for a Revision of this class.
type Resolved struct {
	Settings scaler.Settings
	// Good holds, by key without Prefix, the raw values in force that Serving
	// does not validate. It is the lastGood of the next call; nil if empty.
	Good map[string]string
	// Errors are values that are not in force. Both lists are sorted by key.
	Errors, Warnings []Problem
}

// Resolve never fails. A bad key falls back to its value in lastGood, or else
// to its default, and every other key stays in force.
func Resolve(pa *v1alpha1.PodAutoscaler, c Cluster, lastGood map[string]string) Resolved {
	r := reader{annotations: pa.Annotations, lastGood: lastGood}
	var s scaler.Settings
	s.Policy = r.policy(c.Autoscaler)
	s.Sizing = r.sizing(pa.Spec.ContainerConcurrency, c.Autoscaler, &s.Policy)
	s.Lifecycle = r.lifecycle(pa, c)

	r.boost()
	r.checkSpelling()
	for _, k := range keys {
		if k.scope == kpaOnly {
			r.warn(k, "has no effect: only the KPA honours it. Headroom acts on each report; %s and %s temper that",
				keyUpDelay.name, keyUpVelocity.name)
		}
	}
	return Resolved{Settings: s, Good: r.good, Errors: sorted(r.errors), Warnings: sorted(r.warnings)}
}

func (r *reader) policy(c *autoscalerconfig.Config) decider.Policy {
	count := whole(0, math.MaxInt32)
	p := decider.Policy{
		Min:       readOr(r, keyMin, count, c.MinScale),
		Max:       readOr(r, keyMax, count, c.MaxScale),
		Limit:     c.MaxScaleLimit,
		Initial:   readOr(r, keyInitial, count, c.InitialScale),
		KeepOne:   !c.EnableScaleToZero,
		DownDelay: readOr(r, keyDownDelay, duration(0, autoscaling.WindowMax), c.ScaleDownDelay),
		UpRate:    c.MaxScaleUpRate,
		DownRate:  c.MaxScaleDownRate,
	}
	p.Activation, _ = read(r, keyActivation, count)
	p.Range, _ = read(r, keyRange, parseRange)
	p.Buffer, _ = read(r, keyBuffer, parseBuffer)
	p.Buffer.IdleTimeout, _ = read(r, keyIdleTimeout, parseIdleTimeout)
	p.UpDelay, _ = read(r, keyUpDelay, duration(0, time.Hour))
	p.Up, _ = read(r, keyUpVelocity, parseVelocity)
	p.Down, _ = read(r, keyDownVelocity, parseVelocity)

	if p.Initial == 0 && !c.AllowZeroInitialScale {
		p.Initial = c.InitialScale
		r.warn(keyInitial, "has no effect unless config-autoscaler sets allow-zero-initial-scale")
	}
	if p.Buffer.IdleTimeout > 0 && !r.has(keyBuffer) {
		r.warn(keyIdleTimeout, "has no effect without %s, or a ScaleOverride that sets a buffer", keyBuffer.name)
	}
	return p
}

// utilization returns the target utilization as a fraction, or 0 for the
// cluster's. It also aims p's range.
func (r *reader) utilization(p *decider.Policy) float64 {
	percent, set := read(r, keyUtilization, percentage(1, 100))
	fraction := percent / 100
	switch band := &p.Range; {
	case band.IsSet() && set && band.Low <= fraction && fraction <= band.High:
		band.Aim = fraction
		return fraction
	case band.IsSet():
		if set {
			r.warn(keyUtilization, "has no effect: it is outside %s, so a move aims at the middle, %.4g%%", keyRange.name, band.Aim*100)
		}
		return band.Aim
	case !set && (p.Buffer.Pods > 0 || p.Buffer.Percent > 0):
		// The buffer is the headroom; a margin in each pod would add it twice.
		return 1
	}
	return fraction
}

func (r *reader) sizing(slots int64, c *autoscalerconfig.Config, p *decider.Policy) load.Sizing {
	s := load.Sizing{
		Slots:  int32(min(max(slots, 0), math.MaxInt32)),
		Window: readOr(r, keyWindow, duration(autoscaling.WindowMin, autoscaling.WindowMax), c.StableWindow),
	}
	s.Metric, _ = read(r, keyMetric, parseMetric)
	if s.Metric == load.CPU {
		return r.cpuSizing(s, &p.Range)
	}

	// Serving's arithmetic gets checked values only, and a metric: with the
	// empty one it would not cap the target at containerConcurrency.
	checked := v1alpha1.PodAutoscaler{Spec: v1alpha1.PodAutoscalerSpec{ContainerConcurrency: int64(s.Slots)}}
	checked.Annotations = map[string]string{autoscaling.MetricAnnotationKey: autoscaling.Concurrency}
	if s.Metric == load.RPS {
		checked.Annotations[autoscaling.MetricAnnotationKey] = autoscaling.RPS
	}
	target, set := read(r, keyTarget, number(autoscaling.TargetMin, maxLoad))
	if set {
		checked.Annotations[autoscaling.TargetAnnotationKey] = plain(target)
	}
	s.Target, s.Capacity = resources.ResolveMetricTarget(&checked, c)
	if target > s.Capacity {
		r.warn(keyTarget, "is more than containerConcurrency lets a pod take, so %d counts", s.Slots)
	}
	if utilization := r.utilization(p); utilization > 0 {
		s.Target = max(autoscaling.TargetMin, s.Capacity*utilization)
	}
	return s
}

func (r *reader) lifecycle(pa *v1alpha1.PodAutoscaler, c Cluster) lifecycle.Config {
	deadline, ok := pa.ProgressDeadline()
	if !ok || deadline <= 0 {
		deadline = c.ProgressDeadline
	}
	return lifecycle.Config{
		Grace:             c.Autoscaler.ScaleToZeroGracePeriod,
		Retention:         readOr(r, keyRetention, duration(0, autoscaling.WindowMax), c.Autoscaler.ScaleToZeroPodRetentionPeriod),
		ProgressDeadline:  deadline,
		BurstCapacity:     readOr(r, keyBurst, parseBurstCapacity, c.Autoscaler.TargetBurstCapacity),
		ActivatorCapacity: c.Autoscaler.ActivatorCapacity,
	}
}
