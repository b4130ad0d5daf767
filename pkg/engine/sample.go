package engine

import (
	"slices"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
	"github.com/headroom-autoscaler/headroom/pkg/usage"
)

// Sample is what usage is counted from. A standby has one too.
type Sample struct {
	// Epoch changes when the counts in Traffic and Guesses begin again from zero.
	Epoch uint64
	demand.Traffic
	Guesses scaler.Guesses
	Load    usage.Load
	// Replicas is the count that was last asked for.
	Replicas int32
	// StartTime is how long a pod takes to become ready; 0 is not measured.
	StartTime time.Duration
	// Polled is set if how busy the pods are is known only by asking them, which a standby does not.
	Polled bool
	// Rule decided the count, and By is the override or budget behind it.
	Rule rules.Reason
	By   string
	// Followed is for how long this Engine has known the Revision.
	Followed time.Duration
}

// Sample reports false for an unknown Revision.
func (e *Engine) Sample(key Key) (Sample, bool) {
	r := e.lookup(key)
	if r == nil {
		return Sample{}, false
	}
	r.service.mu.Lock()
	defer r.service.mu.Unlock()
	sizing, traffic := &r.Settings().Sizing, r.Traffic()
	_, polled := sizing.Polled()
	load := usage.Load{InFlight: traffic.InFlight, Slots: sizing.Slots, Fills: r.Plan.Load.Newest / sizing.Capacity, Working: r.Plan.Working(), Quick: traffic.Quick}
	if found := r.Plan.Load.Found; found.Believed() > 0 {
		if load.Working = max(load.Working, r.Plan.Load.Filling/sizing.Capacity); !found.Futile {
			load.Capacity = found.Capacity
		}
	}
	why := r.rule()
	return Sample{
		Epoch: r.trail.id, Traffic: traffic, Guesses: r.Guesses(), Replicas: r.target.Replicas, StartTime: r.World.StartTime,
		Load: load, Rule: why.reason, By: why.by, Followed: e.now() - r.knownAt,
		Polled: polled && sizing.Slots == 0 || slices.ContainsFunc(sizing.Extra, observe.Measure.IsGauge),
	}, true
}

// OnStep sets a function to call after each decision. It must not block, nor call back into the Engine.
func (e *Engine) OnStep(stepped func(Key)) { e.journal.stepped.Store(&stepped) }
