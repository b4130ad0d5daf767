package main

import (
	"fmt"
	"math"
	"strconv"

	"github.com/headroom-autoscaler/headroom/test/helpers/offline"
)

// geomean is a geometric mean.
type geomean struct{ sum, count float64 }

func (g *geomean) add(x float64)  { g.sum, g.count = g.sum+math.Log(x), g.count+1 }
func (g *geomean) value() float64 { return math.Exp(g.sum / g.count) }
func (g *geomean) String() string {
	if g.count == 0 {
		return "-"
	}
	return fmt.Sprintf("%.2f", g.value())
}

// relief sums up cases of apps that slow. Each mean is of Headroom's figure over the KPA's.
type relief struct {
	p95, pods, tuned geomean
	// slow cases have a p95 of over slowStretch times the mean on idle pods.
	slow, slowKPA int
	// lost is the sum of the shares of lost callers.
	lost, lostKPA float64
}

const slowStretch = 10

// hindsight is the targets that a KPA is tried with.
var hindsight = []float64{0.35, 0.5, 0.7, 1, 1.4, 2, 2.8, 4, 5.6, 8, 11, 16, 23, 32, 45, 64, 100}

// tunedPods returns the fewest pods on which a KPA's target gives a p95, or 0 if none does.
func (r *row) tunedPods(p95 float64) (fewest float64) {
	for _, target := range hindsight {
		tuned := *r
		tuned.Annotations = map[string]string{"target": fmt.Sprint(target)}
		if _, kpa := tuned.simulate(); kpa.LatencySeconds.P95 <= p95 && (fewest == 0 || kpa.MeanPods < fewest) {
			fewest = kpa.MeanPods
		}
	}
	return fewest
}

func (r *row) relieve(tune bool, sums ...*relief) {
	ours, theirs := r.simulate()
	slow, tuned := slowStretch*r.Trace.IdleLatency(settleTime, familyLength), 0.0
	if tune {
		tuned = r.tunedPods(ours.LatencySeconds.P95)
	}
	tally := func(run *offline.Run, slowCases *int, lost *float64) {
		if *lost += float64(run.Lost()) / float64(run.Requests); run.LatencySeconds.P95 > slow {
			*slowCases++
		}
	}
	for _, s := range sums {
		s.p95.add(ours.LatencySeconds.P95 / theirs.LatencySeconds.P95)
		s.pods.add(ours.PodSeconds / theirs.PodSeconds)
		tally(&ours, &s.slow, &s.lost)
		tally(&theirs, &s.slowKPA, &s.lostKPA)
		if tuned > 0 {
			s.tuned.add(ours.MeanPods / tuned)
		}
	}
}

func (s *relief) print(name string) {
	printRow(name, fmt.Sprint(s.p95.count), s.p95.String(), s.pods.String(), fmt.Sprintf("%d / %d", s.slow, s.slowKPA),
		fmt.Sprintf("%.0f / %.0f%%", 100*s.lost/s.p95.count, 100*s.lostKPA/s.p95.count), fmt.Sprintf("%s (%.0f)", &s.tuned, s.tuned.count))
}

// harm sums up cases in which no pod can help.
type harm struct {
	pods geomean
	// over names those that took over 1.25 times the KPA's pods and a quarter of a pod.
	over []string
}

func (h *harm) add(r row) {
	ours, theirs := r.simulate()
	if h.pods.add(ours.PodSeconds / theirs.PodSeconds); ours.MeanPods > 1.25*theirs.MeanPods+0.25 {
		r.Annotations = map[string]string{"learn-capacity": "false"}
		unlearned, _ := r.simulate()
		h.over = append(h.over, fmt.Sprintf("%s: %.1f pods against %.1f, and %.1f with no learning", r.name, ours.MeanPods, theirs.MeanPods, unlearned.MeanPods))
	}
}

func printCapacity(firstSeed, seeds uint64) {
	printHeading("Apps that slow: Headroom over the KPA", "App", "Cases", "p95", "Pod-seconds", "Still slow", "Callers lost", "Pods over a tuned KPA's (cases)")
	var all, impatient relief
	for i, f := range slowingApps {
		var one relief
		for seed := firstSeed; seed < firstSeed+seeds; seed++ {
			for _, r := range f.cases(seed, i, false) {
				r.relieve(seed == firstSeed, &one, &all)
			}
			for _, r := range f.cases(seed, i, true) {
				r.relieve(false, &impatient)
			}
		}
		one.print(f.name)
	}
	all.print("All")
	impatient.print("All, with callers who give up")

	printHeading("Where pods cannot help", "App", "Cases", "Pod-seconds", "Over the bound")
	var over []string
	for i, f := range blamelessApps {
		var h harm
		for seed := firstSeed; seed < firstSeed+seeds; seed++ {
			for _, impatient := range []bool{false, true} {
				for _, r := range f.cases(seed, len(slowingApps)+i, impatient) {
					h.add(r)
				}
			}
		}
		printRow(f.name, fmt.Sprint(h.pods.count), h.pods.String(), strconv.Itoa(len(h.over)))
		over = append(over, h.over...)
	}
	fmt.Println()
	for _, name := range over {
		fmt.Println("-", name)
	}
}
