// Package load merges what activators and pods report about one Revision, and
// estimates the pods that this load needs.
//
// It is pure. Time is an argument: a duration since any fixed origin on a
// monotonic clock.
package load

import "time"

// Metric is the quantity that a Revision scales on.
type Metric uint8

const (
	// Concurrency is requests in flight, waiting ones included.
	Concurrency Metric = iota
	// RPS is requests that arrive per second.
	RPS
	// CPU is the pods' use of CPU, in percent of one pod's request.
	CPU
)

// Sizing says how much load one pod takes.
type Sizing struct {
	Metric Metric
	// Capacity is one pod's load at full utilization, in the Metric's unit.
	Capacity float64
	// Target is one pod's load at target utilization. 0 < Target.
	Target float64
	// Slots is containerConcurrency: requests beyond it wait. 0 is unlimited.
	Slots int32
	// Window is how far back demand looks.
	Window time.Duration
}

// Report is one activator's message about one Revision, exactly as it was on
// the wire: the Meter undoes the activator's first-request adjustment.
type Report struct {
	// Source is the activator's pod name.
	Source string
	// Concurrency is the mean of waiting and running requests over the last second.
	Concurrency float64
	// Requests is how many arrived in that second.
	Requests float64
}

// Scrape is one round of readings from a Revision's ready pods. It leaves out
// the requests that came through an activator, which Reports already count.
type Scrape struct {
	// Concurrency and Requests are sums over the pods that answered.
	Concurrency, Requests float64
	// Answered of the Asked pods gave a reading.
	Answered, Asked int32
}
