package decider

import "math"

// floor is the highest floor in force.
func (p *Policy) floor(in *Input) Bound {
	var b Bound
	raise := func(applies bool, pods int32, why Reason) {
		if applies && pods > b.Pods {
			b = Bound{pods, why}
		}
	}
	raise(true, p.Min, ByMinScale)
	raise(!in.Initialized, p.Initial, ByInitialScale)
	raise(in.Demand.Pods > 0, p.Activation, ByActivationScale)
	raise(p.KeepOne, 1, ByZeroDisabled)
	raise(in.Deaf && !in.Retired, 1, ByUnheard)
	return b
}

// Ceiling is the lowest ceiling in force. With none, it is the highest count there is.
func (p *Policy) Ceiling() Bound {
	b := Bound{Pods: math.MaxInt32}
	lower := func(pods int32, why Reason) {
		if pods > 0 && pods < b.Pods {
			b = Bound{pods, why}
		}
	}
	lower(p.Max, ByMaxScale)
	lower(p.Limit, ByMaxScaleLimit)
	return b
}
