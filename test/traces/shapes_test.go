package main

import (
	"slices"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/test/helpers/offline"
	"github.com/headroom-autoscaler/headroom/test/helpers/traffic"
)

func simulate(t *testing.T, c offline.Case) (ours, theirs offline.Run) {
	t.Helper()
	ours, theirs, err := c.Simulate(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return ours, theirs
}

// The defaults must suit every shape: far cheaper than the KPA where short
// requests come in bursts, and close to it everywhere else.
func TestDefaultsAgainstTheKPA(t *testing.T) {
	for _, shape := range traffic.Shapes {
		ours, theirs := simulate(t, offline.Case{Trace: shape.Generate(3, 30*time.Minute), Slots: shape.Slots, StartTime: shape.StartTime})
		mostCost, mostWait := 1.15, 1.15
		if slices.Contains([]string{"bursts", "bursts-fast-start", "web-spikes"}, shape.Name) {
			mostCost, mostWait = 0.45, 1.35
		}
		if cost, wait := ours.PodSeconds/theirs.PodSeconds, ours.WaitSeconds.Mean/theirs.WaitSeconds.Mean; cost > mostCost || wait > mostWait {
			t.Errorf("%s: %.2f of the KPA's cost and %.2f of its wait, want at most %.2f and %.2f", shape.Name, cost, wait, mostCost, mostWait)
		}
	}
}
