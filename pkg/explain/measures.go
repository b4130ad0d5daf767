package explain

import (
	"fmt"
	"slices"

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

// Measure is the part in a Decision of the metric, or of one of the extra-metrics.
type Measure struct {
	Name string `json:"name"`
	// Unit is "percent", "millicores" or "bytes" for CPU and memory, and otherwise absent.
	Unit string `json:"unit,omitempty"`
	// Value is the sum over the pods, and absent while there is no reading.
	Value *float64 `json:"value,omitempty"`
	// Target is one pod's share of Value.
	Target float64 `json:"target"`
	Demand int32   `json:"demand"`
	// Wins is set on the first with the largest Demand.
	Wins bool `json:"wins,omitempty"`
	// Fault says why some pods, or all, have no reading.
	Fault string `json:"fault,omitempty"`
}

var unitNames = map[observe.Unit]string{observe.Percent: "percent", observe.Millicores: "millicores", observe.Bytes: "bytes"}

// Measures returns the metric and then each extra measure; nil where the metric is alone.
func (f *Facts) Measures() []Measure {
	if len(f.Plan.Measures) == 0 {
		return nil
	}
	z, newest := &f.Settings.Sizing, f.Plan.Load.Newest
	all := []Measure{{Name: metricName(z.Metric), Value: &newest, Target: z.Target, Demand: f.Plan.Decision.OfMetric}}
	if m, polled := z.Polled(); polled {
		all[0].Unit = unitNames[m.Unit]
	}
	winner := 0
	for _, r := range f.Plan.Measures {
		m := Measure{Name: r.Name, Unit: unitNames[r.Unit], Target: r.Target, Demand: r.Pods, Fault: r.Fault.Text}
		if r.Measured > 0 {
			m.Value = &r.Value
		}
		if m.Demand > all[winner].Demand {
			winner = len(all)
		}
		all = append(all, m)
	}
	all[winner].Wins = true
	return all
}

// decidedBy is the rule in words, or the name of the extra measure that decided the count.
func (d *Decision) decidedBy(rule string) string {
	if i := slices.IndexFunc(d.Measures, func(m Measure) bool { return m.Wins }); i >= 0 && rule == string(rules.ByExtraMetric) {
		return d.Measures[i].Name
	}
	return ruleInWords(rules.Reason(rule), d.By)
}

// measureSteps has a step for each extra measure. The winner comes last, so that it is the one marked.
func (f *Facts) measureSteps() []Step {
	var steps []Step
	count, largest := f.Plan.Decision.OfMetric, f.Plan.Decision.Ranged
	results := slices.Clone(f.Plan.Measures)
	if i := slices.IndexFunc(results, func(r scaler.MeasureResult) bool { return r.Pods == largest }); i >= 0 && largest > count {
		results = append(slices.Delete(results, i, i+1), f.Plan.Measures[i])
	}
	for _, r := range results {
		count = max(count, r.Pods)
		steps = append(steps, Step{Rule: string(rules.ByExtraMetric), Pods: count, Text: f.describeMeasure(&r)})
	}
	return steps
}

func (f *Facts) describeMeasure(r *scaler.MeasureResult) string {
	text := r.Name + " has no reading"
	if r.Measured > 0 {
		text = fmt.Sprintf("%s is %s across %s", r.Name, amount(r.Unit, r.Value), pods(r.Measured))
	}
	silent := f.World.Ready - r.Measured
	if r.Measured > 0 && silent > 0 {
		text += fmt.Sprintf(", and unknown on %d more", silent)
	}
	needed := demand.Pods(r.Value, r.Target)
	switch {
	case r.Pods == 0 && r.Measured == 0:
		return text
	case r.Pods == 0 && needed > 0:
		return text + ", which keeps no pod without a request"
	case r.Pods == needed:
		return fmt.Sprintf("%s: %s needed, at %s a pod", text, pods(r.Pods), amount(r.Unit, r.Target))
	case r.Pods < needed:
		return fmt.Sprintf("%s: %s kept to finish the work", text, pods(r.Pods))
	case silent > 0:
		return fmt.Sprintf("%s: %s kept, as a pod with no reading counts as busy", text, pods(r.Pods))
	}
	return fmt.Sprintf("%s: %s kept, as it may have been higher in the last %s", text, pods(r.Pods), duration(f.Settings.Sizing.Window))
}

func amount(unit observe.Unit, x float64) string {
	switch unit {
	case observe.Percent:
		return fmt.Sprintf("%.0f%%", x)
	case observe.Millicores:
		return fmt.Sprintf("%.0fm", x)
	case observe.Bytes:
		return fmt.Sprintf("%.0fMi", x/(1<<20))
	}
	return number(x)
}
