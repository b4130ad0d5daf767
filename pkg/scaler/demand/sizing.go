package demand

import (
	"cmp"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand/goal"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

// Sizing says how much load one pod takes.
type Sizing struct {
	Metric observe.Metric
	// Capacity is one pod's load at full utilization, in the Metric's unit.
	Capacity float64
	// Target is one pod's load at target utilization. 0 < Target.
	Target float64
	// Slots is containerConcurrency: requests beyond it wait. 0 is unlimited.
	Slots int32
	// Window is how far back demand looks.
	Window time.Duration
	// Learn is set if pods that slow as they fill are also sized by what they are found to manage.
	Learn bool
	// Goal, if set, decides the demand in place of Target.
	Goal goal.Goal
	// Extra is the measures beside the Metric, and Endpoint where their gauges are.
	Extra    []observe.Measure
	Endpoint observe.Endpoint
}

// NominalSlots stands in for containerConcurrency 0, as it does in Serving. Platforms also give it
// as their default limit, so it says nothing of what a pod can take.
const NominalSlots = 100

// slots is the requests that a pod takes at once: with no limit, those that it is sized for.
func (z Sizing) slots() float64 { return cmp.Or(float64(z.Slots), max(1, z.Capacity)) }

// Polled returns the Metric as a Measure, if it is polled from the pods and is not one of requests.
func (z Sizing) Polled() (observe.Measure, bool) {
	return observe.Measure{Name: observe.CPUName, Unit: observe.Percent, Target: z.Target}, z.Metric == observe.CPU
}

// Requests is the Sizing for following requests. Under a polled Metric they
// only wake a Revision, keep it awake and choose its path.
func (z Sizing) Requests() Sizing {
	if _, polled := z.Polled(); !polled {
		return z
	}
	slots := float64(z.Slots)
	if slots == 0 {
		slots = NominalSlots
	}
	return Sizing{Capacity: slots, Target: slots, Slots: z.Slots, Window: z.Window}
}
