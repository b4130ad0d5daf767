package report

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/sim"
	"github.com/headroom-autoscaler/headroom/pkg/sim/tune"
	"github.com/headroom-autoscaler/headroom/pkg/usage/cost"
)

// month is the time that a budget is usually for.
const month = 30 * 24 * time.Hour

// Costing turns a Service's pods into hours and money.
type Costing struct {
	// GPUs is what each pod holds.
	GPUs  float64
	Price cost.Price
}

func (c *Costing) hours(r *sim.Result) cost.Hours { return cost.Of(r.PodSeconds, c.GPUs) }

func (c *Costing) monthly(meanPods float64) cost.Hours {
	return cost.Of(meanPods*month.Seconds(), c.GPUs)
}

// costJSON is the part of figures that a Costing gives.
type costJSON struct {
	PodHours float64 `json:"podHours"`
	GPUHours float64 `json:"gpuHours,omitempty"`
	// Cost is absent with no price.
	Cost     *float64 `json:"cost,omitempty"`
	Currency string   `json:"currency,omitempty"`
}

func (c *Costing) json(r *sim.Result) costJSON {
	hours := c.hours(r)
	j := costJSON{PodHours: micros(hours.Pod), GPUHours: micros(hours.GPU), Currency: c.Price.Currency}
	if money := micros(c.Price.For(hours)); c.Price.IsSet() {
		j.Cost = &money
	}
	return j
}

// costMeasures are the lines of the summary that a budget is written in.
func (s *Simulation) costMeasures() []measure {
	lines := []measure{{"Pod-hours", func(r *Run) float64 { return r.hours(r.Result).Pod }, cost.FormatHours}}
	if slices.ContainsFunc(s.Runs, func(r Run) bool { return r.GPUs > 0 }) {
		lines = append(lines, measure{"GPU-hours", func(r *Run) float64 { return r.hours(r.Result).GPU }, cost.FormatHours})
	}
	if price := &s.Runs[0].Price; price.IsSet() {
		lines = append(lines,
			measure{"Cost", func(r *Run) float64 { return price.For(r.hours(r.Result)) }, price.Format},
			measure{"Cost of 30 such days", func(r *Run) float64 { return price.For(r.monthly(r.MeanPods())) }, price.Format})
	}
	return lines
}

// meanPods is over the whole trace.
func meanPods(c *tune.Candidate) float64 {
	if c.HeldOut == nil {
		return c.Result.MeanPods()
	}
	return (c.Result.PodSeconds + c.HeldOut.PodSeconds) / max(c.Result.Length+c.HeldOut.Length, time.Second).Seconds()
}

// writeCost sets the recommendation beside what the Service costs today.
func (t *Tuning) writeCost(out io.Writer) {
	recommended := t.Headroom.Best
	if t.Headroom.Safer != nil {
		recommended = t.Headroom.Safer
	}
	if recommended == nil {
		return
	}
	today, class := t.Headroom.Current, "Headroom"
	if t.OnKPA {
		today, class = t.KPA.Current, "KPA"
	}
	before, after := t.monthly(meanPods(today)), t.monthly(meanPods(recommended))
	fmt.Fprintf(out, "\nFor 30 days of such traffic, scaled from %v:\n\tTODAY (%s)\tRECOMMENDED\tCHANGE\n",
		t.Scenario.Length().Round(time.Second), strings.ToUpper(class))
	row := func(name string, before, after float64, format func(float64) string) {
		sign := "+"
		if after < before {
			sign = "-"
		}
		fmt.Fprintf(out, "%s\t%s\t%s\t%s%s\n", name, format(before), format(after), sign, format(math.Abs(after-before)))
	}
	row("Pod-hours", before.Pod, after.Pod, cost.FormatHours)
	if t.GPUs > 0 {
		row("GPU-hours", before.GPU, after.GPU, cost.FormatHours)
	}
	if t.Price.IsSet() {
		row("Cost", t.Price.For(before), t.Price.For(after), t.Price.Format)
	}
}
