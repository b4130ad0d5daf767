package lifecycle

import (
	"math"
	"time"
)

const (
	minActivators = 2
	// serveAfter is how long there must be room for a burst before the
	// activator leaves the path. Each switch rewrites the Revision's endpoints.
	serveAfter = 10 * time.Second
)

// Path says whether requests go through the activator.
type Path struct {
	// Serve is set when requests go straight to the pods.
	Serve bool
	// tightAt is when there last was no room for a burst.
	tightAt time.Duration
}

// NewPath starts at now in the mode that a Revision is found in.
func NewPath(now time.Duration, serve bool) Path { return Path{Serve: serve, tightAt: now} }

// Step keeps the activator in the path unless the ready pods have free room
// for the burst capacity. running is false with no ready pod, or on the way to zero.
//
// balance says that it matters which pod gets a request: requests are long and pods have a
// concurrency limit, or pods slow as they fill. Only the activator knows which pods have room:
// without it, a request can queue behind an hour-long connection while other pods are free.
func (p *Path) Step(now time.Duration, c *Config, running, balance bool, free float64) {
	switch {
	case balance && !c.BurstCapacitySet:
		p.Serve, p.tightAt = false, now
	case !running || c.BurstCapacity < 0 || c.BurstCapacity > 0 && free < c.BurstCapacity:
		p.Serve, p.tightAt = false, now
	case c.BurstCapacity == 0 || now-p.tightAt >= serveAfter:
		p.Serve = true
	}
}

// Activators is how many activators should share a Revision whose ready pods
// have this capacity in all.
func (c *Config) Activators(capacity float64) int32 {
	if c.BurstCapacity == 0 || c.ActivatorCapacity <= 0 {
		return minActivators
	}
	needed := math.Ceil((capacity + max(c.BurstCapacity, 0)) / c.ActivatorCapacity)
	return int32(min(max(needed, minActivators), math.MaxInt32))
}
