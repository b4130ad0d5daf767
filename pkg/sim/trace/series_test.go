package trace

import (
	"fmt"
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
	inFlight  = `{"metric": {"is": "concurrency"}, "values": [[1896102255, "10"], [1896102285, "20"]]}`
)

func reply(series ...string) string {
	return `{"status": "success", "data": {"resultType": "matrix", "result": [` + strings.Join(series, ",") + `]}}`
}

func TestEverySeriesGivesItsLoad(t *testing.T) {
	for name, c := range map[string]struct {
		text    string
		options Options
	}{
		"Grafana":                 {text: grafana},
		"formatted":               {text: "sep=,\nTime,RPS,Mean latency\n1896102285000,600 req/min,2 s\n1896102270000,,NaN\n1896102255000,0.02K req/s,500 ms\n"},
		"concurrency":             {text: "timestamp;req/min;In flight\n1896102255;1200;10,0\n1896102270;0;0\n1896102285;600;20\n"},
		"no rate":                 {text: "Time,Concurrency,Latency (s)\n1896102255,10,0.5\n1896102270,0,0\n1896102285,20,2\n"},
		"by flag":                 {strings.Replace(grafana, "Requests/s", "shop", 1), Options{RateColumns: []string{"shop"}}},
		"a name that ends in ms":  {strings.Replace(grafana, "Requests/s", "streams", 1), Options{RateColumns: []string{"streams"}}},
		"JSON":                    {text: `[{"t": 1896102255, "qps": 20, "latency_s": 0.5}, {"t": 1896102270, "qps": 0, "latency_s": 0}, {"t": 1896102285, "qps": 10, "latency_s": 2}]`},
		"Prometheus":              {text: reply(rates, latencies)},
		"a rate by pod":           {reply(halves, halves, inFlight), Options{RateColumns: []string{"*pod=*"}}},
		"sorted keys":             {text: "{\n\"data\": {\n\"result\": [\n" + rates + "," + latencies + `], "resultType": "matrix"}, "warnings": ["PromQL info: a remark"]}`},
		"a counter that restarts": {"Time,n,Latency\n1896102240,700,\n1896102255,1000,0.5s\n1896102270,0,\n1896102285,150,2s\n", Options{CounterColumns: []string{"n"}}},
		"counts":                  {"Time,a,b,Latency\n1896102255,200,100,0.5s\n1896102270,0,,\n1896102285,,150,2s\n", Options{CountColumns: []string{"a", "b", "2"}}},
		"chosen by a label":       {reply(rates, halves, latencies), Options{Where: []string{"pod!=a"}}},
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

func TestTimesMayLackSeconds(t *testing.T) {
	for _, date := range []string{"2030-01-31 15:0%d", "2030-01-31T15:0%dZ", "31.01.2030 15:0%d", "1/31/2030 3:0%d PM"} {
		got, err := Read(strings.NewReader(fmt.Sprintf("time,requests/min\n"+date+",600\n"+date+",600\n", 1, 2)), Options{Duration: ms})
		if err != nil || len(got.Requests) != 1200 || got.Start.Format("15:04") != "15:00" {
			t.Errorf("%s gives %+v and error %v, want 1200 requests from 15:00", date, got, err)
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
		strings.Replace(grafana, "Requests/s", "shop", 1):                                      "--rate-column shop",
		"timestamp,count,latency\n1896102240,9,1\n1896102300,9,1\n1896102360,9,1\n":            "--count-column count",
		"Time,rps,latency\n47514.6278,9,1\n47514.6280,9,1\n":                                   "Is a row a step",
		"Time,rps\n1896102240,9\n1896102300,9\n":                                               "give every request a length with --duration",
		"Time,rps,p50 latency,p99 latency\n1896102240,9,1,1\n1896102300,9,1,1\n":               "name its mean latency with --duration-column",
		"Timestamp,Name,Requests/s,Total Request Count,Total Average Response Time\n":          "running figures for the whole test",
		strings.Replace(reply(rates, latencies), "{", `{"warnings": ["a store is down"], `, 1): "may be partial, as it warns: \"a store is down",
		strings.Replace(reply(rates, latencies), "{", `{"isPartial": true, `, 1):               "is partial",
		reply(rates, latencies) + reply(rates, latencies):                                      "not one JSON value",
		strings.Replace(grafana, ",10,", ",many,", 1):                                          `line 4: Requests/s "many" is not a number`,
		strings.Replace(grafana, ",10,", ",1e12,", 1):                                          "a trace holds at most",
		reply(rates):                       "give every request a length with --duration",
		reply(rates, latencies, latencies): "several series of latency",
		reply(strings.Replace(rates, `"app": "shop"`, `"__name__": "http_requests_total"`, 1)): "--counter-column http_requests_total",
		reply(): "the reply has 0 series",
		`{"status": "success", "data": {"resultType": "vector", "result": []}}`:                "use /api/v1/query_range",
		`{"status": "error", "errorType": "bad_data", "error": "exceeded maximum resolution"}`: "exceeded maximum resolution",
	} {
		if _, err := Read(strings.NewReader(text), Options{}); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%.60q gives error %v, want %q", text, err, message)
		}
	}
}
