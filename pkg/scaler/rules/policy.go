// Package rules turns demand into a desired pod count: range, buffer,
// delays, velocity and bounds, in that order.
//
// It is pure. Time is an argument: a duration since any fixed origin on a
// monotonic clock, so a step of the wall clock moves no window.
package rules

import "time"

// Policy is what the user asked for. The zero value has no rule at all.
type Policy struct {
	// Min and Max are min-scale and max-scale; 0 is no preference.
	Min, Max int32
	// Limit is the cluster's max-scale-limit; 0 is none.
	Limit int32
	// Initial is a floor until the Revision has first been ready.
	Initial int32
	// Activation is a floor while there is demand; 0 is unset.
	Activation int32
	// Coming is an override's floor that opens so soon that the pods for it should stay.
	Coming int32
	// KeepOne is set where the cluster has enable-scale-to-zero off.
	KeepOne bool

	Range  Range
	Buffer Buffer

	UpDelay, DownDelay time.Duration
	Up, Down           Velocity

	// UpRate and DownRate are Serving's max-scale-up-rate and
	// max-scale-down-rate. Each applies only where its Velocity is unset, and
	// 0 is no limit.
	UpRate, DownRate float64

	By Overrides
}

// Range is a utilization band, in fractions of a pod's full capacity. Its
// edges are inside it. The zero value is no band.
type Range struct {
	Low, High float64
	// Aim is the utilization that a move out of the band aims at.
	// Low <= Aim <= High.
	Aim float64
}

// Buffer is the spare pods to keep on top of demand: the larger of Pods and
// Percent of demand, rounded up.
type Buffer struct {
	Pods, Percent int32
	// IdleTimeout releases the buffer after this long with no request; 0 is never.
	IdleTimeout time.Duration
}

// Velocity limits change in one direction. The zero value is unset.
type Velocity struct {
	Rules []Rule
	// Smallest picks the rule that allows the smallest change, not the largest.
	Smallest bool
	// FromPeak counts from the highest count of the period, or for scaling up the
	// lowest, and not from the count at its start.
	FromPeak bool
	// Disabled allows no change.
	Disabled bool
}

// Rule is the most net change from the count one Period ago.
type Rule struct {
	// Amount is a number of pods, or a percentage if Percent is set.
	Amount  int32
	Percent bool
	Period  time.Duration
}
