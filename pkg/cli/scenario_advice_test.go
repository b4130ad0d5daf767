package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

// reading is what simulate says that it made of a trace.
type reading struct {
	Requests                         int
	SpanSeconds, MeanDurationSeconds float64
}

func simulateText(t *testing.T, text string, flags ...string) (reading, error) {
	t.Helper()
	service := filepath.Join(t.TempDir(), "service.yaml")
	if err := os.WriteFile(service, []byte("{apiVersion: serving.knative.dev/v1, kind: Service, metadata: {name: shop}}"), 0o600); err != nil {
		t.Fatal(err)
	}
	var stdout bytes.Buffer
	var output struct{ Input reading }
	args := append([]string{"simulate", "-f", service, "--trace", "-", "--for", "1s", "-o", "json"}, flags...)
	if err := Run(t.Context(), args, strings.NewReader(text), &stdout, new(bytes.Buffer)); err != nil {
		return reading{}, err
	}
	err := json.Unmarshal(stdout.Bytes(), &output)
	return output.Input, err
}

// shell returns what a command prints.
func shell(t *testing.T, command, stdin string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-c", command)
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v", command, err)
	}
	return string(out)
}

// steps writes a format for each of twenty steps of 15 s. It may have the step's TIME and EPOCH, and a TOTAL that gains 150.
func steps(format, between string) string {
	var rows []string
	for i := range 20 {
		at := time.Date(2030, 1, 31, 15, 0, 15*i, 0, time.UTC)
		rows = append(rows, strings.NewReplacer("TIME", at.Format(time.RFC3339), "EPOCH", fmt.Sprint(at.Unix()), "TOTAL", fmt.Sprint(3000+150*i)).Replace(format))
	}
	return strings.Join(rows, between)
}

// rangeReply takes the labels and the value of each series in turn.
func rangeReply(parts ...string) string {
	var series []string
	for i := 0; i < len(parts); i += 2 {
		series = append(series, fmt.Sprintf(`{"metric": {%s}, "values": [%s]}`, parts[i], steps(`[EPOCH, "`+parts[i+1]+`"]`, ",")))
	}
	return `{"status": "success", "data": {"resultType": "matrix", "result": [` + strings.Join(series, ",") + "]}}"
}

// Each file is refused at first. Its owner knows what it means, and pastes the lines that say so.
func TestFollowingTheAdviceGivesTheRightReading(t *testing.T) {
	// Three requests that arrived a second apart, and took 9, 4 and 2 s.
	const ended = `{"time": "2030-01-31T15:00:04Z", "took": 2000}` + "\n" + `{"time": "2030-01-31T15:00:05Z", "took": 4000}` + "\n" +
		`{"time": "2030-01-31T15:00:09Z", "took": 9000}`
	const running, fixed = `"__name__": "vllm:num_requests_running", "pod": `, "--duration=200ms"
	for name, c := range map[string]struct {
		text, flag string
		meanings   []string
		want       reading
	}{
		"an app's log":     {ended, "", []string{"ended then", "milliseconds"}, reading{3, 2, 5}},
		"a log as a table": {"time,status,took\n" + regexp.MustCompile(`\{"time": (\S+) "took": (\d+)}`).ReplaceAllString(ended, "${1}200,$2"), "", []string{"ended then", "milliseconds"}, reading{3, 2, 5}},
		"a log's offsets":  {`[{"start": 0, "took_s": 1}, {"start": 1500, "took_s": 3}]`, "", []string{"milliseconds"}, reading{2, 1.5, 2}},
		"even requests":    {"timestamp,path\n" + steps("TIME,/", "\n"), fixed, []string{"arrived then"}, reading{20, 285, 0.2}},

		"CloudWatch":           {"timestamp,RequestCount\n" + steps("TIME,600", "\n"), fixed, []string{"in each step"}, reading{12000, 300, 0.2}},
		"a spreadsheet's days": {"Time,rps\n47514.625,1\n47514.6284722222,1\n", fixed, []string{"a second", "days"}, reading{600, 600, 0.2}},
		"Grafana, by code":     {"Time,2xx req/s,5xx req/s\n" + steps("TIME,10,2", "\n"), fixed, []string{"a second"}, reading{3600, 300, 0.2}},
		"Grafana, as rows":     {"sep=;\nSeries;Time;Value\n" + steps("a;TIME;10\n", "") + steps("b;TIME;2\n", ""), fixed, []string{"a second", "added up"}, reading{3600, 300, 0.2}},
		"Grafana, unformatted": {"Time,shop's $x,Latency\n" + steps("TIME,10,120", "\n"), "", []string{"a second", "milliseconds"}, reading{3000, 300, 0.12}},

		"gauges":           {rangeReply(running+`"a"`, "1", running+`"b"`, "1"), fixed, []string{"in flight"}, reading{3000, 300, 0.2}},
		"two of one gauge": {rangeReply(`"__name__": "stable_concurrency"`, "2", `"__name__": "panic_concurrency"`, "2"), fixed, []string{"in flight"}, reading{3000, 300, 0.2}},
		"a summed counter": {rangeReply("", "TOTAL"), fixed, []string{"running total"}, reading{2850, 285, 0.2}},
		"buckets":          {rangeReply(`"le": "0.1"`, "4", `"le": "+Inf"`, "10"), fixed, []string{"a second"}, reading{3000, 300, 0.2}},
		"rates by pod":     {rangeReply(`"pod": "a"`, "4", `"pod": "b"`, "6", `"is": "latency"`, "0.2"), "", []string{"a second"}, reading{3000, 300, 0.2}},
		"latency in ms":    {rangeReply("", "10", `"is": "latency"`, "120"), "", []string{"milliseconds"}, reading{3000, 300, 0.12}},
	} {
		t.Run(name, func(t *testing.T) {
			flags := strings.Fields(c.flag)
			got, err := simulateText(t, c.text, flags...)
			if err == nil {
				t.Fatalf("it was read as %+v without a question", got)
			}
			for _, meaning := range c.meanings {
				advice := regexp.MustCompile(`(?m)^ +(--.*# .*` + meaning + `.*)$`).FindStringSubmatch(fmt.Sprint(err))
				if advice == nil {
					t.Fatalf("no flag is offered for %q in: %v", meaning, err)
				}
				pasted := strings.Split(strings.TrimSpace(shell(t, `printf '%s\n' `+advice[1], "")), "\n")
				flags = append(flags, pasted...)
				got, err = simulateText(t, c.text, flags...)
			}
			// Generated arrivals fall anywhere in their steps.
			if err != nil || got.Requests != c.want.Requests || got.MeanDurationSeconds != c.want.MeanDurationSeconds || math.Abs(got.SpanSeconds-c.want.SpanSeconds) > c.want.SpanSeconds/100 {
				t.Errorf("%q gives %+v and error %v, want %+v", flags, got, err, c.want)
			}
		})
	}
}

func TestTheConversionThatIsShownMakesATrace(t *testing.T) {
	for name, c := range map[string]struct{ line, time, duration string }{
		"a load balancer": {`https TIME app/shop 192.0.2.1:5 10.0.0.5:80 0.001 0.250 0.000 200 "GET / HTTP/1.1" "a (b, c; d)"`, "2", "7"},
		"logfmt":          {`time=TIME level=info path=/ took=250ms`, "2", "8"},
		"epoch seconds":   {`EPOCH 0.25`, "1", "2"},
		"combined":        {`192.0.2.1 - - [31/Jan/2030:15:00:00 +0000] "GET / HTTP/1.1" 200 12 "-" "curl/8" 0.250`, "4", "13"},
	} {
		log := steps(c.line, "\n")
		_, err := simulateText(t, log)
		command := regexp.MustCompile(`awk .* FILE`).FindString(fmt.Sprint(err))
		if command == "" {
			t.Errorf("%s: no conversion is shown in: %v", name, err)
			continue
		}
		table := shell(t, strings.NewReplacer("=T", "="+c.time, "=D", "="+c.duration, "FILE", "").Replace(command), log)
		if got, err := simulateText(t, table); err != nil || got.Requests != 20 || got.MeanDurationSeconds != 0.25 {
			t.Errorf("%s: got %+v and error %v, want 20 requests of 0.25 s", name, got, err)
		}
	}
}

func TestAFlagThatHasNoEffectIsRefused(t *testing.T) {
	const table = "arrival,end,duration\n2030-01-31T15:00:00Z,2030-01-31T15:00:01Z,1s\n"
	series, reply := "Time,rps,in flight,latency\n"+steps("TIME,1,1,1s", "\n"), rangeReply("", "1", `"is": "latency"`, "0.1")
	for _, c := range []struct{ text, flags string }{
		{table, "--arrival-unit ms"}, {table, "--duration-unit ms"}, {table, "--decimal comma"}, {table, "--date-order dmy"}, {table, "--seed 2"},
		{table, "--duration-column duration --arrival-column arrival --end-column end"},
		{table, "--arrival-column arrival --end-column end --duration 1s"},
		{series, "--concurrency-column 3 --rate-column rps"},
		{reply, "--arrival-column time"}, {reply, "--end-column time"}, {reply, "--arrival-unit s"}, {reply, "--duration-unit s --duration 1s"},
	} {
		flags := strings.Fields(c.flags)
		if _, err := simulateText(t, c.text, flags...); err == nil || !strings.HasPrefix(err.Error(), flags[0]+" has no effect") {
			t.Errorf("%s on %.30q gives error %v", c.flags, c.text, err)
		} else if _, err := simulateText(t, c.text, flags[2:]...); err != nil {
			t.Errorf("%s on %.30q, without its first flag, gives %v", c.flags, c.text, err)
		}
	}
}
