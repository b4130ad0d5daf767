package main

import (
	"testing"

	"github.com/headroom-autoscaler/headroom/test/helpers/offline"
	"github.com/headroom-autoscaler/headroom/test/helpers/traffic"
)

// swings counts the times that the ready pods rise from one to at least top, and fall back.
func swings(r *offline.Run, top int) (count int) {
	up := false
	for _, row := range r.Timeline {
		if up && row.Ready == 1 {
			count++
		}
		up = row.Ready >= top || up && row.Ready > 1
	}
	return count
}

// The load needs 2.4 cores. With enough pods it looks like a thirtieth of one pod's target, so
// they go, and it explodes. On a cluster both classes go from 1 pod to 5 and back, and answer in 20 to 30 s.
func TestACPUBoundAppWithNoLimitOscillates(t *testing.T) {
	trace := traffic.Merge(traffic.Poisson(traffic.NewRandom(1, 0), 900*s, steady(12), steady(0.2), 0))
	ours, theirs := simulate(t, warm(trace, 0, 5*s, "--pods 1 --cores 1"))
	for class, r := range map[string]*offline.Run{"Headroom": &ours, "the KPA": &theirs} {
		if p95 := r.LatencySeconds.P95; swings(r, 3) < 4 || peak(r) < 4 || peak(r) > 6 || p95 < 20 || p95 > 30 || r.WaitSeconds.Max > 0 {
			t.Errorf("%s swings %d times, up to %d pods: %+v", class, swings(r, 3), peak(r), r.Figures)
		}
	}
	if ours, _ = simulate(t, warm(trace, 0, 5*s, "--pods 1")); peak(&ours) != 1 || ours.LatencySeconds.Max != 0.2 {
		t.Errorf("an app that does not slow takes %d pods: %+v", peak(&ours), ours.Figures)
	}
}
