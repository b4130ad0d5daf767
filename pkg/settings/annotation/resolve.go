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

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/lifecycle"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

// Resolved is the settings in force for a Revision of this class.
type Resolved struct {
	Settings scaler.Settings
	Boost    Boost
	// Good holds, by key without Prefix, the raw values in force that Serving
	// does not validate. It is the lastGood of the next call; nil if empty.
	Good map[string]string
	// Inherited is what is in force from Defaults.
	Inherited []Inherited
	// Errors are values that are not in force. Both lists are sorted by key.
	Errors, Warnings []Problem
}

// Resolve never fails. A bad key falls back to its value in lastGood, or else
// to its default, and every other key stays in force.
func Resolve(pa *v1alpha1.PodAutoscaler, c Cluster, lastGood map[string]string) Resolved {
	r := reader{annotations: pa.Annotations, lastGood: lastGood, defaults: c.Defaults}
	var s scaler.Settings
	s.Policy = r.policy(c.Autoscaler)
	s.Sizing = r.sizing(pa.Spec.ContainerConcurrency, c.Autoscaler, &s.Policy)
	s.Lifecycle = r.lifecycle(pa, c)
	s.Rollout = r.rollout()
	s.Sizing.Extra = r.extraMetrics(s.Sizing.Metric)
	r.goal(&s)
	s.Prewarm = readOr(&r, keyPrewarm, parseSwitch, s.Sizing.Goal.IsSet())
	s.Sizing.Endpoint = r.endpoint(s.Sizing.Extra, s.Sizing.Goal.Of)

	boost := r.boost()
	if c.Defaults.trial != nil {
		read(&r, keyShadow, parseSwitch) // The default that shadows it is among what it inherits.
	}
	r.checkSpelling()
	r.warnKPAOnly()
	return Resolved{Settings: s, Boost: boost, Good: r.good, Inherited: r.inheritance(), Errors: sorted(r.errors), Warnings: sorted(r.warnings)}
}

func (r *reader) warnKPAOnly() {
	for _, k := range keys {
		if k.scope == kpaOnly {
			r.warn(k, "has no effect: only the KPA honours it. Headroom acts on each report; %s and %s temper that",
				keyUpDelay.name, keyUpVelocity.name)
		}
	}
}

func (r *reader) policy(c *autoscalerconfig.Config) rules.Policy {
	count := whole(0, math.MaxInt32)
	p := rules.Policy{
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

	// Where a floor is above a ceiling, a default yields to what is nearer.
	if crossed := p.Max > 0 && p.Min > p.Max; crossed && r.has(keyMin) && r.sourceOf(keyMin) < r.sourceOf(keyMax) {
		p.Max = p.Min
	} else if crossed && r.has(keyMax) && r.sourceOf(keyMax) < r.sourceOf(keyMin) {
		p.Min = p.Max
	}
	if p.Initial == 0 && !c.AllowZeroInitialScale {
		p.Initial = c.InitialScale
		r.warn(keyInitial, "has no effect unless config-autoscaler sets allow-zero-initial-scale")
	}
	if p.Buffer.IdleTimeout > 0 && !r.has(keyBuffer) {
		r.warn(keyIdleTimeout, "has no effect without %s, or a ScaleOverride that sets a buffer", keyBuffer.name)
	}
	return p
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
		AlwaysSchedulable: c.AlwaysSchedulable,
		BurstCapacity:     readOr(r, keyBurst, parseBurstCapacity, c.Autoscaler.TargetBurstCapacity),
		BurstCapacitySet:  r.has(keyBurst),
		ActivatorCapacity: c.Autoscaler.ActivatorCapacity,
	}
}
