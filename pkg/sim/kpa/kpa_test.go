package kpa

import (
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/sim"
)

const s = time.Second

// TestTheKPAKeepsItsKnownTimes checks what follows from Serving's documented
// defaults: a 60 s mean, a 6 s panic window at twice the pods, a 2 s tick.
func TestTheKPAKeepsItsKnownTimes(t *testing.T) {
	for name, c := range map[string]struct {
		annotations map[string]string
		pods        int32
		// Load is before until 100 s, and after from then on.
		before, after int
		// The count first is desired between earliest and latest seconds later.
		desired          int32
		earliest, latest int
		reason           string
	}{
		"a first request wakes it at once":  {after: 1, desired: 1, reason: "Stable"},
		"half as much again takes a window": {pods: 10, before: 70, after: 105, desired: 15, earliest: 48, latest: 52, reason: "Stable"},
		"three times is a panic":            {pods: 10, before: 70, after: 210, desired: 30, earliest: 6, latest: 8, reason: "Panic"},
		"idle goes to zero after a window":  {pods: 1, before: 5, desired: 0, earliest: 60, latest: 64, reason: "Stable"},
		"leaving Serve mode takes the grace period": {
			annotations: map[string]string{"target-burst-capacity": "0"},
			pods:        1, before: 5, desired: 0, earliest: 90, latest: 94, reason: "Stable",
		},
		"the last pod is retained": {
			annotations: map[string]string{"scale-to-zero-pod-retention-period": "2m"},
			pods:        1, before: 5, desired: 0, earliest: 180, latest: 184, reason: "Stable",
		},
		"min-scale holds": {
			annotations: map[string]string{"minScale": "3"},
			pods:        10, before: 70, desired: 3, earliest: 42, latest: 46, reason: "Stable",
		},
		"max-scale caps a panic": {
			annotations: map[string]string{"max-scale": "12"},
			pods:        10, before: 70, after: 700, desired: 12, earliest: 1, latest: 3, reason: "MaxScale",
		},
	} {
		pa := annotation.NewPodAutoscaler(map[string]string{}, 10)
		for key, value := range c.annotations {
			pa.Annotations[annotation.Prefix+key] = value
		}
		result, err := sim.Run(t.Context(), &sim.Scenario{
			Steps: []sim.Step{{Load: c.before}, {At: 100 * s, Load: c.after}}, For: 400 * s,
			Slots: 10, StartTime: 10 * s, Start: sim.Start{Pods: c.pods}, Timeline: true,
		}, New(pa, annotation.DefaultCluster().Autoscaler))
		if err != nil {
			t.Fatal(err)
		}
		took, reason := -1, ""
		for second, row := range result.Timeline.All() {
			if second >= 100 && row.Desired == c.desired {
				took, reason = second-100, row.Reason
				break
			}
		}
		if took < c.earliest || took > c.latest || reason != c.reason {
			t.Errorf("%s: %d pods after %d s by %q, want %d to %d s by %q", name, c.desired, took, reason, c.earliest, c.latest, c.reason)
		}
	}
}

func TestTheMetricIsReadAsHeadroomReadsIt(t *testing.T) {
	// Forty long requests are a load, but after their first second no rate.
	for metric, want := range map[string]int32{"": 6, "concurrency": 6, "Concurrency": 6, "rps": 0, "RPS": 0} {
		pa := annotation.NewPodAutoscaler(map[string]string{annotation.Prefix + "metric": metric, annotation.Prefix + "target": "50"}, 10)
		scenario := &sim.Scenario{Steps: []sim.Step{{Load: 40}}, For: 300 * s, Slots: 10, Timeline: true}
		result, err := sim.Run(t.Context(), scenario, New(pa, annotation.DefaultCluster().Autoscaler))
		if err != nil {
			t.Fatal(err)
		}
		var last sim.Row
		for _, row := range result.Timeline.All() {
			last = row
		}
		if last.Desired != want {
			t.Errorf("metric %q: %d pods, want %d", metric, last.Desired, want)
		}
	}
}
