package annotation

import (
	"math"

	"knative.dev/serving/pkg/apis/autoscaling"
	"knative.dev/serving/pkg/autoscaler/config/autoscalerconfig"
	"knative.dev/serving/pkg/reconciler/autoscaling/resources"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

const (
	// defaultCPUTarget holds with a buffer too: a pod whose limit is its request
	// never shows more than 100%, so a target of 100% would never add one.
	defaultCPUTarget = 70
	// maxPercentTarget allows for pods that use far more than they request.
	maxPercentTarget = 10000
)

func (r *reader) sizing(slots int64, c *autoscalerconfig.Config, p *rules.Policy) demand.Sizing {
	s := demand.Sizing{
		Slots:  int32(min(max(slots, 0), math.MaxInt32)),
		Window: readOr(r, keyWindow, duration(autoscaling.WindowMin, autoscaling.WindowMax), c.StableWindow),
	}
	s.Metric, _ = read(r, keyMetric, parseMetric)
	s.Learn = readOr(r, keyLearn, parseSwitch, true) && s.Metric != observe.CPU
	if s.Metric == observe.CPU {
		r.warn(keyLearn, "has no effect: the metric cpu shows how full a pod is")
		return r.cpuSizing(s, &p.Range)
	}

	// Serving's arithmetic gets checked values only, and a metric: with the
	// empty one it would not cap the target at containerConcurrency.
	checked := NewPodAutoscaler(map[string]string{autoscaling.MetricAnnotationKey: autoscaling.Concurrency}, int64(s.Slots))
	if s.Metric == observe.RPS {
		checked.Annotations[autoscaling.MetricAnnotationKey] = autoscaling.RPS
	}
	target, set := read(r, keyTarget, number(autoscaling.TargetMin, maxLoad))
	if set {
		checked.Annotations[autoscaling.TargetAnnotationKey] = plain(target)
	}
	s.Target, s.Capacity = resources.ResolveMetricTarget(checked, c)
	if target > s.Capacity {
		r.warn(keyTarget, "is more than containerConcurrency lets a pod take, so %d counts", s.Slots)
	}
	if utilization := r.utilization(p); utilization > 0 {
		s.Target = max(autoscaling.TargetMin, s.Capacity*utilization)
	}
	return s
}

// utilization returns the target utilization as a fraction, or 0 for the
// cluster's. It also aims p's range.
func (r *reader) utilization(p *rules.Policy) float64 {
	percent, set := read(r, keyUtilization, percentage(1, 100))
	fraction := percent / 100
	switch {
	case p.Range.IsSet():
		if set {
			r.aim(&p.Range, keyUtilization, fraction)
		}
		return p.Range.Aim
	case !set && (p.Buffer.Pods > 0 || p.Buffer.Percent > 0):
		// The buffer is the headroom; a margin in each pod would add it twice.
		return 1
	}
	return fraction
}

// cpuSizing completes s for the metric cpu, and aims band. The target is a
// utilization itself, so target-utilization-percentage only stands in for it.
func (r *reader) cpuSizing(s demand.Sizing, band *rules.Range) demand.Sizing {
	source := keyTarget
	target, set := read(r, keyTarget, percentage(1, maxPercentTarget))
	if set {
		r.warn(keyUtilization, "has no effect: with the metric cpu, %s is the utilization", keyTarget.name)
	} else {
		source = keyUtilization
		target, set = read(r, keyUtilization, percentage(1, 100))
	}
	switch {
	case band.IsSet():
		if !set || !r.aim(band, source, target/observe.FullRequest) {
			target = band.Aim * observe.FullRequest
		}
	case !set:
		target = defaultCPUTarget
	}
	s.Target, s.Capacity = target, max(target, observe.FullRequest)
	return s
}

// aim points a band at the utilization that k asks for, and reports whether that is inside it.
func (r *reader) aim(band *rules.Range, k *key, fraction float64) bool {
	if fraction < band.Low || fraction > band.High {
		r.warn(k, "has no effect: it is outside %s, so a move aims at the middle, %.4g%%", keyRange.name, band.Aim*100)
		return false
	}
	band.Aim = fraction
	return true
}
