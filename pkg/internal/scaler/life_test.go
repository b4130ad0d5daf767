package scaler

import (
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/internal/scaler/decider"
)

// Serving takes a Revision that reaches its initial scale for a healthy one, and would route to it.
func TestAFailedRevisionDoesNotBecomeReadyByLosingItsPod(t *testing.T) {
	for name, c := range map[string]struct {
		by    decider.Overrides
		world World
	}{
		"to a Stop":           {decider.Overrides{Stop: "halt"}, World{Failed: true}},
		"to a newer Revision": {decider.Overrides{}, World{Failed: true, Unrouted: true}},
	} {
		settings := *newQueueing().Settings()
		settings.Policy = decider.Policy{Initial: 1, By: c.by}
		s := New(0, settings, 0)
		for now := time.Duration(0); now < 2*settings.Lifecycle.ProgressDeadline; now += time.Minute {
			if p := s.Step(now, c.world); p.Initialized {
				t.Fatalf("%s: it is ready after %v", name, now)
			}
		}
	}
}
