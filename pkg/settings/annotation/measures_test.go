package annotation

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

func TestExtraMetricsAreReadAsTyped(t *testing.T) {
	cpu := observe.Measure{Name: "cpu", Unit: observe.Percent, Target: 70}
	waiting := observe.Measure{Name: "vllm:num_requests_waiting", Target: 4}
	for text, want := range map[string][]observe.Measure{
		"cpu=70%":                                  {cpu},
		" CPU = 70 % ,":                            {cpu},
		"cpu=70":                                   {cpu},
		"\ufeffｃｐｕ＝７０％\u00a0":                      {cpu},
		"cpu=70%, vllm:num_requests_waiting=4":     {cpu, waiting},
		"cpu=70%;vllm:num_requests_waiting=4.0":    {cpu, waiting},
		"cpu=70%\r\nvllm:num_requests_waiting=4\n": {cpu, waiting},
		"cpu=250m":                                 {{Name: "cpu", Unit: observe.Millicores, Target: 250}},
		"memory=80%":                               {{Name: "memory", Unit: observe.Percent, Target: 80}},
		"Memory=1.5 GiB":                           {{Name: "memory", Unit: observe.Bytes, Target: 3 << 29}},
		"memory=500MB":                             {{Name: "memory", Unit: observe.Bytes, Target: 5e8}},
		"Heap_Bytes=512Mi":                         {{Name: "Heap_Bytes", Target: 512 << 20}},
		`jobs{q=“A,b=}”, z=~'x|y'} = 0.5`:          {{Name: `jobs{q="A,b=}",z=~"x|y"}`, Target: 0.5}},
		`jobs{q=a}=1,jobs{q=b}=2`:                  {{Name: `jobs{q="a"}`, Target: 1}, {Name: `jobs{q="b"}`, Target: 2}},
	} {
		got, err := parseMeasures(text)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%q: error %v; (-want +got):\n%s", text, err, diff)
		}
	}
}

func TestBadExtraMetricsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		" , ":                        "empty",
		"cpu":                        "an equals sign",
		"cpu: 70%":                   "an equals sign",
		"jobs=0,5":                   "must be from",
		"jobs=1,5":                   `"5" is not a measure`,
		"cpu=70% memory=80%":         "is not a number",
		"cpu=":                       "a number is missing",
		"cpu=2":                      "write 2000m",
		"cpu=0%":                     "must be from 1",
		"memory=512":                 "needs a unit",
		"memory=5Ki":                 "from 1M",
		"cpu{a=b}=70%":               "no labels",
		"cpu=70%, CPU=80%":           "twice",
		"rps=10":                     "can only be the metric",
		"jobs=NaN":                   "is not a number",
		"jobs=-1":                    "must be from",
		"jobs=500m":                  "is not a number",
		"cache=80%":                  "write 0.8 if the gauge runs to 1",
		"queue-depth=4":              "not the name of a metric",
		`jobs{a="b}=4`:               "is not a measure",
		"a=1, b=1, c=1, d=1, e=1":    "the most is 4",
		"sum(rate(requests[1m]))=10": "not the name of a metric",
	} {
		if got, err := parseMeasures(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, %v; want %q", text, got, err, want)
		}
	}
}

func TestMetricsEndpointIsAPortAndAPath(t *testing.T) {
	for text, want := range map[string]string{
		"8000/metrics":                  ":8000/metrics",
		" :8000 ":                       ":8000/metrics",
		"9090":                          ":9090/metrics",
		"8000/":                         ":8000/",
		"/Stats?format=prometheus":      ":0/Stats?format=prometheus",
		"":                              "empty",
		"0":                             "from 1 to 65535",
		"70000/metrics":                 "from 1 to 65535",
		"metrics":                       "not a whole number",
		"http://localhost:8000/metrics": "no host",
		"localhost:8000":                "no host",
		"127.0.0.1/metrics":             "no host",
		"//localhost/metrics":           "no host",
		"8000@localhost/metrics":        "no host",
		"8000/a\r\nHost: b":             "the path",
		"8012":                          "count as a request",
		"8022/wait-for-drain":           "drain",
	} {
		at, err := parseEndpoint(text)
		if got := at.String(); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestMeasuresThatDoNothingAreWarnedOf(t *testing.T) {
	long := fmt.Sprintf(`a{m=%q}=1, b{m=%[1]q}=1`, strings.Repeat("x", 200))
	for _, c := range []struct{ metric, extra, endpoint, want string }{
		{"rps", long, "8000", ""},
		{"rps", "cpu=70%", "8000", "without a gauge"},
		{"rps", "jobs=1", "9090", "queue-proxy holds"},
		{"cpu", "cpu=70%, jobs=1", "8000", "which is the metric"},
	} {
		r := Resolve(NewPodAutoscaler(map[string]string{
			Prefix + "metric": c.metric, ExtraMetricsKey: c.extra, Prefix + "metrics-endpoint": c.endpoint,
		}, 0), DefaultCluster(), nil)
		if got := fmt.Sprint(r.Warnings); len(r.Errors) > 0 || !strings.Contains(got, c.want) || c.want == "" && got != "[]" {
			t.Errorf("%+v: errors %v, warnings %s", c, r.Errors, got)
		}
	}
}

func TestAnyExtraMetricsAreRefusedOrUsable(t *testing.T) {
	piece := rapid.SampledFrom([]string{"cpu=", "memory=", "jobs", "=", "{", "}", `a="b"`, `"`, ",", " ", "0", "70", "1e99", "%", "Mi", "m", "\n", "\xff"})
	rapid.Check(t, func(t *rapid.T) {
		measures, _ := parseMeasures(strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), ""))
		for _, m := range measures {
			if m.Name == "" || !(m.Target > 0 && m.Target < 1e30) {
				t.Fatalf("accepted %+v", m)
			}
		}
	})
}
