package rules

import (
	"math"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/allocate"
)

// Kind is what a Bound does to the count.
type Kind uint8

const (
	// Floor raises the count.
	Floor Kind = iota
	// Spare raises the count with pods that any other use of their room comes before.
	Spare
	// Expected raises the count with pods for what is to come. They rank with the buffer.
	Expected
	// Ceiling lowers the count, and beats the others.
	Ceiling
)

// Bound is a limit on the count, and the rule that set it. The zero value is none.
type Bound struct {
	Kind   Kind
	Pods   int32
	Reason Reason
	// By names the override or budget, if one set it.
	By string
}

// floor is the highest of the Policy's floors that is in force.
func (p *Policy) floor(in *Input) (highest Bound) {
	for _, b := range [...]Bound{
		overridable(Floor, p.Min, ByMinScale, ByOverrideMin, p.By.Min),
		when(!in.Initialized, Bound{Pods: p.Initial, Reason: ByInitialScale}),
		when(in.Demand.Pods > 0 || in.Extra.Pods > 0, p.activation()),
		when(p.KeepOne, Bound{Pods: 1, Reason: ByZeroDisabled}),
		when(in.LongUnheard && !in.Retired, Bound{Pods: 1, Reason: ByUnheard}),
	} {
		if b.Pods > highest.Pods {
			highest = b
		}
	}
	return highest
}

// Ceiling is the lowest of the Policy's ceilings. With none, it is the highest count there is.
func (p *Policy) Ceiling() Bound {
	lowest := Bound{Kind: Ceiling, Pods: math.MaxInt32}
	if p.Max > 0 {
		lowest = overridable(Ceiling, p.Max, ByMaxScale, ByOverrideMax, p.By.Max)
	}
	if p.Limit > 0 && p.Limit < lowest.Pods {
		lowest = Bound{Kind: Ceiling, Pods: p.Limit, Reason: ByMaxScaleLimit}
	}
	if p.By.Stop != "" {
		lowest = Bound{Kind: Ceiling, Reason: ByStop, By: p.By.Stop}
	}
	return lowest
}

func (p *Policy) activation() Bound { return Bound{Pods: p.Activation, Reason: ByActivationScale} }

// overridable is the bound of an annotation, or of the override that is named in its place.
func overridable(kind Kind, pods int32, own, overridden Reason, by string) Bound {
	if by != "" {
		return Bound{kind, pods, overridden, by}
	}
	return Bound{Kind: kind, Pods: pods, Reason: own}
}

func when(applies bool, b Bound) Bound {
	if applies {
		return b
	}
	return Bound{}
}

// Apply adds bounds from outside the Revision's own rules, in any order. A
// ceiling that the count is within already is left out of the Decision.
func (d *Decision) Apply(p *Policy, bounds ...Bound) {
	for _, b := range bounds {
		pods := min(b.Pods, d.Ceiling.Pods)
		switch {
		case b.Kind == Floor && pods > d.Floor.Pods:
			d.Floor, d.Floor.Pods = b, pods
			fallthrough
		case b.Kind == Floor:
			d.Claim.Raise(allocate.Floor, pods)
		case b.Kind == Spare && pods > d.Desired:
			d.hold(pods, b.Reason)
			d.Claim.Raise(allocate.Surplus, pods)
		case b.Kind == Expected:
			if d.Claim.Raise(allocate.Buffer, pods); pods > d.Desired {
				d.hold(pods, b.Reason)
			}
		}
	}
	for _, b := range bounds {
		if b.Kind == Ceiling && b.Pods < min(d.Ceiling.Pods, max(d.Desired, d.Floor.Pods)) {
			d.Ceiling = b
			d.Claim.Lower(allocate.Surplus, b.Pods)
		}
	}
	d.clamp()
	d.By = d.author(p)
}

// hold raises the count past whatever a delay or a velocity made of it.
func (d *Decision) hold(pods int32, why Reason) {
	d.step(pods, why)
	d.Delayed, d.DelayedBy, d.Limited, d.LimitedBy = pods, why, pods, why
}

// clamp applies the floor and then the ceiling, which so beats it. A bound is
// also the reason when a hold or a velocity merely stopped at the same count.
func (d *Decision) clamp() {
	if floor := d.Floor.Pods; d.Desired < floor || d.Desired == floor && d.Buffered < floor {
		d.Desired, d.Reason = floor, d.Floor.Reason
	}
	if ceiling := d.Ceiling.Pods; d.Desired > ceiling || d.Desired == ceiling && d.Buffered > ceiling {
		d.Desired, d.Reason = ceiling, d.Ceiling.Reason
	}
}
