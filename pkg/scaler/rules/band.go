package rules

import "github.com/headroom-autoscaler/headroom/pkg/scaler/demand"

// edge forgives rounding error, so that a load on the band's edge is inside it.
const edge = 1e-9

// IsSet reports whether there is a band.
func (r Range) IsSet() bool { return r.High > 0 }

// apply returns the demand that follows previous.
//
// With capacity 10, band 30-75 and previous 4, loads from 12 to 30 keep 4.
// Load 31 aims at 52.5%: ceil(31 / 5.25) = 6. Load 11 gives 3.
//
// A move aims at the higher of the mean and the newest load, and rounds up. So
// it never lands above the band, and under constant load the next move would
// land on the same count: it settles.
func (r Range) apply(previous int32, in *Input) int32 {
	d := &in.Demand
	if !r.IsSet() {
		return d.Pods
	}
	higher := max(d.Mean, d.Counted())
	next := previous
	switch {
	case higher == 0:
		next = 0
	case r.above(d.Mean, previous, in.Capacity), r.below(higher, previous, in.Capacity):
		next = demand.Pods(higher, r.Aim*in.Capacity)
	}
	if in.MissingData {
		next = max(next, previous)
	}
	return max(next, d.Need, min(d.Peak, previous))
}

// present is the part of the wanted pods that the load now present justifies adding.
func (r Range) present(wanted int32, in *Input) int32 {
	d := &in.Demand
	switch {
	case !r.IsSet():
		return d.Present
	case d.Counted() > 0 && !r.below(d.Counted(), wanted, in.Capacity):
		return wanted
	}
	return min(wanted, max(d.Need, demand.Pods(d.Counted(), r.Aim*in.Capacity)))
}

// lasting is the part of the wanted pods that the load, and the band around it, account for.
func (r Range) lasting(wanted int32, in *Input) int32 {
	d := &in.Demand
	if r.IsSet() && r.below(d.Mean, wanted, in.Capacity) {
		return min(wanted, max(d.Lasting, int32(d.Mean/(r.Low*in.Capacity))))
	} else if r.IsSet() {
		return wanted
	}
	return min(wanted, d.Lasting)
}

func (r Range) above(load float64, pods int32, capacity float64) bool {
	return load > r.High*capacity*float64(pods)*(1+edge)
}

func (r Range) below(load float64, pods int32, capacity float64) bool {
	return load < r.Low*capacity*float64(pods)*(1-edge)
}
