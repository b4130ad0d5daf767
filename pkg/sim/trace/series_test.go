package trace

import (
	"slices"
	"strings"
	"testing"
	"time"
)

// Each series below has 20, 0 and 10 requests a second in three steps of 15 s. They take 0.5 s, and then 2 s.
const (
	grafana = "\"Time\",\"Requests/s\",\"Latency\"\n2030-01-31 15:04:15,20,500 ms\n2030-01-31 15:04:30,0,\n2030-01-31 15:04:45,10,2 s\n"

	rates     = `{"metric": {"app": "shop"}, "values": [[1896102255, "20"], [1896102270, "0"], [1896102285, "10"]]}`
	halves    = `{"metric": {"pod": "a"}, "values": [[1896102255, "10"], [1896102270, "0"], [1896102285, "5"]]}`
	latencies = `{"metric": {"is": "latency"}, "values": [[1896102255, "0.5"], [1896102270, "NaN"], [1896102285, "2"]]}`
	inFlight  = `{"metric": {"__name__": "kn_revision_concurrency_stable"}, "values": [[1896102255, "10"], [1896102285, "20"]]}`
)

func reply(series ...string) string {
	return `{"status": "success", "data": {"resultType": "matrix", "result": [` + strings.Join(series, ",") + `]}}`
}

func TestEverySeriesGivesItsLoad(t *testing.T) {
	for name, c := range map[string]struct {
		text    string
		options Options
	}{
		"Grafana":           {text: grafana},
		"formatted":         {text: "sep=,\nTime,RPS,Mean latency\n1896102285000,600 req/min,2 s\n1896102270000,,NaN\n1896102255000,0.02K req/s,500 ms\n"},
		"concurrency":       {text: "timestamp;req/min;In flight\n1896102255;1200;10,0\n1896102270;0;0\n1896102285;600;20\n"},
		"no rate":           {text: "Time,Concurrency,Latency\n1896102255,10,0.5\n1896102270,0,0\n1896102285,20,2\n"},
		"by flag":           {strings.Replace(grafana, "Requests/s", "shop", 1), Options{RateColumn: "shop"}},
		"JSON":              {text: `[{"t": 1896102255, "qps": 20, "latency": 0.5}, {"t": 1896102270, "qps": 0, "latency": 0}, {"t": 1896102285, "qps": 10, "latency": 2}]`},
		"Prometheus":        {text: reply(rates, latencies)},
		"a rate by pod":     {text: reply(halves, halves, inFlight)},
		"chosen by a label": {reply(rates, halves, latencies), Options{Where: []string{"pod!=a"}}},
	} {
		got, err := Read(strings.NewReader(c.text), c.options)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		var counts [3]int
		for _, r := range got.Requests {
			step := got.Start.Add(r.Arrival).Sub(time.Date(2030, 1, 31, 15, 4, 0, 0, time.UTC)) / (15 * time.Second)
			if r.Duration == []time.Duration{500 * ms, 0, 2000 * ms}[step] {
				counts[step]++
			}
		}
		if counts != [3]int{300, 0, 150} || len(got.Requests) != 450 || !strings.Contains(got.Notes[0], "bursts inside a step are lost") {
			t.Errorf("%s: got %v of %d requests, and notes %q", name, counts, len(got.Requests), got.Notes)
		}
	}
}

func TestTheSeedAloneDecidesTheArrivals(t *testing.T) {
	generate := func(seed uint64) []Request {
		got, err := Read(strings.NewReader(reply(rates)), Options{Duration: time.Second, Seed: seed})
		if err != nil {
			t.Fatal(err)
		}
		return got.Requests
	}
	if one := generate(1); !slices.Equal(one, generate(1)) || slices.Equal(one, generate(2)) {
		t.Error("the same seed must give the same arrivals, and another seed others")
	}
}

func TestASeriesIsNeverTakenForRequests(t *testing.T) {
	for text, message := range map[string]string{
		strings.Replace(grafana, "Requests/s", "shop", 1):                           "there is a row every 15s, so this looks like a series",
		"timestamp,count,latency\n1896102240,9,1\n1896102300,9,1\n1896102360,9,1\n": "there is a row every 1m0s",
		"Time,rps,latency\n47514.6278,9,1\n47514.6280,9,1\n":                        "the times are not whole steps apart",
		"Time,rps\n1896102240,9\n1896102300,9\n":                                    "give every request a length with --duration",
		"Time,rps,p50 latency,p99 latency\n1896102240,9,1,1\n1896102300,9,1,1\n":    "the duration is ambiguous",
		strings.Replace(grafana, ",10,", ",many,", 1):                               `line 4: Requests/s "many" is not a number`,
		strings.Replace(grafana, ",10,", ",1e12,", 1):                               "a trace holds at most",
		reply(rates):                "give every request a length with --duration",
		reply(latencies, latencies): "several series of latency",
		reply(strings.Replace(rates, `"app": "shop"`, `"__name__": "http_requests_total"`, 1)): "is a counter: query its rate()",
		reply(): "the reply has no series",
		`{"status": "success", "data": {"resultType": "vector", "result": []}}`:                "use /api/v1/query_range",
		`{"status": "error", "errorType": "bad_data", "error": "exceeded maximum resolution"}`: "exceeded maximum resolution",
	} {
		if _, err := Read(strings.NewReader(text), Options{}); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%.60q gives error %v, want %q", text, err, message)
		}
	}
}
