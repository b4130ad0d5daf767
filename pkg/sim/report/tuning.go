package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/sim"
	"github.com/headroom-autoscaler/headroom/pkg/sim/trace"
	"github.com/headroom-autoscaler/headroom/pkg/sim/tune"
)

// frontierRows is how much of a frontier the text shows. The JSON has all of it.
const frontierRows = 7

// Tuning is the tuner's answer on a scenario.
type Tuning struct {
	Scenario *sim.Scenario
	*tune.Answer
	// Component is that of an InferenceService, or empty for a Knative Service.
	Component string
	Input     *trace.Trace
	Costing
	// OnKPA is set if the Service, as it is written, is not Headroom's.
	OnKPA bool
	// TooShort is set if the trace's beginning decides its figures. Unless GoalGiven is set, that includes the goal.
	TooShort, GoalGiven bool
}

// WriteText writes the answer for people: what to paste, how it compares, and the frontiers.
func (t *Tuning) WriteText(w io.Writer) error {
	out := display.NewTable(w)
	fmt.Fprintf(out, "Goal: a %v. %s; %s.\n", t.Goal, display.Count(len(t.Scenario.Requests), "request"), describePods(t.Scenario))
	if t.Split > 0 {
		fmt.Fprintf(out, "Tuned on the first %v, and checked on the rest.\n", t.Split)
	}
	if t.KeepsTarget {
		fmt.Fprintln(out, "The target, its utilization and the window are left alone. These pods take more requests than their target with no wait,")
		fmt.Fprintln(out, "so fewer of them would look free. To tune those too, give --cores or --slowdown, and a goal such as latency:p95=1s.")
	}
	if t.TooShort && !t.GoalGiven {
		fmt.Fprintln(out, "\nThe trace is too short to recommend from. These figures hold for it alone.")
		t.writeComparison(out)
		return out.Flush()
	}
	t.writeAdvice(out)
	t.writeComparison(out)
	t.writeCost(out)
	t.writeFrontier(out, "Headroom", &t.Headroom)
	t.writeFrontier(out, "the KPA", &t.KPA)
	return out.Flush()
}

func (t *Tuning) writeAdvice(out io.Writer) {
	best := t.Headroom.Best
	if best == nil {
		return
	}
	place, write := "spec.template.metadata.annotations", writeAnnotations
	if t.Component != "" {
		place, write = "spec."+t.Component, writeComponent
	}
	fmt.Fprintf(out, "\nThe cheapest settings found, for %s:\n\n", place)
	write(out, best.Settings)
	switch {
	case best.HeldOut == nil:
	case t.Goal.MetBy(best.HeldOut):
		fmt.Fprintln(out, "\nThey meet the goal on the held-out part too.")
	case t.Headroom.Safer == nil:
		fmt.Fprintln(out, "\nThey MISS the goal on the held-out part, and so do the dearer ones that were checked. Tune on a longer trace.")
	default:
		fmt.Fprint(out, "\nThey MISS the goal on the held-out part. These safer ones were picked because they meet it on both:\n\n")
		write(out, t.Headroom.Safer.Settings)
	}
}

// writeComponent gives min-scale as a field, because KServe drops the annotation.
func writeComponent(out io.Writer, settings []tune.Setting) {
	settings = slices.Clone(settings)
	if i := slices.IndexFunc(settings, func(s tune.Setting) bool { return s.Key == "min-scale" }); i >= 0 {
		fmt.Fprintf(out, "    minReplicas: %s\n", cmp.Or(settings[i].Value, "0"))
		settings = slices.Delete(settings, i, i+1)
	}
	fmt.Fprintln(out, "    annotations:")
	writeAnnotations(out, settings)
}

func writeAnnotations(out io.Writer, settings []tune.Setting) {
	fmt.Fprintf(out, "        %sclass: %s\n", annotation.Prefix, tune.Headroom)
	var unset []string
	for _, s := range settings {
		if s.Value == "" {
			unset = append(unset, s.Key)
		} else {
			fmt.Fprintf(out, "        %s%s: %q\n", annotation.Prefix, s.Key, s.Value)
		}
	}
	if len(unset) > 0 {
		fmt.Fprintf(out, "        # Leave out: %s\n", strings.Join(unset, ", "))
	}
}

func (t *Tuning) writeComparison(out io.Writer) {
	fmt.Fprintf(out, "\n\tMEAN PODS\t%s", t.timeHeadings(""))
	if t.Split > 0 {
		fmt.Fprintf(out, "\tHELD-OUT PODS\t%s", t.timeHeadings("HELD-OUT "))
	}
	fmt.Fprintln(out)
	row := func(name string, c *tune.Candidate) {
		switch {
		case c == nil:
			fmt.Fprintf(out, "%s\t-\tgoal not met\n", name)
		case c.HeldOut == nil:
			fmt.Fprintf(out, "%s\t%s\n", name, t.cells(c.Result))
		default:
			fmt.Fprintf(out, "%s\t%s\t%s\n", name, t.cells(c.Result), t.cells(c.HeldOut))
		}
	}
	class := func(name string, o *tune.Outcome) {
		row(name+", tuned", o.Best)
		if o.Safer != nil {
			row(name+", safer", o.Safer)
		}
		row(name+", as given", o.Current)
	}
	class("Headroom", &t.Headroom)
	if t.Pursued != nil {
		row("Headroom, "+t.Pursued.Settings[0].Key, t.Pursued)
	}
	class("KPA", &t.KPA)
	if t.Pursued != nil {
		own := t.Pursued.Settings[0]
		fmt.Fprintf(out, "\n%s needs no search, and keeps tuning itself as the traffic changes: %s%s: %q\n", own.Key, annotation.Prefix, own.Key, own.Value)
	}
}

// showsLatency reports whether the latency is the goal, or is more than the wait and the trace's own durations.
func (t *Tuning) showsLatency() bool { return t.Goal.Latency || t.Scenario.App.Slows() }

func (t *Tuning) cells(r *sim.Result) string {
	cells := fmt.Sprintf("%.1f\t%s", r.MeanPods(), Seconds(t.Goal.In(r.Wait)))
	if t.showsLatency() {
		cells += "\t" + Seconds(t.Goal.In(r.Latency))
	}
	return cells
}

// timeHeadings are those of the cells after the pods.
func (t *Tuning) timeHeadings(prefix string) string {
	measure := prefix + strings.ToUpper(t.Goal.Measure())
	if t.showsLatency() {
		return measure + " WAIT\t" + measure + " LATENCY"
	}
	return measure + " WAIT"
}

func (t *Tuning) writeFrontier(out io.Writer, name string, o *tune.Outcome) {
	fmt.Fprintf(out, "\nCost against %s for %s, from %d settings (* is the cheapest within the goal):\n", t.Goal.Kind(), name, o.Tried)
	fmt.Fprintf(out, "  MEAN PODS\t%s\tSETTINGS\n", t.timeHeadings(""))
	shown := append(tune.Spread(o.Frontier, frontierRows), o.Best)
	for _, c := range o.Frontier {
		if !slices.Contains(shown, c) {
			continue
		}
		var settings []string
		for _, s := range c.Settings {
			if s.Value != "" {
				settings = append(settings, s.Key+"="+s.Value)
			}
		}
		mark := " "
		if c == o.Best {
			mark = "*"
		}
		fmt.Fprintf(out, "%s %s\t%s\n", mark, t.cells(c.Result), strings.Join(settings, " "))
	}
}
