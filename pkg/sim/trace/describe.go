package trace

import (
	"cmp"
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

func (t *Trace) warn(format string, args ...any) {
	t.Warnings = append(t.Warnings, fmt.Sprintf(format, args...))
}

// checkPlausible warns of figures that few services have, whatever they were read from.
func (t *Trace) checkPlausible() {
	const leastDuration, mostInFlight = 100 * time.Microsecond, 50_000
	mean := t.MeanDuration()
	switch inFlight := float64(len(t.Requests)) * mean.Seconds() / (t.Span() + mean).Seconds(); {
	case mean < leastDuration:
		t.warn("a mean duration of %v is shorter than almost any request's. Check the field and --duration-unit", mean)
	case inFlight > mostInFlight:
		t.warn("this comes to %.0f requests in flight on average. Check the fields and their units", inFlight)
	}
}

const giveUnit = "Give --duration-unit ms if it is in milliseconds, or s if it is not"

// describe says what the table has read, with its time as what, and what it has passed over.
func (t *table) describe(kind, what string) {
	read, format := t.trace, map[bool]string{true: "JSON", false: "CSV"}[t.separator == 0]
	read.Form, read.Fields = cmp.Or(t.form.name, kind+format), []string{fmt.Sprintf("%s from %s%s", what, t.time, t.arrivals.unitText())}
	read.Heeded = map[string]bool{
		arrivalRole.flag: !t.ended, endRole.flag: t.ended || t.end.found(), durationRole.flag: t.duration.found(), "--duration": true, "--where": true,
		"--arrival-unit": t.arrivals.count+t.ends.count > 0, "--duration-unit": t.durations.count > 0,
		"--decimal": t.arrivals.marked || t.ends.marked || t.durations.marked, "--date-order": t.arrivals.firstDay+t.ends.firstDay != "",
	}
	for _, n := range []*numbers{&t.arrivals.numbers, &t.durations} {
		if n.point.doubtLine != 0 && !n.point.decimal && t.separator != ',' && (n.semicolons || n.unmarked) {
			read.warn("line %d: the point in %q was read as a decimal mark. If it parts thousands, set --decimal comma", n.point.doubtLine, n.point.doubtText)
		}
	}
	if len(t.services) > 1 {
		read.warn("the requests are for more than one %s: %s. Choose one Service's with --where '%[1]s=VALUE', where * stands for any text",
			t.all.named(t.form.service...)[0].name, t.services)
	}
	if skipped := t.skipped + t.only.dropped; skipped > 0 {
		read.Notes = append(read.Notes, fmt.Sprintf("Skipped %s with no request's time and duration.", display.Count(skipped, "line")))
	}
	if t.where.dropped > 0 {
		read.Notes = append(read.Notes, fmt.Sprintf("--where left out %s.", display.Count(t.where.dropped, "row")))
	}
}

// describeRequests also looks for a wrong unit in a plain table, and for a clock too coarse for the requests.
func (t *table) describeRequests() {
	read, what := t.trace, "arrival"
	switch {
	case t.ended:
		what = "end"
	case !t.endKnown():
		what += " (assumed)"
	case endRole.names(t.time) || slices.Contains(t.form.end, t.time.name):
		read.warn("%s was read as the arrival. If it is the end of a request, give it with --end-column", t.time)
	}
	switch t.describe("", what); {
	case t.end.found():
		read.Fields = append(read.Fields, fmt.Sprintf("end from %s%s", t.end, t.ends.unitText()))
	case t.options.Duration > 0:
		read.Fields = append(read.Fields, "duration from --duration")
	default:
		read.Fields = append(read.Fields, fmt.Sprintf("duration from %s%s", t.duration, t.durations.unitText()))
	}
	// Milliseconds that are taken for seconds make long requests, and mostly whole numbers.
	if n := &t.durations; n.assumed && (n.sum >= 60*n.count || !n.fractions && n.sum >= 10*n.count) {
		read.warn("%s has no unit, and was read as seconds, with a mean of %.4g. %s", t.duration, n.sum/n.count, giveUnit)
	}
	n, span, count := &t.arrivals, read.Span(), len(read.Requests)
	switch undated, seconds := n.assumed && read.Start.IsZero(), read.origin.Seconds(); {
	case undated && n.fractions && seconds >= firstSerialDay && seconds <= lastSerialDay && span.Seconds() < maxDays:
		read.warn("%s was read as seconds, but looks like a spreadsheet's dates, which count days. If so, give --arrival-unit d", t.time)
	case undated && !n.fractions && span > day && span > time.Duration(count)*time.Minute:
		read.warn("%s has no unit, and was read as seconds. Give --arrival-unit ms if it is in milliseconds, or s if it is not", t.time)
	case !read.Start.IsZero() && read.MeanDuration() < time.Second && float64(count) > 2*(span.Seconds()+1) &&
		!slices.ContainsFunc(n.all, func(at time.Duration) bool { return at%time.Second != 0 }):
		read.warn("the times are whole seconds, so each second's requests come at once, which overstates waits. Export fractions if you can")
	}
	read.checkPlausible()
}

// unitText is that of the column's bare numbers, if it has any.
func (n *numbers) unitText() string {
	if n.count == 0 {
		return ""
	} else if n.assumed {
		return " in " + unitNames[n.used][0] + " (assumed)"
	}
	return " in " + unitNames[n.used][0]
}
