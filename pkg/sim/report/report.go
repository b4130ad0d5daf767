// Package report shows simulated runs: as a table, as JSON and as a page of charts.
package report

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand/goal"
	"github.com/headroom-autoscaler/headroom/pkg/sim"
	"github.com/headroom-autoscaler/headroom/pkg/sim/trace"
)

// The autoscalers' names in the output.
const (
	Headroom = "headroom"
	KPA      = "kpa"
)

// Simulation is one or two runs of the same traffic.
type Simulation struct {
	Service string
	// Input is nil unless the traffic was recorded.
	Input *trace.Trace
	// Start is the wall clock at time 0, or zero.
	Start time.Time
	Runs  []Run
	// Services has the Simulation of each, if this is the sum of several.
	Services []Simulation
}

// Run is the result of one autoscaler on one Service.
type Run struct {
	Autoscaler string
	// Name is set where the Services differ.
	Name        string
	Annotations []string
	Scenario    *sim.Scenario
	// Goal is the Service's own, if it has one.
	Goal goal.Goal
	Costing
	*sim.Result
}

// heading tells it from the other run.
func (r *Run) heading() string {
	if r.Name == "" {
		return strings.ToUpper(r.Autoscaler)
	}
	return fmt.Sprintf("%s (%s)", display.Printable(r.Name), strings.ToUpper(r.Autoscaler))
}

// measure is one line of the summary.
type measure struct {
	name   string
	value  func(*Run) float64
	format func(float64) string
}

var measures = []measure{
	{"Pod-seconds", func(r *Run) float64 { return r.PodSeconds }, whole},
	{"Mean pods", (*Run).MeanPods, func(v float64) string { return fmt.Sprintf("%.1f", v) }},
	{"Pod starts", func(r *Run) float64 { return float64(r.PodStarts) }, whole},
	{"Mean wait", func(r *Run) float64 { return r.Wait.Mean }, Seconds},
	{"p95 wait", func(r *Run) float64 { return r.Wait.P95 }, Seconds},
	{"p99 wait", func(r *Run) float64 { return r.Wait.P99 }, Seconds},
}

// latencies are left out for Steps, whose requests end when they are told to.
var latencies = []measure{
	{"Mean latency", func(r *Run) float64 { return r.Latency.Mean }, Seconds},
	{"p95 latency", func(r *Run) float64 { return r.Latency.P95 }, Seconds},
	{"p99 latency", func(r *Run) float64 { return r.Latency.P99 }, Seconds},
}

// failures are shown only where a run has any.
var failures = []measure{
	{"Cold starts", func(r *Run) float64 { return float64(r.ColdStarts) }, whole},
	{"Retries", func(r *Run) float64 { return float64(r.Retries) }, whole},
	{"Timed out", func(r *Run) float64 { return float64(r.TimedOut) }, whole},
	{"Gave up", func(r *Run) float64 { return float64(r.GaveUp) }, whole},
	{"Still waiting", func(r *Run) float64 { return float64(r.Unserved) }, whole},
}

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
	start := s.StartTime.String()
	if s.StartSpread > 0 {
		start = fmt.Sprintf("%v to %v", s.StartTime-s.StartSpread, s.StartTime+s.StartSpread)
	}
	return fmt.Sprintf("%s, pods start in %s and stop in %v%s", slots, start, s.StopTime, describeApp(s.App))
}

func describeApp(a sim.App) (text string) {
	if a.Cores > 0 {
		text += fmt.Sprintf(", a pod serves %g at full speed", a.Cores)
	}
	if a.Slowdown > 0 {
		text += fmt.Sprintf(", each further request slows a pod by %.4g%%", 100*a.Slowdown)
	}
	if a.BackendLimit > 0 {
		text += fmt.Sprintf(", all pods together serve %g at full speed", a.BackendLimit)
	}
	return text
}

// timed reports whether its requests have a length of their own.
func (s *Simulation) timed() bool { return len(s.Runs[0].Scenario.Steps) == 0 }

func (s *Simulation) headline() string {
	first, pods := s.Runs[0], describePods(s.Runs[0].Scenario)
	if s.Services != nil {
		pods = s.Service + " together"
	} else if last := s.Runs[len(s.Runs)-1]; last.Scenario.Slots != first.Scenario.Slots {
		pods += fmt.Sprintf("; %s has containerConcurrency %d", display.Printable(last.Name), last.Scenario.Slots)
	}
	if first.Price.IsSet() {
		pods += "; " + first.Price.String()
	}
	return fmt.Sprintf("%s over %v; %s", display.Count(first.Requests, "request"), first.Length.Round(time.Second), pods)
}

// summary is the side-by-side table, its heading first.
func (s *Simulation) summary() [][]string {
	heading, lines := []string{""}, slices.Concat(s.costMeasures(), measures)
	for _, r := range s.Runs {
		heading = append(heading, r.heading())
	}
	if s.timed() {
		lines = append(lines, latencies...)
	}
	if !s.Runs[0].Scenario.Service.Plain() {
		lines = append(lines, measure{"Most pods", func(r *Run) float64 { return float64(r.MostPods) }, whole})
	}
	for _, m := range failures {
		if slices.ContainsFunc(s.Runs, func(r Run) bool { return m.value(&r) > 0 }) {
			lines = append(lines, m)
		}
	}
	compared := len(s.Runs) == 2
	if compared {
		heading = append(heading, "RATIO")
	}
	table := [][]string{heading}
	for _, m := range lines {
		row := []string{m.name}
		for _, r := range s.Runs {
			row = append(row, m.format(m.value(&r)))
		}
		if compared {
			row = append(row, Ratio(m.value(&s.Runs[0]), m.value(&s.Runs[1])))
		}
		table = append(table, row)
	}
	return append(table, s.goalRows()...)
}

// WriteTable writes the summary for people.
func (s *Simulation) WriteTable(w io.Writer) error {
	for i, section := range s.sections() {
		table := display.NewTable(w)
		if i > 0 {
			fmt.Fprintln(table)
		}
		fmt.Fprintf(table, "%s\n\n", section.Headline)
		for _, row := range section.Summary {
			fmt.Fprintln(table, strings.Join(row, "\t"))
		}
		if err := table.Flush(); err != nil {
			return err
		}
		if err := section.of.writeRevisions(w); err != nil {
			return err
		}
	}
	return nil
}
