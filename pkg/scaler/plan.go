package scaler

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/allocate"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/lifecycle"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/prewarm"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

// ByHandshake is the reason for pods that are kept only until zero is safe.
const ByHandshake rules.Reason = "ScaleToZeroHandshake"

// World is what a Revision's surroundings look like. The zero value is a
// routed Revision with no ready pod, in a healthy cluster.
type World struct {
	Ready int32
	// Starting is the pods on their way: asked for, admitted and not yet ready.
	Starting int32
	// StartTime is how long a pod takes to become ready; 0 is not measured.
	StartTime time.Duration
	// Unrouted is routing state "reserve".
	Unrouted bool
	// Failed is set while Serving has failed the Revision for a fault of its own.
	Failed bool
	// ExitHidden is set while Serving could not read from a pod's status why it exited.
	ExitHidden bool
	// Shortage is why pods find no room, and Placed those that have not been refused any. The scheduler has yet to judge the Unbound among them.
	Shortage        rollout.Shortage
	Placed, Unbound int32
	// Incomplete is set until the Deployment has once had all of its pods ready.
	Incomplete bool
	// Writing is the count of a write that may yet land. Unseen is the pods that were
	// given up so soon after they were asked for that they may exist without having been seen.
	Writing, Unseen int32
	// Unheard is set while the reports of an activator that may hold requests do not arrive.
	Unheard bool
	// Unwell is set while every such activator hangs or is down, so that no pod would get its requests.
	Unwell bool
	// Unscraped is set on a standby while requests go straight to the pods, which it does not read.
	Unscraped bool
	// Shadow is set if another autoscaler scales it, so that the pods are not those that were asked for.
	Shadow bool
	// Unrelayed is set on a shadow that is sent no reports. WokenTo is then the other
	// autoscaler's count, from when that leaves zero until a pod is ready.
	Unrelayed bool
	WokenTo   int32
}

// unplaced is how many of the pods asked for wait for a node or for quota.
func (w *World) unplaced(replicas int32) int32 {
	if w.Shortage == rollout.NoShortage {
		return 0
	}
	return max(0, replicas-max(w.Placed, w.Ready))
}

// room updates the count of pods that there was room for. A pod that the scheduler has yet to judge is no sign of more.
func (w *World) room(found int32) int32 {
	return min(w.Placed, max(found, w.Placed-w.Unbound))
}

// Plan is what a Revision should look like now, and why.
type Plan struct {
	// Replicas is the count to ask for. It differs from Decision.Desired only
	// on the way to zero.
	Replicas int32
	Reason   rules.Reason
	Load     demand.Estimate
	Decision rules.Decision
	// Measures has an entry for each extra measure.
	Measures []MeasureResult
	// NoRoom is set while the cluster gives fewer pods than the rules allow.
	NoRoom bool
	// Unrouted is set once no traffic can reach it.
	Unrouted bool
	// Role is its part in a rollout, and Allowance how a budget holds it back.
	Role      rollout.Role
	Allowance allocate.Allowance
	// Forecast is what its Service expects, if it is pre-warmed. Cramped is set if pods for that have found no room.
	Forecast prewarm.Forecast
	Cramped  bool

	Phase       lifecycle.Phase
	Initialized bool
	// Serve takes the activator out of the path; Activators is how many share it otherwise.
	Serve      bool
	Activators int32
	// Probe asks the driver to check that the activator answers for the
	// Revision, and to call Probed when it does.
	Probe bool

	// Gap is the data that is missing, and DataAge how long it has been.
	Gap     Gap
	DataAge time.Duration
	// Fault is why polled measures cannot be read, and FaultAge how long that has been.
	Fault    observe.Fault
	FaultAge time.Duration
	// ScrapeEvery is how often Scraped should be called; 0 is not at all.
	ScrapeEvery time.Duration
	// MeasureEvery is the same for Measured, for the measures of each source.
	MeasureEvery [observe.Sources]time.Duration
	// Asleep is set when only a report, new settings, a change in the World or the
	// Service's WakeAt can change the Plan. Otherwise Step should run about once a second.
	Asleep bool
}
