// Package scaler joins load, decider and lifecycle into the whole behaviour of
// one Revision. The controller and the simulator both drive a Scaler, so what
// is simulated is what runs.
//
// It is pure. Time is an argument: a duration since any fixed origin on a
// monotonic clock.
package scaler

import (
	"github.com/headroom-autoscaler/headroom/pkg/internal/decider"
	"github.com/headroom-autoscaler/headroom/pkg/internal/lifecycle"
	"github.com/headroom-autoscaler/headroom/pkg/internal/load"
)

// Settings is everything that annotations and cluster defaults say about a Revision.
type Settings struct {
	Sizing    load.Sizing
	Policy    decider.Policy
	Lifecycle lifecycle.Config
}
