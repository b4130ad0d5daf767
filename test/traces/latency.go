package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/headroom-autoscaler/headroom/test/helpers/offline"
	"github.com/headroom-autoscaler/headroom/test/helpers/traffic"
)

// A pair counts for an hour, after learnTime.
const learnTime, pairLength = 20 * time.Minute, 80 * time.Minute

// pair is traffic and a target-latency for it.
type pair struct {
	row
	measure string
	limit   time.Duration
}

func (p *pair) goal() string { return fmt.Sprintf("%s=%v", p.measure, p.limit) }

// newPair sets a goal of some times what idle pods give.
func newPair(r row, measure string, times float64) pair {
	idle := r.Trace.IdleLatency(0, pairLength)
	if measure == "p95" {
		durations := make([]float64, len(r.Trace))
		for i, request := range r.Trace {
			durations[i] = request.Duration.Seconds()
		}
		slices.Sort(durations)
		idle = durations[len(durations)*95/100]
	}
	seconds, _ := strconv.ParseFloat(fmt.Sprintf("%.2g", times*idle), 64)
	return pair{r, measure, time.Duration(seconds*1000) * time.Millisecond}
}

// latencyPairs has each app that slows on each course, and the generated traces that wait for slots. The measures take turns.
func latencyPairs(seed uint64) (pairs []pair) {
	d := dice{traffic.NewRandom(seed, math.MaxUint32)}
	add := func(r row) {
		pairs = append(pairs, newPair(r, []string{"mean", "p95"}[(uint64(len(pairs))+seed)%2], d.between(1.3, 2.5)))
	}
	for i, f := range slowingApps {
		for c := range courses {
			add(f.row(seed, i, c, d.IntN(len(familyStarts)), pairLength, false))
		}
	}
	for _, name := range []string{"web", "gpu-jobs", "steady", "steady-small", "ramp", "steps", "bursts", "bursts-fast-start", "sparse"} {
		shape := traffic.Named(name)
		add(row{name, offline.Case{Trace: shape.Generate(seed, pairLength), Slots: shape.Slots, StartTime: shape.StartTime}})
	}
	return pairs
}

// pursue runs Headroom with the goal, and returns its figures and its latency over the goal.
func (p *pair) pursue() (ours offline.Run, used float64) {
	r := p.row
	r.Annotations = map[string]string{"target-latency": p.goal()}
	r.Flags = append(slices.Clone(r.Flags), "--warm-up", learnTime.String(), "--for", pairLength.String())
	ours, _ = r.simulate()
	if p.measure == "mean" {
		return ours, ours.LatencySeconds.Mean / p.limit.Seconds()
	}
	return ours, ours.LatencySeconds.P95 / p.limit.Seconds()
}

// tunedKPA is the cheapest KPA that meets the goal on the hour that counts, or nil. It begins with some pods.
func (p *pair) tunedKPA(pods float64) *traffic.Figures {
	r := p.row
	r.Trace = r.Trace.Cut(learnTime, pairLength-learnTime, 1)
	r.Flags = append(slices.Clone(r.Flags), "--pods", fmt.Sprint(math.Ceil(pods)))
	_, theirs := r.tune("latency:" + p.goal())
	return theirs
}

func printLatency(firstSeed, seeds uint64) {
	printHeading("target-latency", "Traffic", "Goal", "Latency over goal", "Pods", "Tuned KPA's pods", "Ratio")
	var pairs, met int
	var cost geomean
	for seed := firstSeed; seed < firstSeed+seeds; seed++ {
		for _, p := range latencyPairs(seed) {
			ours, used := p.pursue()
			theirs, times := p.tunedKPA(ours.MeanPods), "-"
			if pairs++; used <= tolerance {
				met++
			}
			if theirs != nil {
				cost.add(ours.MeanPods / theirs.MeanPods)
				times = ratio(ours.MeanPods, theirs.MeanPods)
			}
			printRow(p.name, p.goal(), ratio(used, 1), meanPods(&ours.Figures), meanPods(theirs), times)
		}
	}
	fmt.Printf("\n%d of %d goals are met within 10%%, on %s of the tuned KPA's pods (geometric mean of the %.0f that it meets).\n", met, pairs, &cost, cost.count)
}
