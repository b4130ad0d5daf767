package trace

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

var logStart = time.Date(2030, 1, 31, 15, 4, 5, 120e6, time.UTC)

// logOf writes a line for each request of want. A format has START, END, MS and SECONDS.
func logOf(format string) string {
	var text strings.Builder
	for _, r := range want {
		start := logStart.Add(r.Arrival)
		text.WriteString(strings.NewReplacer("START", start.Format(time.RFC3339Nano), "END", start.Add(r.Duration).Format(time.RFC3339Nano),
			"MS", fmt.Sprint(r.Duration.Milliseconds()), "SECONDS", fmt.Sprint(r.Duration.Seconds())).Replace(format) + "\n")
	}
	return text.String()
}

const (
	servingLine = `{"httpRequest": {"requestMethod": "GET", "requestUrl": "/it\'s", "status": 200, "latency": "SECONDSs"}, "traceId": ""}`
	envoyLine   = `[START] "GET /a HTTP/1.1" 200 - 0 178 MS 24 "-" "a "quoted" agent" "id" "shop.prod" "10.0.0.1:8080"`
	istioLine   = `[START] "GET /a HTTP/1.1" 200 - via_upstream - "-" 0 178 MS - "-" "curl/8" "id" "shop.prod" "10.0.0.1:8080" inbound|8080|| 127.0.0.6:1 10.0.0.1:8080 10.0.0.2:2 - default`
	istioJSON   = `{"duration":MS,"method":"GET","authority":"shop.prod","start_time":"START","upstream_service_time":"14"}`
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
		"names":               {text: logOf(`{"@timestamp": "START", "latency_ms": MS}`), form: "JSON"},
		"kubectl's time":      {text: logOf(`END {"took": SECONDS}`), form: "JSON"},
		"paths":               {logOf(`{"a": {"b.c": "START"}, "d": {"e": MS}}`), "JSON", Options{ArrivalColumn: "a.b.c", DurationColumn: "d.e", DurationUnit: "ms"}},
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
		{text: `[{"a": "` + strings.Repeat("a", 10*maxLine), message: "longer than 4 MiB"},
		{text: strings.Repeat(logOf(istioJSON), 4000) + "{x}\n{y}", message: "line 12001: not valid JSON: invalid character 'x'"},
		{text: "[]", message: "the file is empty"},
		{text: `{"ts": 1, "req": {"path": "/"}}`, message: `one for every request with --duration); its columns are 1 "req.path", 2 "ts"`},
		{logOf(istioLine), `--where leaves no row: authority is "shop.prod"`, Options{Where: []string{"authority=shop"}}},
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
		{"t,duration\n47514.5,1\n47514.75,1\n", "over 6h0m0s from 2030-01-31 12:00:00 UTC", Options{ArrivalUnit: "d"}},

		{text: "t,elapsed\n0,250\n1,300\n", says: `Warning: "elapsed" has no unit, and was read as seconds, with a mean of 275`},
		{text: "t,duration\n47514.62784,1\n47514.72784,1\n", says: "Warning: \"t\" was read as seconds, but looks like a spreadsheet's dates"},
		{text: "t,duration\n0,1\n3600000,1\n", says: `Warning: "t" has no unit`},
		{text: "t;duration_ms\n0;1.500\n", says: `Warning: line 2: the point in "1.500" was read as a decimal mark`},
		{text: "t,duration_us\n0,2\n", says: "Warning: a mean duration of 2µs is shorter"},
		{text: "t,duration\n" + strings.Repeat("1896102245,0.1\n", 5), says: "Warning: the times are whole seconds"},
		{text: logOf(istioLine + "\n" + strings.Replace(istioLine, "shop.", "mill.", 1)), says: `Warning: the requests are for more than one authority: "shop.prod", "mill.prod"`},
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

func TestADamagedFileGivesAnErrorOrASoundTrace(t *testing.T) {
	files := []string{logOf("END " + servingLine), logOf(istioLine), logOf(istioJSON), "[" + logOf(cloudRun+",") + "{}]", grafana, reply(rates, latencies)}
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SampledFrom(files).Draw(t, "file")
		from := rapid.IntRange(0, len(text)).Draw(t, "from")
		to := min(len(text), from+rapid.IntRange(0, 8).Draw(t, "cut"))
		text = text[:from] + rapid.StringMatching(`[-0-9"{}\[\],: \n\\]{0,2}`).Draw(t, "put") + text[to:]
		read, err := Read(strings.NewReader(text), Options{})
		if err != nil {
			return
		}
		for _, r := range read.Requests {
			if read.Requests[0].Arrival != 0 || r.Arrival < 0 || r.Duration < 0 || r.Duration > MaxLength {
				t.Fatalf("%q gives %v", text, r)
			}
		}
	})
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
