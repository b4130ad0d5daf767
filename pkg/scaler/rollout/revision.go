package rollout

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/allocate"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

// Policy is how a Service's Revisions hand over to each other. That of its
// newest Revision counts. The zero value is a warm rollout with no limit.
type Policy struct {
	// Cold gives a Revision traffic without first giving it the pods for that.
	Cold  bool
	Surge Surge
	// KeepPrevious is how long the replaced Revision keeps its pods.
	KeepPrevious time.Duration
	// Totals makes min-scale, max-scale and the buffer the whole Service's.
	Totals bool
}

// Surge is the most pods that a Service may have beyond its need during a deploy.
type Surge struct {
	// Limited is false for no limit.
	Limited bool
	// Extra is the pods, or the percentage of the need.
	Extra rules.Buffer
}

// Shortage is why a Revision's pods find no room.
type Shortage uint8

const (
	// NoShortage is room for every pod.
	NoShortage Shortage = iota
	// NoNode is pods that cannot be scheduled. A node may yet arrive for them.
	NoNode
	// NoQuota is pods that a ResourceQuota refuses.
	NoQuota
)

// Revision is what the cluster shows of a Revision of any class.
type Revision struct {
	Name   string
	Sizing demand.Sizing
	// Asked is the count in its Deployment. Placed pods have a node, or have
	// not yet been refused one, and are not Terminating. Ready ones are among them.
	Asked, Placed, Ready, Terminating int32
	// Nodeless is the Placed and Terminating pods that have no node.
	Nodeless int32
	Shortage Shortage
	// GPUs is how many one pod holds.
	GPUs float64
	// Initialized is set once Serving may send it traffic.
	Initialized bool
	// Failed is set while it has no ready pod, for a fault of its own.
	Failed bool
	// UnroutedFor is how long ago the Route let go of it.
	UnroutedFor time.Duration
	// StartTime is how long its pods take to become ready; 0 is not known.
	StartTime time.Duration
}

// State is a Revision's latest decision.
type State struct {
	Policy Policy
	Sizing demand.Sizing
	Buffer rules.Buffer
	// Deadline is its progress deadline.
	Deadline time.Duration

	// Load is the load that counts now, and Mean that which Demand rests on.
	Load, Mean float64
	// Stalled is set while next to none of its requests ends. Both loads then leave out those that have piled up.
	Stalled bool
	// Busy is the pods that the requests in flight take, and Demand those that its load needs.
	Busy, Demand int32
	// Floor and Ceiling are its own bounds. Want is the count that it would have, given room.
	Floor, Ceiling, Want int32
	// Least is the ready pods that its min-scale and initial-scale ask for.
	Least int32
	// Replicas is the count that it asks for, or is about to.
	Replicas int32
	// Shed is the pods beyond that which may exist without having been seen.
	Shed int32
	// Proven is set once a pod of it has been ready.
	Proven, Initialized bool
	Allowance           allocate.Allowance
}

// presume is the State of a Revision that has not told its own, as one of
// another class never does: it needs the pods that it has.
func presume(r *Revision) State {
	return State{
		Sizing: r.Sizing, Busy: r.Asked, Demand: r.Asked, Ceiling: r.Asked, Want: r.Asked, Replicas: r.Asked,
		Proven: r.Initialized || r.Ready > 0, Initialized: r.Initialized,
	}
}

// Bounds is what a Service asks of one of its Revisions. The zero value is nothing.
type Bounds struct {
	rules.Handover
	// Routed is set if traffic may reach it, whatever its routing state says.
	Routed bool
	// Await is the ready pods that it should have before it first takes traffic.
	Await int32
	// Fits, if Tight is set, is the most pods that it should wait for, whatever its floors.
	Fits  int32
	Tight bool
	// Hold keeps it from becoming ready at all.
	Hold bool
	// Prove keeps it from becoming ready before a pod of it has been, whatever its ceilings.
	Prove bool

	Progress Progress
}

// fit lowers the pods that a Revision waits for.
func (b *Bounds) fit(pods int32) {
	if !b.Tight || pods < b.Fits {
		b.Fits, b.Tight = pods, true
	}
}
