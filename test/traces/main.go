// Command traces prints the tables behind docs/benchmarks.md. README.md has the method.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"path/filepath"
	"strings"
	"time"

	"github.com/headroom-autoscaler/headroom/test/helpers/offline"
	"github.com/headroom-autoscaler/headroom/test/helpers/traffic"
)

var (
	folder    = flag.String("traces", "", "folder of .csv and .csv.gz traces")
	runs      = flag.Int("runs", 200, "candidates for each class and goal; 0 leaves out the tuned table")
	seeds     = flag.Uint64("sweep", 0, "print only the sweep, on this many seeds")
	slowing   = flag.Uint64("capacity", 0, "print only the apps that slow, and those that pods cannot help, on this many seeds")
	latency   = flag.Uint64("latency", 0, "print only target-latency, on this many seeds")
	recurring = flag.Uint64("prewarm", 0, "print only pre-warming, on this many seeds")
	functions = flag.String("functions", "", "with -prewarm, a table of function, trigger, minute and calls")
	firstSeed = flag.Uint64("seed", 201, "the first seed of those; those below 201 have guided the estimate")
	stopTime  = flag.Duration("stop-time", 30*time.Second, "time from an idle pod's deletion until it is gone")
)

// row is one trace on one kind of pod.
type row struct {
	name string
	offline.Case
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	if *seeds > 0 {
		printSweep(*firstSeed, *seeds)
		return
	}
	if *slowing > 0 {
		printCapacity(*firstSeed, *slowing)
		return
	}
	if *latency > 0 {
		printLatency(*firstSeed, *latency)
		return
	}
	if *recurring > 0 {
		printPrewarm(*firstSeed, *recurring)
		return
	}
	recorded := recordedRows()
	printDefaults("Default settings, recorded traces", recorded)
	var generated []row
	for _, shape := range traffic.Shapes {
		generated = append(generated, newRow(shape.Name, offline.Case{Trace: shape.Generate(2, time.Hour)}, shape.Slots, shape.StartTime))
	}
	printDefaults("Default settings, generated traces", generated)
	printTargetWait(recorded)
	if *runs > 0 {
		printTuned(recorded)
	}
}

func newRow(name string, c offline.Case, slots int32, startTime time.Duration) row {
	c.Slots, c.StartTime, c.Flags = slots, startTime, []string{"--stop-time", stopTime.String()}
	return row{fmt.Sprintf("%s, %d, %.0f s", name, slots, startTime.Seconds()), c}
}

// recordedRows puts each trace on slow pods of one slot, and on larger ones.
func recordedRows() []row {
	paths, err := filepath.Glob(filepath.Join(*folder, "*.csv*"))
	if err != nil || *folder == "" || len(paths) == 0 {
		log.Fatal("give a folder with .csv traces: make bench-traces TRACES=dir")
	}
	var rows []row
	for _, path := range paths {
		name, _, _ := strings.Cut(filepath.Base(path), ".csv")
		file := offline.Case{File: path}
		larger := newRow(name, file, 4, 5*time.Second)
		if strings.Contains(name, "steady") {
			larger = newRow(name, file, 8, 30*time.Second)
		}
		rows = append(rows, newRow(name, file, 1, 30*time.Second), larger)
	}
	return rows
}

func (r *row) simulate() (ours, theirs offline.Run) {
	ours, theirs, err := r.Simulate(context.Background())
	if err != nil {
		log.Fatalf("%s: %v", r.name, err)
	}
	return ours, theirs
}

func (r *row) tune(goal string) (ours, theirs *traffic.Figures) {
	ours, theirs, err := r.Tune(context.Background(), goal, *runs)
	if err != nil {
		log.Fatalf("%s: %v", r.name, err)
	}
	return ours, theirs
}

func printDefaults(title string, rows []row) {
	printHeading(title+": Headroom over the KPA", "Trace, concurrency, pod start", "Pod-seconds", "Mean wait", "p99 wait", "Pod starts", "KPA pods", "KPA mean wait")
	for _, r := range rows {
		ours, theirs := r.simulate()
		printRow(r.name, ratio(ours.PodSeconds, theirs.PodSeconds), ratio(ours.WaitSeconds.Mean, theirs.WaitSeconds.Mean),
			ratio(ours.WaitSeconds.P99, theirs.WaitSeconds.P99), ratio(float64(ours.PodStarts), float64(theirs.PodStarts)),
			meanPods(&theirs.Figures), fmt.Sprintf("%.3fs", theirs.WaitSeconds.Mean))
	}
}

func printTuned(rows []row) {
	printHeading("Both tuned: the cheapest that meets a goal", "Trace, concurrency, pod start", "Goal", "Headroom pods", "KPA pods", "Ratio")
	for _, r := range rows {
		_, kpa := r.simulate()
		for _, goal := range []string{fmt.Sprintf("mean=%.3fs", kpa.WaitSeconds.Mean), "p95=1s", "p95=10s"} {
			ours, theirs := r.tune(goal)
			cost := "-"
			if ours != nil && theirs != nil {
				cost = ratio(ours.PodSeconds, theirs.PodSeconds)
			}
			printRow(r.name, goal, meanPods(ours), meanPods(theirs), cost)
		}
	}
}
