// Package scaler decides how many pods each Revision of a Service has. The
// controller, the simulator and the scenarios all call Service.Step, so what is
// simulated is what runs.
//
// It is pure. Time is an argument: a duration since any fixed origin on a
// monotonic clock.
package scaler

import (
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/lifecycle"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

// Settings is everything that annotations and cluster defaults say about a Revision.
type Settings struct {
	Sizing    demand.Sizing
	Policy    rules.Policy
	Lifecycle lifecycle.Config
	Rollout   rollout.Policy
	// Prewarm has pods ready for load that recurs.
	Prewarm bool
	// SleepUnheard leaves the Revision at zero while activators are unheard,
	// though a request may then be waiting for it.
	SleepUnheard bool
}
