package main

import (
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"math"
	"strings"
	"time"

	"github.com/headroom-autoscaler/headroom/test/helpers/offline"
	"github.com/headroom-autoscaler/headroom/test/helpers/traffic"
)

const (
	// The constants of target-wait were not chosen on these seeds.
	hoursSeed, daysSeed = 31, 23
	// tolerance is how far over a goal still counts as meeting it.
	tolerance = 1.1
)

var retune = flag.Bool("retune", false, "search afresh for the KPA's settings in the tables of target-wait, which takes hours")

// tunedKPA holds, by row and goal, the cheapest annotations that a search found for the KPA; null if none met the goal.
//
//go:embed tuned-kpa.json
var tunedKPA []byte

func printTargetWait(recorded []row) {
	var known map[string]map[string]string
	if err := json.Unmarshal(tunedKPA, &known); err != nil {
		log.Fatal(err)
	}
	if *retune {
		known = nil
	}
	hours := recorded
	for _, name := range []string{"gpu-jobs", "steady", "ramp", "steps", "bursts", "bursts-fast-start", "sparse"} {
		hours = append(hours, goalRow(traffic.Named(name), hoursSeed, 2*time.Hour))
	}
	printGoals("target-wait, one or two hours", hours, known, "p95=5s", "mean=1.5s")
	var days []row
	for _, shape := range traffic.Days {
		days = append(days, goalRow(shape, daysSeed, 72*time.Hour))
	}
	printGoals("target-wait, three days", days, known, "p95=2s", "p95=20s", "mean=500ms")
}

func goalRow(shape traffic.Shape, seed uint64, length time.Duration) row {
	return newRow(shape.Name, offline.Case{Trace: shape.Generate(seed, length)}, shape.Slots, shape.StartTime)
}

func printGoals(title string, rows []row, known map[string]map[string]string, goals ...string) {
	printHeading(title, "Trace, concurrency, pod start", "Goal", "Wait over goal", "Pods", "Tuned KPA's pods", "Ratio", "Pod starts over default KPA's")
	var pairs, met int
	var logRatios float64
	for _, r := range rows {
		for _, goal := range goals {
			r.Annotations = map[string]string{"target-wait": goal}
			ours, byDefault := r.simulate()
			theirs, used, cost := r.tunedKPA(goal, known), goalUsed(&ours.Figures, goal), "-"
			if theirs != nil {
				pairs, logRatios, cost = pairs+1, logRatios+math.Log(ours.PodSeconds/theirs.PodSeconds), ratio(ours.PodSeconds, theirs.PodSeconds)
				if used <= tolerance {
					met++
				}
			}
			printRow(r.name, goal, ratio(used, 1), meanPods(&ours.Figures), meanPods(theirs), cost, ratio(float64(ours.PodStarts), float64(byDefault.PodStarts)))
		}
	}
	fmt.Printf("\n%d of %d goals are met within 10%%, on %.3f of the tuned KPA's pods (geometric mean).\n", met, pairs, math.Exp(logRatios/float64(pairs)))
}

// tunedKPA runs the KPA with the known annotations. If there are none, or they no longer meet the goal, it searches.
func (r *row) tunedKPA(goal string, known map[string]map[string]string) *traffic.Figures {
	annotations, ok := known[r.name+", "+goal]
	if ok && annotations == nil {
		return nil
	}
	if r.Annotations = annotations; ok {
		if _, theirs := r.simulate(); goalUsed(&theirs.Figures, goal) <= 1 {
			return &theirs.Figures
		}
	}
	_, theirs := r.tune(goal)
	return theirs
}

// goalUsed is the wait of a run over that of a goal for the mean or the p95.
func goalUsed(f *traffic.Figures, goal string) float64 {
	measure, text, _ := strings.Cut(goal, "=")
	wait, err := time.ParseDuration(text)
	if err != nil {
		log.Fatal(err)
	}
	if measure == "mean" {
		return f.WaitSeconds.Mean / wait.Seconds()
	}
	return f.WaitSeconds.P95 / wait.Seconds()
}
