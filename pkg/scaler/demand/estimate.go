package demand

import (
	"math"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand/capacity"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand/goal"
)

// Estimate is the pods that a Revision's load needs, before any rule. Whatever
// estimates it, the rules read only the figures, and Basis says how they came about.
type Estimate struct {
	// Newest is the load right now, and Mean the load that the estimate rests on.
	Newest, Mean float64
	// Passing is the part of Newest that needs no slot of its own: waiting
	// requests that fewer slots will soon have served.
	Passing float64
	// Need is the fewest pods that the newest load can do with.
	Need int32
	// Peak is the fewest pods to keep, of those that exist. Need <= Peak <= Pods.
	Peak int32
	// Pods is the estimate. It is 0 only when there is no load to speak of.
	Pods int32
	// Present is the part of Pods that may be added now. The rest only keeps
	// pods that exist. Need <= Present <= Pods.
	Present int32
	// Held is the part of Pods that is kept only because it was needed a while ago.
	Held int32
	// Lasting is the part of Pods that is for neither a past peak nor one that may pass at once.
	Lasting int32

	// Work is the part of Newest that would be in flight if no request waited or hung.
	Work float64
	// Offered is the part of Newest that would be in flight if no request waited, however long they have come to take.
	Offered float64
	// Queued is set while a backlog may be among the reasons for Pods. Arriving is
	// then the pods that the arrivals need, at the service time of a healthy pod.
	Queued   bool
	Arriving int32

	// Found is what has been learned of a pod's capacity. With one, Rate is the mean arrivals a second,
	// and Filling the load that would fill pods as far as the newest arrivals do. Mean is raised likewise.
	Found         capacity.Finding
	Rate, Filling float64
	// Pressure is the arrivals a second that a latency goal allows for each pod, or 0. Probing is set while that is a guess.
	Pressure float64
	Probing  bool

	Basis Basis
	// Goal is how requests stand against a goal; nil with none, or before any request.
	Goal *goal.Status
	// Outlook is what was believed of requests and pods, where the estimate rests on that.
	Outlook Outlook
}

// Basis names what sized an Estimate.
type Basis uint8

const (
	// AtTarget is load at target utilization: when it is constant, Pods is ceil(load / target).
	AtTarget Basis = iota
	// ForGoal is the fewest pods that keep the waits within a goal.
	ForGoal
	// ForFullPods is a guess at the queue that an unheard activator holds for full pods.
	ForFullPods
	// AtCapacity is the arrivals, at target utilization of what a pod has been found to manage.
	AtCapacity
	// AtPressure is the arrivals, at as many for each pod as a latency goal allows.
	AtPressure
)

// Counted is the newest load that needs a slot of its own.
func (d *Estimate) Counted() float64 { return max(d.Newest-d.Passing, d.Filling) }

// Pods is how many pods carry load at perPod each. It forgives the rounding
// error of a mean, saturates, and gives any load at all one pod.
func Pods(load, perPod float64) int32 {
	if load <= 0 {
		return 0
	}
	return int32(min(max(math.Ceil(load/perPod-1e-6), 1), math.MaxInt32))
}
