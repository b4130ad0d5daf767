package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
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

// desired is the fewest and the most pods that were asked for, after five minutes.
func desired(r *offline.Run) (fewest, most int) {
	fewest = math.MaxInt
	for _, row := range r.Timeline[300:] {
		fewest, most = min(fewest, row.Desired), max(most, row.Desired)
	}
	return fewest, most
}

// cpuBound needs 2.4 cores. With enough pods it looks like a thirtieth of one pod's target.
func cpuBound(seed uint64) traffic.Trace {
	return traffic.Merge(traffic.Poisson(traffic.NewRandom(seed, 0), 1200*s, steady(12), steady(0.2), 0))
}

// The pods go, and the load explodes. On a cluster the KPA goes from 1 pod to 5 and back, and answers in 20 to 30 s.
func TestACPUBoundAppOscillatesUnlessItsCapacityIsLearned(t *testing.T) {
	ours, theirs := simulate(t, warm(cpuBound(1), 0, 5*s, "--pods 1 --cores 1", "learn-capacity", "false"))
	for class, r := range map[string]*offline.Run{"Headroom": &ours, "the KPA": &theirs} {
		if p95 := r.LatencySeconds.P95; swings(r, 3) < 4 || peak(r) < 4 || peak(r) > 6 || p95 < 20 || p95 > 30 || r.WaitSeconds.Max > 0 {
			t.Errorf("%s swings %d times, up to %d pods: %+v", class, swings(r, 3), peak(r), r.Figures)
		}
	}
	if ours, _ = simulate(t, warm(cpuBound(1), 0, 5*s, "--pods 1")); peak(&ours) != 1 || ours.LatencySeconds.Max != 0.2 {
		t.Errorf("an app that does not slow takes %d pods: %+v", peak(&ours), ours.Figures)
	}
}

func TestACPUBoundAppSettles(t *testing.T) {
	for seed := range uint64(4) {
		for name, c := range map[string]struct {
			slots       int32
			annotations []string
			spare       int
		}{
			"no limit":    {},
			"a limit":     {slots: 100},
			"a wait goal": {slots: 100, annotations: []string{"target-wait", "p95=500ms"}},
			"a buffer":    {annotations: []string{"scale-buffer", "1"}, spare: 1},
			"a range":     {annotations: []string{"scale-range", "50-85"}},
			"a rate":      {annotations: []string{"metric", "rps"}},
		} {
			ours, _ := simulate(t, warm(cpuBound(seed), c.slots, 5*s, "--pods 1 --cores 1 --warm-up 5m --for 20m", c.annotations...))
			if fewest, most := desired(&ours); fewest < 3+c.spare || most > 5+c.spare || ours.LatencySeconds.P95 > 1.5 {
				t.Errorf("%s, seed %d: from %d to %d pods, and %+v", name, seed, fewest, most, ours.Figures)
			}
		}
	}
}

func TestWorkThatTurnsHeavierSoonAfterALessonGetsMorePods(t *testing.T) {
	trace := traffic.Merge(traffic.Poisson(traffic.NewRandom(1, 0), 1200*s, steady(12), traffic.During(0, 500, 0.2, 0.45), 0))
	ours, _ := simulate(t, warm(trace, 0, 5*s, "--pods 1 --cores 1 --warm-up 5m --for 20m"))
	if fewest, _ := desired(&ours); fewest < 3 || ours.LatencySeconds.P95 > 5 {
		t.Errorf("down to %d pods, and %+v", fewest, ours.Figures)
	}
}

func TestACapacityOutlastsADeploy(t *testing.T) {
	ours, _ := simulate(t, warm(cpuBound(1), 0, 5*s, "--pods 1 --cores 1 --warm-up 5m --for 20m --deploy-at 8m"))
	if fewest, _ := desired(&ours); fewest < 3 || ours.LatencySeconds.Max > 2 {
		t.Errorf("down to %d pods, and %+v", fewest, ours.Figures)
	}
}

func TestACapacityOutlastsASleep(t *testing.T) {
	trace := traffic.Merge(traffic.Poisson(traffic.NewRandom(1, 0), 1800*s, traffic.During(400, 1000, 0, 12), steady(0.2), 0))
	ours, _ := simulate(t, warm(trace, 0, 5*s, "--pods 1 --cores 1 --warm-up 15m --for 30m"))
	if asleep, woken := ours.Timeline[990].Desired, ours.Timeline[1005].Desired; asleep != 0 || woken < 3 || ours.LatencySeconds.P95 > 1.5 {
		t.Errorf("%d pods asleep, %d after 5 s, and %+v", asleep, woken, ours.Figures)
	}
}

func TestAStalledDatabaseGetsNoMorePodsForTheLearning(t *testing.T) {
	trace := traffic.Merge(traffic.Poisson(traffic.NewRandom(1, 0), 1200*s, steady(10), traffic.During(300, 420, 10, 0.1), 0.3))
	ours, _ := simulate(t, warm(trace, 0, 20*s, "--pods 1", "target", "5"))
	before, _ := simulate(t, warm(trace, 0, 20*s, "--pods 1", "target", "5", "learn-capacity", "false"))
	if peak(&ours) > peak(&before) || ours.PodSeconds > 1.05*before.PodSeconds || ours.Timeline[1100].Desired != 1 {
		t.Errorf("up to %d pods and %+v, against %d and %+v", peak(&ours), ours.Figures, peak(&before), before.Figures)
	}
}

func TestASeedOfAppsThatSlowAndOfThoseThatPodsCannotHelp(t *testing.T) {
	var r relief
	for i, f := range slowingApps {
		for _, c := range f.cases(1, i, false) {
			c.relieve(false, &r)
		}
	}
	if r.p95.value() > 0.1 || r.pods.value() > 1 {
		t.Errorf("%s of the KPA's p95, on %s of its pods", &r.p95, &r.pods)
	}
	var h harm
	for i, f := range blamelessApps {
		for _, c := range slices.Concat(f.cases(1, len(slowingApps)+i, false), f.cases(1, len(slowingApps)+i, true)) {
			h.add(c)
		}
	}
	if len(h.over) > 0 {
		t.Errorf("too many pods: %q", h.over)
	}
}

// After a deploy or a wake, the load of long requests grows for as long as they take, just as that of full pods does.
func TestLongRequestsThatHaveJustBegunGetNoTrial(t *testing.T) {
	for seed := range uint64(40) {
		d := dice{traffic.NewRandom(seed, 1)}
		rate, service := d.between(0.5, 30), d.between(2, 60)
		trace := traffic.Merge(traffic.Poisson(d.Rand, 400*s, steady(rate), steady(service), d.between(0.05, 1.2)))
		flags := fmt.Sprintf("--pods %.0f", math.Ceil(rate*service/70))
		ours, _ := simulate(t, warm(trace, 0, 30*s, flags))
		if before, _ := simulate(t, warm(trace, 0, 30*s, flags, "learn-capacity", "false")); ours.PodSeconds > before.PodSeconds {
			t.Errorf("%.1f a second of %.0f s take %.2f times the pods", rate, service, ours.PodSeconds/before.PodSeconds)
		}
	}
}

// In each of these, answers turn slow and then quick again as pods come, though the pods were not full.
func TestCoincidencesTeachNoCapacity(t *testing.T) {
	for _, c := range []struct {
		why, kind string
		seed      uint64
		rest      string
	}{
		{"requests turn long", "slowdown", 1, "0, start 3s, --patience 0"},
		{"streams join short requests", "streams among short", 3, "0, start 3m0s, --patience 0"},
		{"errors were quick", "outage that fails fast", 2, "0, start 3m0s, --patience 0"},
		{"a batch ends", "batches", 2, "0, start 3s, --backend-limit"},
		{"a burst ends", "random bursts", 1, "8, start 3s, --backend-limit"},
		{"an earlier pile drains", "pulses, 2-6 min", 5, "8, start 30s, --backend-limit"},
		{"requests turn short again", "slowdown", 5, "0, start 3s, --slowdown"},
	} {
		kind := slices.IndexFunc(traffic.Kinds, func(k traffic.Kind) bool { return k.Name == c.kind })
		cases := sweepCases(c.seed, kind, slices.Concat(simpleWorlds, hardWorlds))
		swept := cases[slices.IndexFunc(cases, func(s sweepCase) bool { return strings.Contains(s.name, "concurrency "+c.rest) })].Case
		ours, _ := simulate(t, swept)
		swept.Annotations = map[string]string{"learn-capacity": "false"}
		if before, _ := simulate(t, swept); ours.PodSeconds > 1.15*before.PodSeconds {
			t.Errorf("%s: learning takes %.2f times the pods", c.why, ours.PodSeconds/before.PodSeconds)
		}
	}
}
