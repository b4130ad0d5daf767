package explain

import (
	"fmt"
	"slices"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

// Steps that have no Reason of their own, as they changed nothing.
const (
	ruleBounds  rules.Reason = "Bounds"
	ruleRetired rules.Reason = "Retired"
)

// Steps tells the decision in order. A rule that played no part is left out.
func (f *Facts) Steps() []Step {
	var steps []Step
	d := &f.Plan.Decision
	add := func(rule rules.Reason, pods int32, text string) {
		if text != "" {
			steps = append(steps, Step{Rule: string(rule), Pods: pods, Text: text})
		}
	}
	add(rules.ByDemand, d.Demand, f.ofDemand())
	if why := f.retired(); why != "" {
		steps = append(steps, f.measureSteps()...)
		add(ruleRetired, d.Buffered, why)
	} else {
		add(rules.ByRange, d.OfMetric, f.band())
		steps = append(steps, f.measureSteps()...)
		add(rules.ByRollout, d.Inherited, f.inherited())
		add(rules.ByBuffer, d.Buffered, f.buffer())
	}
	add(d.DelayedBy, d.Delayed, f.hold())
	if d.DelayedBy == rules.ByUpDelay || d.DelayedBy == rules.ByDownDelay {
		until := f.Origin.Add(d.HeldUntil + time.Second - 1).Truncate(time.Second).UTC()
		steps[len(steps)-1].Until = &until
	}
	add(d.LimitedBy, d.Limited, f.limit())
	if d.Reason == d.Floor.Reason || d.Reason == d.Ceiling.Reason {
		add(d.Reason, d.Desired, f.bounds())
	} else {
		add(ruleBounds, d.Desired, f.bounds())
	}
	if f.Plan.Reason == scaler.ByHandshake {
		add(scaler.ByHandshake, f.Plan.Replicas, f.handshake())
	}

	for i, step := range slices.Backward(steps) {
		if step.Rule == string(f.Plan.Reason) {
			steps[i].Decides = true
			break
		}
	}
	return steps
}

// ofDemand is the first step: the estimate, and what it rests on.
func (f *Facts) ofDemand() string {
	l := &f.Plan.Load
	text := f.demand() + beliefs(&l.Outlook)
	if l.Goal != nil {
		text = f.goalDemand()
	}
	if l.Found.Futile {
		text += "; " + Futile
	}
	return text
}

// demand names whichever of the newest load, a recent peak and the mean asks for most.
func (f *Facts) demand() string {
	l, z := &f.Plan.Load, &f.Settings.Sizing
	now := describeLoad(z.Metric, l.Newest)
	if z.Metric == observe.Concurrency {
		now += queue(&l.Outlook)
	}
	target := "at " + perPod(z.Metric, z.Target)
	switch {
	case l.Pods == 0 && z.Metric == observe.CPU:
		return "no request, so no pod is needed"
	case l.Basis == demand.ForFullPods:
		return fmt.Sprintf("the pods are full, and an activator whose reports do not arrive may hold a queue: %s, until some have room", pods(l.Pods))
	case l.Basis == demand.AtCapacity:
		return f.atCapacity()
	case l.Pods == 0:
		return now + ", so no pod is needed"
	case l.Pods == demand.Pods(l.Counted(), z.Target):
		return fmt.Sprintf("%s: %s needed, %s", now, pods(l.Pods), target)
	case l.Pods == demand.Pods(l.Mean, z.Target):
		return fmt.Sprintf("%s, and %s on average over the %s window: %s needed, %s", now, number(l.Mean), duration(z.Window), pods(l.Pods), target)
	case l.Pods == l.Need && z.Metric == observe.CPU && l.Newest == 0:
		return "no CPU use measured, and requests need 1 pod"
	case l.Pods == l.Need && l.Outlook.Rising:
		return fmt.Sprintf("%s, and more by the time that a pod is ready: %s needed, at the full %s", now, pods(l.Pods), perPod(z.Metric, z.Capacity))
	case l.Pods == l.Need && l.Passing > 0 && l.Outlook.Waiting > 0:
		return fmt.Sprintf("%s: %s needed, for the arrivals and for the queue that new pods will find", now, pods(l.Pods))
	case l.Pods == l.Need:
		return fmt.Sprintf("%s: %s needed, at the full %s", now, pods(l.Pods), perPod(z.Metric, z.Capacity))
	}
	if f.pilesUp() {
		return fmt.Sprintf("%s: %s kept from a recent estimate", now, pods(l.Pods))
	}
	if l.Outlook.StartTime > 0 {
		return fmt.Sprintf("%s: %s kept for a recent peak", now, pods(l.Pods))
	}
	return fmt.Sprintf("%s: %s kept for the highest load of the last %s", now, pods(l.Pods), duration(z.Window))
}

// pilesUp reports whether the load is at a height, as on an app that hangs. What has fallen is then only the estimate.
func (f *Facts) pilesUp() bool {
	l := &f.Plan.Load
	return Round(l.Outlook.Waiting) >= 1 || demand.Pods(l.Newest, f.Settings.Sizing.Target) > l.Pods
}

// notRaised says why the count stays below what is kept for a peak.
func (f *Facts) notRaised() string {
	switch {
	case f.CutBy != "" && f.pilesUp():
		return "budget " + f.CutBy + " left no room for more, and the estimate has since fallen"
	case f.CutBy != "":
		return "budget " + f.CutBy + " left no room for more, and the peak has since passed"
	case f.pilesUp():
		return "the newest estimate needs no more"
	}
	return "the peak has passed, so no pod is added for it"
}

func (f *Facts) band() string {
	band, d := f.Settings.Policy.Range, &f.Plan.Decision
	switch {
	case !band.IsSet():
		return ""
	case d.OfMetric == 0:
		return "scale-range keeps no pod without load"
	}
	used := f.Plan.Load.Counted() / (float64(d.OfMetric) * f.Settings.Sizing.Capacity)
	return fmt.Sprintf("scale-range %s-%s%% keeps %s, %.0f%% used", number(band.Low*100), number(band.High*100), pods(d.OfMetric), used*100)
}

func (f *Facts) buffer() string {
	policy, d := &f.Settings.Policy, &f.Plan.Decision
	b, source := policy.Buffer, "scale-buffer"
	if policy.By.Buffer != "" {
		source = "the buffer of override " + policy.By.Buffer
	}
	switch spare := d.Buffered - d.Inherited; {
	case b.Pods == 0 && b.Percent == 0:
		return ""
	case spare == 0 && (b.Pods > 0 || d.Ranged > 0):
		return fmt.Sprintf("%s is released after %s with no request", source, duration(b.IdleTimeout))
	case b.Percent == 0:
		return fmt.Sprintf("+%d spare from %s", spare, source)
	case b.Pods == 0:
		return fmt.Sprintf("+%d spare from %s (%d%%)", spare, source, b.Percent)
	default:
		return fmt.Sprintf("+%d spare from %s (the larger of %d and %d%%)", spare, source, b.Pods, b.Percent)
	}
}

func (f *Facts) hold() string {
	policy, d := &f.Settings.Policy, &f.Plan.Decision
	switch d.DelayedBy {
	case rules.ByUpDelay:
		return fmt.Sprintf("held at %d by scale-up-delay %s", d.Delayed, duration(policy.UpDelay))
	case rules.ByDownDelay:
		return fmt.Sprintf("held at %d by scale-down-delay %s", d.Delayed, duration(policy.DownDelay))
	case rules.ByLoadGone:
		return fmt.Sprintf("only %d: %s", d.Delayed, f.notRaised())
	case rules.ByInitialScale:
		return fmt.Sprintf("held at %d by initial-scale, while traffic moves here", d.Delayed)
	case rules.ByRolloutSpare:
		return fmt.Sprintf("held at %d, in case traffic is moved here", d.Delayed)
	case rules.ByComingFloor:
		return fmt.Sprintf("held at %d, as an override will soon need that many", d.Delayed)
	case rules.ByPrewarm:
		return pods(d.Delayed) + " for load that recurs"
	case rules.ByMissingData:
		return fmt.Sprintf("held at %d: %s", d.Delayed, missing(&f.Plan))
	default:
		return ""
	}
}

func (f *Facts) limit() string {
	policy, d := &f.Settings.Policy, &f.Plan.Decision
	switch d.LimitedBy {
	case rules.ByUpVelocity:
		return fmt.Sprintf("growth is limited to %d by %s", d.Limited, velocity("up", &policy.Up, policy.UpRate))
	case rules.ByDownVelocity:
		if d.Floor.Pods >= d.Limited && d.Reason != d.LimitedBy {
			return "" // The floor keeps those pods anyway.
		}
		return fmt.Sprintf("shrinking is limited to %d by %s", d.Limited, velocity("down", &policy.Down, policy.DownRate))
	case rules.ByFreeze:
		return fmt.Sprintf("frozen at %d by override %s", d.Limited, policy.By.Freeze)
	case rules.ByWaking:
		return "waking from zero gets a pod at once"
	default:
		return ""
	}
}

func (f *Facts) bounds() string {
	d := &f.Plan.Decision
	floor, ceiling := d.Floor, d.Ceiling
	switch {
	case ceiling.Reason == rules.ByStop:
		return "stopped by override " + ceiling.By
	case floor.Reason == "" && ceiling.Reason == "":
		return ""
	case ceiling.Reason == "":
		return fmt.Sprintf("at least %d, from %s", floor.Pods, source(floor))
	case floor.Reason == "":
		return fmt.Sprintf("at most %d, from %s", ceiling.Pods, source(ceiling))
	case floor.Pods > ceiling.Pods:
		return fmt.Sprintf("at most %d, from %s, which overrules the floor of %d from %s", ceiling.Pods, source(ceiling), floor.Pods, source(floor))
	}
	return fmt.Sprintf("at least %d, from %s; at most %d, from %s", floor.Pods, source(floor), ceiling.Pods, source(ceiling))
}

func (f *Facts) handshake() string {
	c := &f.Settings.Lifecycle
	wait := "scale-to-zero-grace-period " + duration(c.Grace)
	if c.Retention > c.Grace && !f.Plan.Unrouted {
		wait = "scale-to-zero-pod-retention-period " + duration(c.Retention)
	}
	return fmt.Sprintf("%s kept until the activator has taken over, and for %s", pods(f.Plan.Replicas), wait)
}
