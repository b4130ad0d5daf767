package trace

import (
	"slices"
	"time"
)

// form is a log whose fields and units are known.
type form struct {
	name string
	// A record is of this form if it has duration, and one of marks.
	marks    []string
	duration string
	// unit is that of its durations, where they are bare numbers.
	unit time.Duration
	// arrival or end lists the fields that may have its time; the first that is there counts.
	arrival, end []string
	// request is blank in a record of something else, and service tells one Service's rows from another's.
	request, service string
	// untimed is the way out for a log that has none of those times.
	untimed string
}

// stampField is the time that `kubectl logs --timestamps` puts before a line,
// which is when the line was written.
const stampField = "kubectl.timestamp"

var (
	logForms = []*form{
		{
			name: "Cloud Run's request log", marks: []string{"resource.labels.revision_name", "resource.labels.service_name"},
			arrival: []string{"timestamp"}, duration: "httpRequest.latency", unit: time.Second, service: "resource.labels.service_name",
		},
		{
			name: "Serving's request log", marks: []string{"traceId"},
			end: []string{stampField, "time", "timestamp", "@timestamp"}, duration: "httpRequest.latency", unit: time.Second,
			untimed: "its default template has no time: get the log with 'kubectl logs --timestamps'",
		},
		{
			name: "an Envoy or Istio access log", marks: []string{"response_flags", "upstream_service_time", "upstream_host", "upstream_cluster"},
			arrival: []string{"start_time"}, duration: "duration", unit: time.Millisecond, request: "method", service: "authority",
		},
	}
	tableForms = []*form{
		{name: "JMeter's results", marks: []string{"label", "threadName", "responseCode"}, arrival: []string{"timeStamp"}, duration: "elapsed", unit: time.Millisecond},
	}
)

// formOf returns the form that has these fields, or nil.
func formOf(forms []*form, names []string) *form {
	has := func(name string) bool { return slices.Contains(names, name) }
	for _, f := range forms {
		if has(f.duration) && slices.ContainsFunc(f.marks, has) && (f.untimed != "" || slices.ContainsFunc(f.arrival, has)) {
			return f
		}
	}
	return nil
}

// choose puts the form's own fields in the place of those that no flag has chosen.
func (f *form) choose(names []string, o Options, arrivals, ends, durations []column) (_, _, _ []column) {
	named := func(wanted ...string) []column {
		for _, w := range wanted {
			if found := columnsWhere(names, func(_ int, name string) bool { return name == w }); found != nil {
				return found
			}
		}
		return nil
	}
	if o.ArrivalColumn+o.EndColumn == "" {
		arrivals, ends = named(f.arrival...), named(f.end...)
	}
	if o.DurationColumn == "" {
		durations = named(f.duration)
	}
	for i := range durations {
		if durations[i].unit == 0 {
			durations[i].unit = f.unit
		}
	}
	return arrivals, ends, durations
}
