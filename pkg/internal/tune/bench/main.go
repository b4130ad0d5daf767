// Command bench prints the tables of docs/traces-benchmark.md.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"path/filepath"
	"strings"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/internal/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/internal/report"
	"github.com/headroom-autoscaler/headroom/pkg/internal/sim"
	"github.com/headroom-autoscaler/headroom/pkg/internal/trace"
	"github.com/headroom-autoscaler/headroom/pkg/internal/trace/shapes"
	"github.com/headroom-autoscaler/headroom/pkg/internal/tune"
)

var (
	folder   = flag.String("traces", "", "folder of .csv and .csv.gz traces")
	runs     = flag.Int("runs", tune.DefaultRuns, "candidates for each class and goal; 0 leaves out the tuned table")
	stopTime = flag.Duration("stop-time", sim.DefaultStopTime, "time from an idle pod's deletion until it is gone")
)

// row is one trace on one kind of pod.
type row struct {
	name     string
	scenario sim.Scenario
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	recorded := recordedRows()
	printDefaults("Default settings, recorded traces", recorded)
	var generated []row
	for _, shape := range shapes.All {
		generated = append(generated, newRow(shape.Name, shape.Generate(2, time.Hour), shape.Slots, shape.StartTime))
	}
	printDefaults("Default settings, generated traces", generated)
	if *runs > 0 {
		printTuned(recorded)
	}
}

func newRow(name string, requests []trace.Request, slots int32, startTime time.Duration) row {
	return row{
		name:     fmt.Sprintf("%s, %d, %.0f s", name, slots, startTime.Seconds()),
		scenario: sim.Scenario{Requests: requests, Slots: slots, StartTime: startTime, StopTime: *stopTime},
	}
}

// recordedRows puts each trace on slow pods of one slot, and on larger ones.
func recordedRows() []row {
	paths := must(filepath.Glob(filepath.Join(*folder, "*.csv*")))
	if *folder == "" || len(paths) == 0 {
		log.Fatal("give a folder with .csv traces: make bench-traces TRACES=dir")
	}
	var rows []row
	for _, path := range paths {
		name, _, _ := strings.Cut(filepath.Base(path), ".csv")
		requests := must(trace.ReadFile(path, trace.Options{}))
		larger := newRow(name, requests, 4, 5*time.Second)
		if strings.Contains(name, "steady") {
			larger = newRow(name, requests, 8, 30*time.Second)
		}
		rows = append(rows, newRow(name, requests, 1, 30*time.Second), larger)
	}
	return rows
}

func (r *row) service() tune.Service {
	return tune.Service{PA: annotation.NewPodAutoscaler(nil, int64(r.scenario.Slots)), Cluster: annotation.DefaultCluster()}
}

func (r *row) run(class tune.Class) *sim.Result {
	return must(sim.Run(context.Background(), &r.scenario, r.service().Autoscaler(class)))
}

func printDefaults(title string, rows []row) {
	printHeading(title+": Headroom over the KPA", "Trace, concurrency, pod start", "Pod-seconds", "Mean wait", "p99 wait", "Pod starts", "KPA pods", "KPA mean wait")
	for _, r := range rows {
		ours, stock := r.run(tune.Headroom), r.run(tune.KPA)
		printRow(r.name, report.Ratio(ours.PodSeconds, stock.PodSeconds), report.Ratio(ours.Wait.Mean, stock.Wait.Mean),
			report.Ratio(ours.Wait.P99, stock.Wait.P99), report.Ratio(float64(ours.PodStarts), float64(stock.PodStarts)),
			fmt.Sprintf("%.1f", stock.MeanPods()), report.Seconds(stock.Wait.Mean))
	}
}

func printTuned(rows []row) {
	printHeading("Both tuned: the cheapest that meets a goal", "Trace, concurrency, pod start", "Goal", "Headroom pods", "KPA pods", "Ratio")
	for _, r := range rows {
		goals := []tune.Goal{{Measure: "mean", Seconds: r.run(tune.KPA).Wait.Mean}, {Measure: "p95", Seconds: 1}, {Measure: "p95", Seconds: 10}}
		ours, stock := r.search(tune.Headroom, goals), r.search(tune.KPA, goals)
		for _, goal := range goals {
			a, b := ours.Best(goal), stock.Best(goal)
			ratio := "-"
			if a != nil && b != nil {
				ratio = report.Ratio(a.Result.PodSeconds, b.Result.PodSeconds)
			}
			printRow(r.name, goal.Measure+" "+report.Seconds(goal.Seconds), meanPods(a), meanPods(b), ratio)
		}
	}
}

func (r *row) search(class tune.Class, goals []tune.Goal) *tune.Search {
	search := tune.NewSearch(class, r.service(), &r.scenario)
	for _, goal := range goals {
		if err := search.Run(context.Background(), goal, *runs, func(int) {}); err != nil {
			log.Fatal(err)
		}
	}
	return search
}

func meanPods(c *tune.Candidate) string {
	if c == nil {
		return "not met"
	}
	return fmt.Sprintf("%.1f", c.Result.MeanPods())
}

func printHeading(title string, columns ...string) {
	fmt.Printf("\n%s\n\n", title)
	printRow(columns...)
	fmt.Println(strings.Repeat("|---", len(columns)) + "|")
}

func printRow(cells ...string) { fmt.Println("|", strings.Join(cells, " | "), "|") }

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
