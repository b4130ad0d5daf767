// Package report shows simulated runs: as a table, as JSON and as a page of charts.
package report

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/internal/display"
	"github.com/headroom-autoscaler/headroom/pkg/internal/sim"
)

// The autoscalers' names in the output.
const (
	Headroom = "headroom"
	KPA      = "kpa"
)

// Simulation is one or two runs of the same scenario.
type Simulation struct {
	Service  string
	Scenario *sim.Scenario
	Runs     []Run
}

// Run is the result of one autoscaler.
type Run struct {
	Autoscaler string
	*sim.Result
}

// measure is one line of the summary.
type measure struct {
	name   string
	value  func(*sim.Result) float64
	format func(float64) string
}

var measures = []measure{
	{"Pod-seconds", func(r *sim.Result) float64 { return r.PodSeconds }, whole},
	{"Mean pods", (*sim.Result).MeanPods, func(v float64) string { return fmt.Sprintf("%.1f", v) }},
	{"Pod starts", func(r *sim.Result) float64 { return float64(r.PodStarts) }, whole},
	{"Mean wait", func(r *sim.Result) float64 { return r.Wait.Mean }, Seconds},
	{"p95 wait", func(r *sim.Result) float64 { return r.Wait.P95 }, Seconds},
	{"p99 wait", func(r *sim.Result) float64 { return r.Wait.P99 }, Seconds},
}

var unserved = measure{"Still waiting", func(r *sim.Result) float64 { return float64(r.Unserved) }, whole}

func whole(v float64) string { return strconv.FormatFloat(v, 'f', 0, 64) }

// Seconds shows a wait to about three digits, and to no less than a millisecond.
func Seconds(v float64) string {
	switch {
	case v == 0:
		return "0s"
	case v < 1:
		return fmt.Sprintf("%.3fs", v)
	case v < 10:
		return fmt.Sprintf("%.2fs", v)
	}
	return fmt.Sprintf("%.1fs", v)
}

// Ratio shows a over b.
func Ratio(a, b float64) string {
	if b == 0 {
		return "-"
	}
	return fmt.Sprintf("%.2f", a/b)
}

// describePods says in one line what a scenario's pods are like.
func describePods(s *sim.Scenario) string {
	slots := "no concurrency limit"
	if s.Slots > 0 {
		slots = fmt.Sprint("concurrency ", s.Slots)
	}
	return fmt.Sprintf("%s, pods start in %v and stop in %v", slots, s.StartTime, s.StopTime)
}

func (s *Simulation) headline() string {
	first := s.Runs[0]
	return fmt.Sprintf("%s over %v; %s", display.Count(first.Requests, "request"), first.Length.Round(time.Second), describePods(s.Scenario))
}

// summary is the side-by-side table, its heading first.
func (s *Simulation) summary() [][]string {
	heading, lines := []string{""}, measures
	for _, r := range s.Runs {
		heading = append(heading, strings.ToUpper(r.Autoscaler))
	}
	if slices.ContainsFunc(s.Runs, func(r Run) bool { return r.Unserved > 0 }) {
		lines = append(slices.Clone(measures), unserved)
	}
	compared := len(s.Runs) == 2
	if compared {
		heading = append(heading, "RATIO")
	}
	table := [][]string{heading}
	for _, m := range lines {
		row := []string{m.name}
		for _, r := range s.Runs {
			row = append(row, m.format(m.value(r.Result)))
		}
		if compared {
			row = append(row, Ratio(m.value(s.Runs[0].Result), m.value(s.Runs[1].Result)))
		}
		table = append(table, row)
	}
	return table
}

// WriteTable writes the summary for people.
func (s *Simulation) WriteTable(w io.Writer) error {
	table := display.NewTable(w)
	fmt.Fprintf(table, "%s\n\n", s.headline())
	for _, row := range s.summary() {
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	return table.Flush()
}
