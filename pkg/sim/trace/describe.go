package trace

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
)

// Span is the time from the first arrival to the last.
func (t *Trace) Span() time.Duration {
	return t.Requests[len(t.Requests)-1].Arrival - t.Requests[0].Arrival
}

// MeanDuration is that of the requests.
func (t *Trace) MeanDuration() time.Duration {
	var sum float64
	for _, r := range t.Requests {
		sum += float64(r.Duration)
	}
	return time.Duration(sum / float64(len(t.Requests)))
}

// Describe says what was read, a sentence to a line.
func (t *Trace) Describe() []string {
	from := ""
	if !t.Start.IsZero() {
		from = t.Start.Format(" from 2006-01-02 15:04:05 MST")
	}
	return append([]string{
		fmt.Sprintf("Read %s: %s.", t.Form, strings.Join(t.Fields, ", ")),
		fmt.Sprintf("%s over %v%s, with a mean duration of %v.", display.Count(len(t.Requests), "request"), rounded(t.Span()), from, rounded(t.MeanDuration())),
	}, t.Notes...)
}

// rounded keeps about three digits.
func rounded(d time.Duration) time.Duration {
	unit := time.Nanosecond
	for unit < time.Second && d >= 1000*unit {
		unit *= 10
	}
	return d.Round(unit)
}

// checkPlausible warns of figures that few services have, whatever they were read from.
func (t *Trace) checkPlausible() {
	const leastDuration, mostInFlight = 100 * time.Microsecond, 50_000
	mean := t.MeanDuration()
	switch inFlight := float64(len(t.Requests)) * mean.Seconds() / (t.Span() + mean).Seconds(); {
	case mean < leastDuration:
		t.Warnings = append(t.Warnings, fmt.Sprintf("a mean duration of %v is shorter than almost any request's. Check the field and --duration-unit", mean))
	case inFlight > mostInFlight:
		t.Warnings = append(t.Warnings, fmt.Sprintf("this comes to %.0f requests in flight on average. Check the fields and their units", inFlight))
	}
}

func (t *table) warn(format string, args ...any) {
	t.warnings = append(t.warnings, fmt.Sprintf(format, args...))
}

// describe tells trace what the table has read, and what it has passed over.
func (t *table) describe(trace *Trace, form string, fields ...string) {
	for _, n := range []*numbers{&t.arrivals.numbers, &t.durations} {
		if n.point.doubtLine != 0 && !n.point.decimal && t.separator != ',' && (n.semicolons || n.unmarked) {
			t.warn("line %d: the point in %s was read as a decimal mark. If it parts thousands, set --decimal comma", n.point.doubtLine, display.Quote(n.point.doubtText))
		}
	}
	if len(t.services) > 1 {
		t.warn("the requests are for more than one %s: %s. Choose one Service's with --where '%[1]s=VALUE', where * stands for any text", t.serviceColumn.label, t.services)
	}
	trace.Form, trace.Fields = form, slices.DeleteFunc(fields, func(f string) bool { return f == "" })
	if t.skipped > 0 {
		trace.Notes = append(trace.Notes, fmt.Sprintf("Skipped %s with no request's time and duration.", display.Count(t.skipped, "line")))
	}
	if t.where.dropped > 0 {
		trace.Notes = append(trace.Notes, fmt.Sprintf("--where left out %s.", display.Count(t.where.dropped, "row")))
	}
	// Milliseconds that are taken for seconds make long requests, and mostly whole numbers.
	if n := &t.durations; n.assumed && (n.sum >= 60*n.count || !n.fractions && n.sum >= 10*n.count) {
		t.warn("%q has no unit, and was read as seconds, with a mean of %.4g. Give --duration-unit ms if it is in milliseconds, or s if it is not",
			t.duration.label, n.sum/n.count)
	}
	trace.Warnings = t.warnings
}

// The days of the years 2000 to 2099, as a spreadsheet counts them.
const firstSerialDay, lastSerialDay = 36526, 73050

// doubtArrivals looks for a wrong unit, and for a clock too coarse for the requests.
func (t *table) doubtArrivals(trace *Trace, origin time.Duration) {
	n, span, count := &t.arrivals.numbers, trace.Span(), len(trace.Requests)
	undated := n.assumed && trace.Start.IsZero()
	switch seconds := origin.Seconds(); {
	case undated && n.fractions && seconds >= firstSerialDay && seconds <= lastSerialDay && span.Seconds() < MaxLength.Hours()/24:
		t.warn("%q was read as seconds, but looks like a spreadsheet's dates, which count days. If so, give --arrival-unit d", t.time.label)
	case undated && !n.fractions && span > 24*time.Hour && span > time.Duration(count)*time.Minute:
		t.warn("%q has no unit, and was read as seconds. Give --arrival-unit ms if it is in milliseconds, or s if it is not", t.time.label)
	case !trace.Start.IsZero() && t.wholeSeconds && trace.MeanDuration() < time.Second && float64(count) > 2*(span.Seconds()+1):
		t.warn("the times are whole seconds, so each second's requests come at once, which overstates waits. Export fractions if you can")
	}
	if stem, _ := splitUnit(t.time.label); !t.ended && slices.Contains(endRole.names[0], stem) {
		t.warn("%q was read as the arrival. If it is the end of a request, give it with --end-column", t.time.label)
	}
}

// describe is empty for a column that was not found.
func (c column) describe(what, unit string) string {
	if !c.found() {
		return ""
	}
	return fmt.Sprintf(`%s from "%s"%s`, what, c.label, unit)
}

func (t *table) durationText(what string) string {
	if t.options.Duration > 0 {
		return what + " from --duration"
	}
	return t.duration.describe(what, t.durations.unitText())
}

// unitText is that of the column's bare numbers, if it has any.
func (n *numbers) unitText() string {
	switch {
	case n.count == 0:
		return ""
	case n.assumed:
		return " in " + unitName(n.used) + " (assumed)"
	}
	return " in " + unitName(n.used)
}

func unitName(unit time.Duration) string {
	return map[time.Duration]string{
		time.Nanosecond: "ns", time.Microsecond: "µs", time.Millisecond: "ms", time.Second: "s", time.Minute: "minutes", time.Hour: "hours", day: "days",
	}[unit]
}
