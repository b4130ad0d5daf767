package rules

import "math"

// floor is the highest floor in force.
func (p *Policy) floor(in *Input) Bound {
	var b Bound
	if p.Min > 0 {
		b = p.minBound()
	}
	raise := func(applies bool, pods int32, why Reason) {
		if applies && pods > b.Pods {
			b = Bound{Pods: pods, Reason: why}
		}
	}
	raise(!in.Initialized, p.Initial, ByInitialScale)
	raise(in.Demand.Pods > 0 || in.Extra.Pods > 0 || in.Handover.Need > 0, p.Activation, ByActivationScale)
	raise(p.KeepOne, 1, ByZeroDisabled)
	raise(in.LongUnheard && !in.Retired, 1, ByUnheard)
	return b
}

// Ceiling is the lowest ceiling in force. With none, it is the highest count there is.
func (p *Policy) Ceiling() Bound {
	b := Bound{Pods: math.MaxInt32}
	if p.Max > 0 {
		b = p.maxBound()
	}
	if p.Limit > 0 && p.Limit < b.Pods {
		b = Bound{Pods: p.Limit, Reason: ByMaxScaleLimit}
	}
	if p.By.Stop != "" {
		b = Bound{Reason: ByStop, By: p.By.Stop}
	}
	return b
}

// bound applies the floor and then the ceiling, which so beats it. A bound is
// also the reason when a hold or a velocity merely stopped at the same count.
func (d *Decision) bound() {
	if floor := d.Floor.Pods; d.Desired < floor || d.Desired == floor && d.Buffered < floor {
		d.Desired, d.Reason = floor, d.Floor.Reason
	}
	if ceiling := d.Ceiling.Pods; d.Desired > ceiling || d.Desired == ceiling && d.Buffered > ceiling {
		d.Desired, d.Reason = ceiling, d.Ceiling.Reason
	}
}
