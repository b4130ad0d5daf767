package rollout

import (
	"cmp"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/allocate"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

// usualDeadline is Serving's default progress deadline.
const usualDeadline = 10 * time.Minute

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
	// Failed is set while none of its pods works, for a fault of its own.
	Failed bool
	// UnroutedFor is how long ago the Route let go of it.
	UnroutedFor time.Duration
	// StartTime is how long its pods take to become ready; 0 is not known.
	StartTime time.Duration
}

// Own is what a Revision wants for itself, and what it has seen.
type Own struct {
	// Told is false for one that Headroom does not decide for.
	Told   bool
	Policy Policy
	Sizing demand.Sizing
	Buffer rules.Buffer
	// Deadline is its progress deadline, and AlwaysSchedulable Serving's word that nodes will come.
	Deadline          time.Duration
	AlwaysSchedulable bool

	// Work is the load right now and Mean the load of late, both with no backlog in them.
	Work, Mean float64
	// Need is the pods for that work, and Peak those for its bursts too.
	Need, Peak int32
	// Filled is the pods that the requests in flight take.
	Filled int32
	// Backlog is set while its demand is above Peak for a queue, and Stalled while next to none of its requests ends.
	Backlog, Stalled bool
	// Idle is the time since it last had a request.
	Idle time.Duration

	// Floor and Ceiling are its own bounds, and Least the ready pods that its min-scale and initial-scale ask for.
	Floor, Ceiling, Least int32
	// Replicas is the count that it has asked for.
	Replicas int32
	// Proven is set once a pod of it has been ready, and TimedOut while it has given up on that.
	Proven, Initialized, TimedOut bool
}

// Member is a Revision that traffic may reach, or that has or awaits pods.
type Member struct {
	Revision
	// Routed is set by Observe if traffic may reach it, whatever its routing state says.
	Routed bool
	// Own is what Advance goes by. It sets the Role and the Bounds.
	Own    Own
	Role   Role
	Bounds []rules.Bound
	// Bid is what Divide goes by. It ranks the Claim, and sets the Allowance of the Service's own limits.
	Bid allocate.Bid

	state state
	// since is when it entered that state.
	since time.Duration
	// present, coming and final are its fractions of the traffic: now, if it is
	// or becomes the latest ready Revision, and once the rollout is over.
	present, coming, final float64
	// percent is what the Route last gave it, and carried the fraction that may still be reaching it.
	percent int64
	carried float64
	// hung is set if it was stalled when its traffic left. Its requests outlast that, and are no work for another.
	hung bool
	// load is its Work, smoothed as of loadAt.
	load   float64
	loadAt time.Duration
	heard  bool
	// awaited is the Service's need when it began to warm.
	awaited float64
	// spareUntil is when a new Revision that gets no traffic may lose its first pod.
	spareUntil time.Duration
}

// Share is the fraction of the traffic that it has, or will have once the rollout is over.
func (m *Member) Share() float64 { return max(m.present, m.final) }

func (m *Member) presume() {
	m.Own = Own{
		Sizing: m.Sizing, Need: m.Asked, Peak: m.Asked, Filled: m.Asked, Ceiling: m.Asked, Replicas: m.Asked,
		Proven: m.Initialized || m.Ready > 0, Initialized: m.Initialized,
	}
	m.Bid = allocate.Bid{Name: m.Name, Asked: m.Asked}
	m.Bid.Claim.Raise(allocate.Demand, m.Asked)
}

// LongestWait ends before Serving would fail a Revision that has a progress deadline.
func LongestWait(deadline time.Duration) time.Duration {
	return cmp.Or(deadline, usualDeadline) * 4 / 5
}

func (m *Member) longestWait() time.Duration { return LongestWait(m.Own.Deadline) }
