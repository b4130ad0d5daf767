package main

import (
	"testing"

	"github.com/headroom-autoscaler/headroom/test/helpers/traffic"
)

func TestASeedOfLatencyGoals(t *testing.T) {
	var missed []string
	pairs := latencyPairs(10)
	for _, p := range pairs {
		if _, used := p.pursue(); used > tolerance {
			missed = append(missed, p.name+": "+p.goal())
		}
	}
	if 10*len(missed) > len(pairs) {
		t.Errorf("of %d goals, these are missed: %q", len(pairs), missed)
	}
}

// One pod is 60% busy. It is never slow enough for a trial of its capacity, and its answers take 2.5 times their work.
func TestALatencyGoalAddsPodsThatTheDefaultHasNoReasonFor(t *testing.T) {
	trace := traffic.Merge(traffic.Poisson(traffic.NewRandom(1, 0), 3600*s, steady(6), steady(0.1), 0.3))
	const flags = "--pods 1 --cores 1 --warm-up 10m --for 1h"
	if byDefault, _ := simulate(t, warm(trace, 0, 10*s, flags, "learn-capacity", "false")); byDefault.MeanPods > 1 || byDefault.LatencySeconds.Mean < 0.22 {
		t.Fatalf("by default: %+v", byDefault.Figures)
	}
	for _, deploy := range []string{"", " --deploy-at 30m"} {
		mean, _ := simulate(t, warm(trace, 0, 10*s, flags+deploy, "learn-capacity", "false", "target-latency", "mean=160ms"))
		p95, _ := simulate(t, warm(trace, 0, 10*s, flags+deploy, "learn-capacity", "false", "target-latency", "p95=400ms"))
		if mean.LatencySeconds.Mean > 0.16*tolerance || p95.LatencySeconds.P95 > 0.4*tolerance || max(mean.MeanPods, p95.MeanPods) > 2.2 {
			t.Errorf("%q: for the mean %+v, and for the p95 %+v", deploy, mean.Figures, p95.Figures)
		}
	}
}

func TestALatencyGoalBelowAnIdlePodBuysNoLastingPods(t *testing.T) {
	for name, c := range map[string]struct {
		rate, service float64
		slots         int32
		goal          string
		// probed is set where only more pods can show it.
		probed bool
	}{
		"requests seldom meet": {0.5, 0.4, 0, "p95=250ms", false},
		"far below":            {4, 0.5, 0, "mean=100ms", false},
		"one slot":             {2, 5, 1, "mean=4s", false},
		"one slot, p95":        {2, 5, 1, "p95=5s", false},
		"many at once":         {10, 2, 0, "mean=1s", true},
		"many at once, p95":    {10, 2, 100, "p95=1s", true},
	} {
		trace := traffic.Merge(traffic.Poisson(traffic.NewRandom(1, 0), 3600*s, steady(c.rate), steady(c.service), 0.3))
		byDefault, _ := simulate(t, warm(trace, c.slots, 10*s, "--pods 1"))
		ours, _ := simulate(t, warm(trace, c.slots, 10*s, "--pods 1", "target-latency", c.goal))
		if most := map[bool]float64{false: 1.01, true: 1.15}[c.probed]; ours.PodSeconds > most*byDefault.PodSeconds {
			t.Errorf("%s: %.2f times the default's pods", name, ours.PodSeconds/byDefault.PodSeconds)
		}
	}
}

func TestAStallThatEndsAsAProbesPodsComeLeavesNone(t *testing.T) {
	for _, goal := range []string{"mean=250ms", "p95=500ms"} {
		for until := 630.0; until <= 900; until += 30 {
			trace := traffic.Merge(traffic.Poisson(traffic.NewRandom(1, 0), 1800*s, steady(20), traffic.During(600, until, 0.5, 0.2), 0.3))
			ours, _ := simulate(t, warm(trace, 0, 60*s, "--pods 1", "target-latency", goal))
			if late := peakIn(&ours, 1200, 1800); late != 1 || peakIn(&ours, 0, 1200) > 4 {
				t.Errorf("%s, a stall until %v s: up to %d pods, and %d long after it", goal, until, peakIn(&ours, 0, 1200), late)
			}
		}
	}
}
