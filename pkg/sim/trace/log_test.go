package trace

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

var logStart = time.Date(2030, 1, 31, 15, 4, 5, 120e6, time.UTC)

// logOf writes a line for each request of want. A format has START, END, the end's EPOCH, NS, MS and SECONDS.
func logOf(format string) string {
	var text strings.Builder
	for _, r := range want {
		start, end := logStart.Add(r.Arrival), logStart.Add(r.Arrival+r.Duration)
		text.WriteString(strings.NewReplacer("START", start.Format(time.RFC3339Nano), "END", end.Format(time.RFC3339Nano),
			"EPOCH", fmt.Sprintf("%d.%03d", end.Unix(), end.UnixMilli()%1000), "NS", fmt.Sprint(r.Duration.Nanoseconds()),
			"MS", fmt.Sprint(r.Duration.Milliseconds()), "SECONDS", fmt.Sprint(r.Duration.Seconds())).Replace(format) + "\n")
	}
	return text.String()
}

const (
	servingLine = `{"httpRequest": {"requestMethod": "GET", "requestUrl": "/it\'s", "status": 200, "latency": "SECONDSs"}, "traceId": ""}`
	envoyLine   = `[START] "GET /a HTTP/1.1" 200 - 0 178 MS 24 "-" "a "quoted" agent" "id" "shop.prod" "10.0.0.1:8080"`
	istioLine   = `[START] "GET /a HTTP/1.1" 200 - via_upstream - "-" 0 178 MS - "-" "curl/8" "id" "shop.prod" "10.0.0.1:8080" inbound|8080|| 127.0.0.6:1 10.0.0.1:8080 10.0.0.2:2 - default`
	istioJSON   = `{"duration":MS,"method":"GET","authority":"shop.prod","start_time":"START","upstream_service_time":"14"}`
	contourJSON = `{"@timestamp":"START","authority":"shop.prod","duration":MS,"method":"GET","response_flags":"-","upstream_service_time":"1"}`
	traefikJSON = `{"Duration":NS,"OriginDuration":1,"RequestHost":"shop.prod","StartLocal":"START","StartUTC":"START","level":"info","time":"END"}`
	caddyJSON   = `{"level":"info","ts":EPOCH,"logger":"http.log.access.log0","request":{"host":"shop.prod","headers":{"Accept":["*/*"]}},"duration":SECONDS}`
	nginxJSON   = `{"time":"END","host":"shop.prod","request_time":"SECONDS","upstream_response_time":"0.1, 0.2","status":200}`
	k6JSON      = `{"metric":"http_reqs","type":"Point","data":{"time":"END","value":1}}` + "\n" +
		`{"metric":"http_req_duration","type":"Point","data":{"time":"END","value":MS,"tags":{"name":"home"}}}`
	nginxLine   = `192.0.2.1 - - [31/Jan/2030:15:04:08 +0000] "GET / HTTP/1.1" 200 12 "-" "a (b, c; d)" 80 2.500 [prod-shop-80] [] 10.0.0.5:80, 10.0.0.6:80 0, 12 0.1, 2.4 502, 200 abc`
	traefikLine = `192.0.2.1 - - [31/Jan/2030:15:04:08 +0000] "GET / HTTP/1.1" 200 12 "-" "-" 7 "shop@kubernetes" "http://10.0.0.5:80" 2500ms`
	cloudRun    = "{\n  \"httpRequest\": {\"latency\": \"SECONDSs\"},\n  \"resource\": {\"labels\": {\"service_name\": \"shop\"}},\n  \"receiveTimestamp\": \"END\",\n  \"timestamp\": \"START\"\n}"
)

func TestEveryLogReadsTheSame(t *testing.T) {
	const proxyStarts = `2030-01-31T15:00:00.1Z {"severity":"INFO","timestamp":"2030-01-31T15:00:00Z","message":"Starting","duration":5}` + "\n"
	const connection = `[2030-01-31T15:04:05.000Z] "- - -" 0 - - - "-" 9 9 60000 - "-" "-" "-" "-" "10.0.0.9:5432" outbound|5432||db` + "\n"
	oneLine := strings.ReplaceAll(cloudRun, "\n", "")
	for name, c := range map[string]struct {
		text, form string
		options    Options
	}{
		"Serving":             {text: proxyStarts + logOf("END "+servingLine), form: "Serving"},
		"Serving, many pods":  {text: logOf("[pod/shop-1/queue-proxy] END " + servingLine), form: "Serving"},
		"Serving, node's log": {text: logOf("END stdout F " + servingLine), form: "Serving"},
		"Envoy":               {text: logOf(envoyLine), form: "Envoy"},
		"Istio":               {text: strings.Repeat("2030-01-31T15:00:00Z\tinfo\tEnvoy proxy is ready\n", 200) + connection + logOf(istioLine), form: "Envoy"},
		"Istio with Mixer":    {text: logOf("END " + strings.Replace(istioLine, `via_upstream - "-"`, `"-" "-"`, 1)), form: "Envoy"},
		"Istio, CRLF":         {text: "\ufeff" + strings.ReplaceAll(logOf(istioJSON), "\n", "\r\n"), form: "Envoy"},
		"Istio, TCP first":    {text: `{"duration":9,"method":null,"start_time":"2030-01-31T15:00:00Z","response_flags":"-"}` + "\n" + logOf(istioJSON), form: "Envoy"},
		"one Service":         {logOf(istioLine + "\n" + strings.Replace(istioLine, "shop.", "mill.", 1)), "Envoy", Options{Where: []string{"authority=shop.*", "path!=/healthz"}}},
		"Cloud Run, array":    {text: zipped("[\n" + logOf(cloudRun+",") + `{"timestamp": "2030-01-31T15:00:00Z", "httpRequest": "none"}]`), form: "Cloud Run"},
		"Cloud Run, pages":    {text: logOf("[" + oneLine + "]"), form: "Cloud Run"},
		"Cloud Run, from jq":  {text: logOf(cloudRun), form: "Cloud Run"},
		"Contour":             {text: logOf(contourJSON), form: "Contour"},
		"Envoy, collected":    {text: logOf(`{"@timestamp":"END",` + istioJSON[1:]), form: "Envoy"},
		"Traefik":             {text: `{"level":"info","time":"2030-01-31T15:00:00Z"}` + "\n" + logOf(traefikJSON), form: "Traefik"},
		"Caddy":               {text: logOf(strings.Replace(caddyJSON, "access.log0", "error", 1) + "\n" + caddyJSON), form: "Caddy"},
		"nginx":               {text: logOf(nginxJSON), form: "nginx"},
		"nginx with msec":     {text: logOf(`{"time_local":"31/Jan/2030:15:04:05 +0000","msec":EPOCH,"request_time":SECONDS}`), form: "nginx"},
		"k6":                  {logOf(`{"type":"Metric","data":{"name":"http_req_duration"},"metric":"http_req_duration"}` + "\n" + k6JSON), "k6", Options{Where: []string{"data.tags.name=home"}}},
		"k6, CSV":             {text: "metric_name,timestamp,metric_value\n" + logOf("http_reqs,EPOCH,1\nhttp_req_duration,EPOCH,MS"), form: "k6"},
		"InfluxDB":            {"#group,false\n,_start,_time,_value\n" + logOf(",2030-01-31T15:00:00Z,END,MS"), "InfluxDB", Options{EndColumn: "_time", DurationColumn: "_value", DurationUnit: ms}},
		"names":               {text: logOf(`{"started_at": "START", "latency_ms": MS}`), form: "JSON"},
		"kubectl's time":      {text: logOf(`END {"took": "SECONDSs"}`), form: "JSON"},
		"paths":               {logOf(`{"a": {"b.c": "START"}, "d": {"e": MS}}`), "JSON", Options{ArrivalColumn: "a.b.c", DurationColumn: "d.e", DurationUnit: ms}},
	} {
		got, err := Read(strings.NewReader(c.text), c.options)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if diff := cmp.Diff(want, got.Requests); diff != "" || !got.Start.Equal(logStart) || !strings.Contains(got.Form, c.form) {
			t.Errorf("%s: read %s from %v; (-want +got):\n%s", name, got.Form, got.Start, diff)
		}
	}
}

func TestABadLogIsRefusedWithLineAndCause(t *testing.T) {
	for _, c := range []struct {
		text, message string
		options       Options
	}{
		{text: logOf(servingLine), message: "line 1: this is Serving's request log, and its default template has no time: get the log with 'kubectl logs --timestamps'"},
		{text: logOf(istioJSON) + `{"duration":1`, message: "line 4: not valid JSON"},
		{text: "[\n" + logOf(cloudRun+","), message: "the record after line 19 is not valid JSON"},
		{text: "[" + logOf(cloudRun+",") + "{}", message: "unexpected EOF"},
		{text: "[\n" + logOf(cloudRun+",") + `{"timestamp": "soon", "httpRequest": {"latency": "1s"}}]`, message: `line 20: timestamp "soon" is not a time`},
		{text: `[{"a": "` + strings.Repeat("a", 10*maxLine), message: "unexpected EOF"},
		{text: "[" + logOf(cloudRun+",") + `{"a": "` + strings.Repeat("a", 10*maxLine), message: "longer than 4 MiB"},
		{text: strings.Repeat(logOf(istioJSON), 4000) + "{x}\n{y}", message: "line 12001: not valid JSON: invalid character 'x'"},
		{text: logOf(`{"@timestamp": "END", "upstream_host": "a", "duration": SECONDS}`), message: "Which end of a request"},
		{text: "[]", message: "the file is empty"},
		{text: `{"ts": 1, "req": {"path": "/"}}`, message: `one for every request with --duration); its columns are 1 "ts", 2 "req.path"`},
		{logOf(istioLine), `--where leaves no row: "authority" is "shop.prod"`, Options{Where: []string{"authority=shop"}}},
		{logOf(istioJSON), `no column is "host" (--where)`, Options{Where: []string{"host=shop"}}},
		{plain, "use FIELD=VALUE", Options{Where: []string{"shop"}}},
	} {
		if _, err := Read(strings.NewReader(c.text), c.options); err == nil || !strings.Contains(err.Error(), c.message) {
			t.Errorf("%.60q gives error %v, want %q", c.text, err, c.message)
		}
	}
}

func TestAReadingIsDescribedAndDoubted(t *testing.T) {
	for _, c := range []struct {
		text, says string
		options    Options
	}{
		{text: "ready\n" + logOf(istioJSON), says: `Read an Envoy or Istio access log: arrival from "start_time", duration from "duration" in ms. ` +
			"3 requests over 1m1s from 2030-01-31 15:04:05 UTC, with a mean duration of 30.5s. Skipped 1 line"},
		{text: "end_timestamp,duration\n100,100\n101,1\n", says: `Read CSV: end from "end_timestamp" in s (assumed), duration from "duration" in s (assumed). 2 requests over 1m40s,`},
		{"t\n0\n5\n", "duration from --duration. 2 requests over 5s, with a mean duration of 250ms.", Options{Duration: 250 * ms}},
		{"timeStamp,elapsed,label,Latency\n1896102245000,250,a,240\n", `"Latency" in ms.`, Options{DurationColumn: "latency"}},
		{"t,duration\n47514.5,1\n47514.75,1\n", "over 6h0m0s from 2030-01-31 12:00:00 UTC", Options{ArrivalUnit: day}},

		{text: "t,elapsed\n0,250\n1,300\n", says: `Warning: "elapsed" has no unit, and was read as seconds, with a mean of 275`},
		{text: "t,duration\n47514.62784,1\n47514.72784,1\n", says: "Warning: \"t\" was read as seconds, but looks like a spreadsheet's dates"},
		{text: "t,duration\n0,1\n3600000,1\n", says: `Warning: "t" has no unit`},
		{text: "t;duration_ms\n0;1.500\n", says: `Warning: line 2: the point in "1.500" was read as a decimal mark`},
		{text: "t,duration_us\n0,2\n", says: "Warning: a mean duration of 2µs is shorter"},
		{text: "t,duration\n" + strings.Repeat("1896102245,0.1\n", 5), says: "Warning: the times are whole seconds"},
		{text: logOf(istioLine + "\n" + strings.Replace(istioLine, "shop.", "mill.", 1)), says: `Warning: the requests are for more than one authority: "shop.prod", "mill.prod"`},
		{text: logOf(traefikJSON + "\n" + strings.Replace(traefikJSON, "shop.", "mill.", 1)), says: `Warning: the requests are for more than one RequestHost: "shop.prod", "mill.prod"`},
		{text: "time,duration\n" + logOf("START,SECONDS"), says: `arrival (assumed) from "time", duration from "duration" in s (assumed).`},
		{text: nginxLine, says: "1 request over 0s from 2030-01-31 15:04:05 UTC, with a mean duration of 2.5s."},
		{text: traefikLine, says: "1 request over 0s from 2030-01-31 15:04:08 UTC, with a mean duration of 2.5s."},
		{logOf(caddyJSON), "3 requests over 1m1s from 2030-01-31 15:04:05 UTC, with a mean duration of 1s.", Options{Duration: time.Second}},
		{text: reply(rates, halves), options: Options{RateColumns: []string{"*"}, Duration: ms}, says: `rate from the sum of 2 series ("{app="shop"}", "{pod="a"}")`},
		{text: reply(rates, latencies), says: `rate from "{app="shop"}" (assumed), latency from "{is="latency"}" in s.`},
		{text: reply(rates, latencies), says: `Warning: the rate has only whole numbers. If it is requests in flight, give --concurrency-column '{app="shop"}'`},
		{"end,duration\n1,1\n", "Warning: \"end\" was read as the arrival", Options{ArrivalColumn: "end"}},
	} {
		read, err := Read(strings.NewReader(c.text), c.options)
		if err != nil {
			t.Errorf("%.60q: %v", c.text, err)
		} else if got := strings.Join(append([]string{strings.Join(read.Describe(), " ")}, read.Warnings...), " Warning: "); !strings.Contains(got, c.says) {
			t.Errorf("%.60q gives %s\nwant %s", c.text, got, c.says)
		}
	}
}

// BenchmarkRead reads the same requests in each form, with CSV as the peer.
func BenchmarkRead(b *testing.B) {
	for _, form := range [][3]string{{"csv", "start,duration\n", "START,SECONDS"}, {"envoy", "", istioLine}, {"json", "", istioJSON}} {
		text := form[1] + strings.Repeat(logOf(form[2]), 100_000)
		b.Run(form[0], func(b *testing.B) {
			for b.Loop() {
				if _, err := Read(strings.NewReader(text), Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
