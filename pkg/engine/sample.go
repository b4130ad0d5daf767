package engine

import (
	"slices"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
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
	working := r.Plan.Working()
	if load := &r.Plan.Load; load.Found.Believed() > 0 {
		working = max(working, load.Filling/sizing.Capacity)
	}
	return Sample{
		Epoch: r.trail.id, Traffic: traffic, Guesses: r.Guesses(), Replicas: r.target.Replicas, StartTime: r.World.StartTime,
		Load:   usage.Load{InFlight: traffic.InFlight, Slots: sizing.Slots, Fills: r.Plan.Load.Newest / sizing.Capacity, Working: working},
		Polled: polled && sizing.Slots == 0 || slices.ContainsFunc(sizing.Extra, observe.Measure.IsGauge),
	}, true
}

// OnStep sets a function to call after each decision. It must not block, nor call back into the Engine.
func (e *Engine) OnStep(stepped func(Key)) { e.journal.stepped.Store(&stepped) }
