package trace

import (
	"slices"
	"strings"
	"time"
)

// form is a file whose fields and units are known. In each list of fields, the first that is there counts.
type form struct {
	name string
	// A file is of this form if it has one of marks, its duration, its time and the field of only.
	marks    []string
	duration string
	// unit is that of its durations, where they are bare numbers.
	unit time.Duration
	// Its time is a request's arrival, or its end, or either.
	arrival, end, either []string
	// only is a --where that holds for requests, and request a field that is blank in a record of something else.
	only, request string
	// service tells one Service's rows from another's.
	service []string
	// untimed is the way out for a file that has no time, and unmeasured for one whose durations are of no use.
	untimed, unmeasured string
}

// stampField is the time that `kubectl logs --timestamps` puts before a line, which is when the line was written.
const stampField = "kubectl.timestamp"

var forms = []form{{
	name: "Cloud Run's request log", marks: []string{"resource.labels.revision_name", "resource.labels.service_name"},
	arrival: []string{"timestamp"}, duration: "httpRequest.latency", unit: time.Second, service: []string{"resource.labels.service_name"},
}, {
	name: "Serving's request log", marks: []string{"traceId"},
	end: []string{stampField, "time", "timestamp", "@timestamp"}, duration: "httpRequest.latency", unit: time.Second,
	untimed: "its default template has no time: get the log with 'kubectl logs --timestamps'",
}, {
	name: "an Envoy or Istio access log", marks: []string{"response_flags", "upstream_service_time", "upstream_host", "upstream_cluster"},
	arrival: []string{"start_time"}, duration: "duration", unit: time.Millisecond, request: "method", service: []string{"authority", ":authority"},
}, {
	name: "Contour's access log", marks: []string{"response_flags", "upstream_service_time", "upstream_cluster"},
	arrival: []string{"@timestamp", "ts"}, duration: "duration", unit: time.Millisecond, request: "method", service: []string{"authority"},
}, {
	name: "Traefik's access log", marks: []string{"RequestHost", "RequestMethod", "RouterName", "ServiceName", "DownstreamStatus", "OriginDuration"},
	arrival: []string{"StartUTC", "StartLocal"}, duration: "Duration", unit: time.Nanosecond, service: []string{"RequestHost", "RouterName"},
}, {
	name: "Caddy's access log", marks: []string{"request.host", "request.uri"}, only: "logger=http.log.access*",
	end: []string{"ts"}, duration: "duration", unit: time.Second, service: []string{"request.host"},
}, {
	name:  "an nginx access log",
	marks: []string{"msec", "time_iso8601", "time_local", "body_bytes_sent", "upstream_response_time", "upstream_addr", "http_user_agent"},
	end:   []string{"msec", stampField, "time_iso8601", "time_local", "time", "timestamp", "@timestamp"}, duration: "request_time", unit: time.Second,
	service: []string{"host", "vhost", "http_host", "server_name", "proxy_upstream_name"},
}, {
	name: "k6's results", marks: []string{"type"}, only: "metric=*_req_duration",
	end: []string{"data.time"}, duration: "data.value", unit: time.Millisecond,
}, {
	name: "k6's results", marks: []string{"metric_name"}, only: "metric_name=*_req_duration",
	end: []string{"timestamp"}, duration: "metric_value", unit: time.Millisecond,
}, {
	name: "JMeter's results", marks: []string{"label", "threadName", "responseCode"},
	arrival: []string{"timeStamp"}, duration: "elapsed", unit: time.Millisecond,
}, {
	name: "Locust's history", marks: []string{"Total Request Count"}, only: "Name=Aggregated", either: []string{"Timestamp"},
	unmeasured: "its response times are running figures for the whole test, not those of a step: give every request a length with --duration",
}, {
	name: "InfluxDB's CSV", marks: []string{"_value"}, either: []string{"_time"}, service: []string{"_field"},
}}

// formOf returns the form that has these columns, or the zero form. A log passes the cells of a record, which must be of a request.
func formOf(all columns, cells []string) form {
	has := func(names ...string) bool { return slices.Equal(names, []string{""}) || all.named(names...) != nil }
	for _, f := range forms {
		field, value, _ := strings.Cut(f.only, "=")
		if has(f.marks...) && has(f.duration) && has(field) && (f.untimed != "" || has(slices.Concat(f.arrival, f.end, f.either)...)) &&
			(cells == nil || glob(value).MatchString(all.named(field).first().of(cells))) {
			return f
		}
	}
	return form{}
}
