package advice

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/usage/cost"
)

// Advice is the ranked Rows of some namespaces.
type Advice struct {
	Time time.Time `json:"time"`
	// Observing is set where Headroom only observes, and so estimates the waits.
	Observing bool   `json:"observing,omitempty"`
	Currency  string `json:"currency,omitempty"`
	Rows      []Row  `json:"services"`

	Price cost.Price `json:"-"`
}

// Column is a measure, as people are shown it.
type Column struct {
	Title  string
	Of     func(*Figures) float64
	Format func(float64) string
}

// Columns leaves out those that have nothing to show.
func (a *Advice) Columns() []Column {
	columns := []Column{{"Pod-hours", func(f *Figures) float64 { return f.PodHours }, cost.FormatHours}}
	if a.HasGPUs() {
		columns = append(columns, Column{"GPU-hours", func(f *Figures) float64 { return f.GPUHours }, cost.FormatHours})
	}
	if a.Price.IsSet() {
		columns = append(columns, Column{"Cost", func(f *Figures) float64 { return f.Cost }, a.Price.Format})
	}
	return append(columns,
		Column{"Cold starts", func(f *Figures) float64 { return f.ColdStarts }, formatCount},
		Column{"Time slow", func(f *Figures) float64 { return f.SlowSeconds }, formatSeconds})
}

// HasGPUs reports whether any pod held one.
func (a *Advice) HasGPUs() bool {
	holds := func(s *Side) bool { return s != nil && s.PerDay.GPUHours > 0 }
	return slices.ContainsFunc(a.Rows, func(r Row) bool { return holds(r.Before) || holds(r.After) })
}

// Cell sets a Row's figure before beside that after. It is empty if there is nothing in either.
func (c Column) Cell(r *Row) string {
	switch {
	case r.After == nil, c.Of(&r.After.PerDay) == 0 && (r.Before == nil || c.Of(&r.Before.PerDay) == 0):
		return ""
	case r.Before == nil:
		return c.Format(c.Of(&r.After.PerDay))
	}
	return c.Format(c.Of(&r.Before.PerDay)) + " -> " + c.Format(c.Of(&r.After.PerDay))
}

func formatCount(n float64) string {
	if n > 0 && n < 9.95 {
		return fmt.Sprintf("%.1f", n)
	}
	return fmt.Sprintf("%.0f", n)
}

func formatSeconds(seconds float64) string {
	switch {
	case seconds < 100:
		return fmt.Sprintf("%.0fs", seconds)
	case seconds < 100*60:
		return fmt.Sprintf("%.0fm", seconds/60)
	case seconds < 48*3600:
		return fmt.Sprintf("%.1fh", seconds/3600)
	}
	return fmt.Sprintf("%.1fd", seconds/Day.Seconds())
}

// Data says how much a Row rests on.
func (r *Row) Data() string {
	amount := func(s *Side) string {
		return formatSeconds(s.Seconds) + ", " + display.Count(int(s.Requests), "request")
	}
	switch {
	case r.After == nil:
		return ""
	case r.Verdict != Moved:
		return amount(r.Before)
	case r.Before == nil:
		return amount(r.After) + ", none from before"
	}
	return amount(r.Before) + " -> " + amount(r.After)
}

// Settings lists a Row's annotations, without their prefix.
func (r *Row) Settings() string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(r.Annotations)) {
		pairs = append(pairs, strings.TrimPrefix(key, annotation.Prefix)+"="+r.Annotations[key])
	}
	return shellWords(pairs...)
}

// Heading says what the figures are.
func (a *Advice) Heading() string {
	text := "A day under the present autoscaler -> under Headroom"
	if a.Price.IsSet() {
		text += ", at " + a.Price.String()
	}
	return text + "."
}

// Group is some Services, and what they come to together.
type Group struct {
	Title         string
	Before, After Figures
}

// Groups has one for the Services that would gain and one for those that have moved, if there are any.
func (a *Advice) Groups() (groups []Group) {
	if before, after, n := Total(a.Rows, Gain); n > 0 {
		groups = append(groups, Group{fmt.Sprintf("%d of %s would gain", n, display.Count(len(a.Rows), "Service")), before, after})
	}
	if before, after, n := Total(a.Rows, Moved); n > 0 {
		groups = append(groups, Group{display.Count(n, "Service") + " moved", before, after})
	}
	return groups
}

// Summary has a sentence for each Group.
func (a *Advice) Summary() (sentences []string) {
	for _, g := range a.Groups() {
		var changes []string
		for _, c := range a.Columns() {
			if was, is := c.Of(&g.Before), c.Of(&g.After); was > 0 || is > 0 {
				changes = append(changes, fmt.Sprintf("%s %s -> %s", strings.Replace(strings.ToLower(c.Title), "gpu", "GPU", 1), c.Format(was), c.Format(is)))
			}
		}
		sentences = append(sentences, fmt.Sprintf("%s. A day: %s.", g.Title, strings.Join(changes, ", ")))
	}
	return sentences
}

// Caveats say how far the figures can be trusted.
func (a *Advice) Caveats() (sentences []string) {
	brief := func(s *Side) bool { return s != nil && s.Seconds < Day.Seconds() }
	if n := len(slices.DeleteFunc(slices.Clone(a.Rows), func(r Row) bool { return !brief(r.Before) && !brief(r.After) })); n > 0 {
		sentences = append(sentences, fmt.Sprintf("The figures of %s are scaled up from less than a day, and may miss the busiest hours.", display.Count(n, "Service")))
	}
	if slices.ContainsFunc(a.Rows, func(r Row) bool { return r.After != nil && r.Verdict != Moved }) {
		sentences = append(sentences, "Until a Service has moved, Headroom's figures are modelled from its real requests.")
	}
	if slices.ContainsFunc(a.Rows, func(r Row) bool { return r.Before != nil && r.Verdict == Moved }) {
		sentences = append(sentences, "For a Service that has moved, both are measured, but at different times: compare the requests too. "+
			"The time after includes the move's own second set of pods.")
	}
	return sentences
}
