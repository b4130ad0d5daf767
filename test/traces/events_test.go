package main

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/test/helpers/offline"
	"github.com/headroom-autoscaler/headroom/test/helpers/traffic"
)

const s = time.Second

var steady = traffic.Constant

func warm(trace traffic.Trace, slots int32, start time.Duration, flags string, annotations ...string) offline.Case {
	c := offline.Case{Trace: trace, Slots: slots, StartTime: start, Flags: strings.Fields(flags), Annotations: map[string]string{}}
	for pair := range slices.Chunk(annotations, 2) {
		c.Annotations[pair[0]] = pair[1]
	}
	return c
}

func pulses(count int, service float64) (trace traffic.Trace) {
	for at := 0.0; at < 1800; at += 30 {
		trace = append(trace, traffic.Batch(at, count, service)...)
	}
	return trace
}

func peak(r *offline.Run) int { return peakIn(r, 0, len(r.Timeline)) }

// peakIn is the most pods that were asked for between two seconds.
func peakIn(r *offline.Run, from, to int) (pods int) {
	for _, row := range r.Timeline[from:min(to, len(r.Timeline))] {
		pods = max(pods, row.Desired)
	}
	return pods
}

func TestOrdinaryEventsAreNoLosses(t *testing.T) {
	random := traffic.NewRandom(1, 0)
	slowdown := traffic.Paced(150*s, steady(4), traffic.During(60, 150, 1.5, 0.1))
	tenfold := traffic.Merge(traffic.Poisson(random, 600*s, steady(10), traffic.During(300, 600, 1, 0.1), 0.7))
	streams := traffic.Merge(traffic.Poisson(random, 900*s, steady(10), steady(0.05), 0.7),
		traffic.Poisson(random, 900*s, traffic.During(200, 700, 0.15, 0), steady(150), 0.3))
	jobs := traffic.Merge(traffic.Paced(40*s, steady(0.5), steady(0.02)), traffic.Batch(600, 10, 120))
	enoughIn10s := func(r *offline.Run) bool { return r.Timeline[70].Desired >= 6 }

	for name, c := range map[string]struct {
		offline.Case
		// also is anything else that must hold of Headroom's run.
		also func(*offline.Run) bool
	}{
		"a slowdown; callers leave the queue":      {warm(slowdown, 1, 3*s, "--pods 1 --patience 2s"), enoughIn10s},
		"a slowdown; callers leave at any point":   {warm(slowdown, 1, 3*s, "--pods 1 --client-timeout 2s"), enoughIn10s},
		"ten times slower, quick pods":             {Case: warm(tenfold, 1, 2*s, "--pods 5")},
		"ten times slower, slow pods":              {Case: warm(tenfold, 1, 30*s, "--pods 5")},
		"a ramp":                                   {Case: warm(traffic.Paced(360*s, traffic.Ramp(120, 180, 1, 21), steady(1)), 4, 13*s, "--pods 1")},
		"streams among short requests":             {Case: warm(streams, 1, 30*s, "--pods 5")},
		"a rate in pulses":                         {Case: warm(pulses(150, 0.05), 0, 10*s, "--pods 1", "metric", "rps", "target", "20")},
		"jobs after pings wait for one cold start": {warm(jobs, 1, 180*s, "--pods 1"), func(r *offline.Run) bool { return r.WaitSeconds.Max < 185 }},
		"pulses keep a steady count":               {warm(pulses(20, 1), 1, 30*s, "--pods 1"), func(r *offline.Run) bool { return r.PodStarts < 60 }},
		"a slow start buys no cascade": {
			warm(traffic.Paced(1800*s, traffic.During(0, 300, 1, 2), steady(20)), 10, 300*s, "--pods 3", "min-scale", "3"),
			func(r *offline.Run) bool { return peak(r) <= 10 },
		},
		"no connection waits much longer than a start": {
			warm(traffic.Paced(300*s, steady(10.0/3), steady(900)), 50, 10*s, "--pods 1"),
			func(r *offline.Run) bool { return r.WaitSeconds.Max < 15 },
		},
		"a warm start has no wait": {
			warm(traffic.Paced(900*s, steady(2), steady(20)), 10, 300*s, "--pods 6"),
			func(r *offline.Run) bool { return r.WaitSeconds.Max == 0 },
		},
	} {
		ours, theirs := simulate(t, c.Case)
		if loss := ours.LossAgainst(&theirs.Figures); loss != "" {
			t.Errorf("%s: %s", name, loss)
		}
		if c.also != nil && !c.also(&ours) {
			t.Errorf("%s: a peak of %d pods, and %+v", name, peak(&ours), ours.Figures)
		}
	}
}

// A Service of one pod has the least slack, and there the KPA panics soonest.
func TestSteepRampsFromOnePodAreNoLosses(t *testing.T) {
	for _, top := range []float64{12, 16, 21, 30} {
		for _, start := range []time.Duration{5 * s, 9 * s, 13 * s, 20 * s} {
			ramp := traffic.Paced(160*s, traffic.Ramp(70, 130, 1, top), steady(1))
			ours, theirs := simulate(t, warm(ramp, 4, start, "--pods 1 --for 210s"))
			if loss := ours.LossAgainst(&theirs.Figures); loss != "" {
				t.Errorf("from 1 to %v requests a second, with pods that start in %v: %s", top, start, loss)
			}
		}
	}
}

func TestPingsStartNoSparePodButALongRequestDoes(t *testing.T) {
	trace := traffic.Merge(traffic.Paced(3000*s, steady(1.0/300), steady(0.01)), traffic.Batch(3000, 1, 500))
	ours, _ := simulate(t, warm(trace, 1, 180*s, "--pods 2", "scale-buffer", "2"))
	if ours.PodStarts > 2 || ours.Timeline[3002].Desired != 3 {
		t.Errorf("%d pods started, and 2 s into a long request %d are asked for", ours.PodStarts, ours.Timeline[3002].Desired)
	}
}

func TestSlowPodsMeetAStepWithAtMostTwiceItsNeed(t *testing.T) {
	const need = 15 // 40 requests in flight, at 70% of four slots.
	step := traffic.Paced(2400*s, traffic.During(0, 900, 1, 2), steady(20))
	if ours, _ := simulate(t, warm(step, 4, 4*time.Minute, "--pods 4")); peak(&ours) > 2*need {
		t.Errorf("up to %d pods", peak(&ours))
	}
}

func TestALongRampIsCarriedOnForAPodsStart(t *testing.T) {
	rate := traffic.Ramp(600, 1800, 0.5, 5)
	traces := []traffic.Trace{traffic.Paced(2400*s, rate, steady(20))}
	for seed := range uint64(8) {
		traces = append(traces, traffic.Merge(traffic.Poisson(traffic.NewRandom(seed, 0), 2400*s, rate, steady(20), 0.3)))
	}
	var p95 geomean
	for _, trace := range traces {
		ours, theirs := simulate(t, warm(trace, 8, 5*time.Minute, "--pods 2"))
		p95.add((ours.WaitSeconds.P95 + 1) / (theirs.WaitSeconds.P95 + 1))
	}
	if p95.value() > 0.8 {
		t.Errorf("%s of the KPA's p95 wait", &p95)
	}
}

func TestWebsocketsThatKeepOpeningWaitNoMoreThanUnderTheKPA(t *testing.T) {
	waiting := func(r *offline.Run) (most int) {
		for _, row := range r.Timeline {
			most = max(most, row.Waiting)
		}
		return most
	}
	// The kubelet may call a pod that listens after 4 s ready only after 13.
	for _, start := range []time.Duration{4 * s, 13 * s} {
		ours, theirs := simulate(t, warm(traffic.Paced(60*s, steady(0.5), steady(200)), 10, start, "--pods 1"))
		if second := ours.Timeline[16].Desired; second < 2 || waiting(&ours) > waiting(&theirs) {
			t.Errorf("start %v: %d pods for nine connections, and up to %d wait, against %d", start, second, waiting(&ours), waiting(&theirs))
		}
	}
}
