package annotation

import (
	"strings"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand/goal"
)

func resolveGoal(slots int64, pairs ...string) Resolved {
	annotations := map[string]string{}
	for ; len(pairs) > 0; pairs = pairs[2:] {
		annotations[Prefix+pairs[0]] = pairs[1]
	}
	return Resolve(NewPodAutoscaler(annotations, slots), DefaultCluster(), nil)
}

func TestAGoalIsReadAsPeopleTypeItAndKeepsTheActivatorInThePath(t *testing.T) {
	for want, spellings := range map[goal.Goal][]string{
		{Percentile: 95, Limit: time.Second}:     {"p95=1s", " P95 <= 1 s ", "p95:1", "p95<1000ms", "p95 ≤ 1 second"},
		{Percentile: 99, Limit: 5 * time.Second}: {"p99=5s"},
		{Limit: 500 * time.Millisecond}:          {"mean=500ms", "Mean = 0.5"},
	} {
		for _, text := range append(spellings, FormatGoal(want)) {
			r := resolveGoal(1, "target-wait", text)
			if r.Settings.Sizing.Goal != want || r.Settings.Lifecycle.BurstCapacity != -1 || len(r.Errors)+len(r.Warnings) > 0 {
				t.Errorf("%q gives %+v", text, r)
			}
		}
	}
}

func TestAGoalThatCannotWorkIsRefusedWithItsCause(t *testing.T) {
	for cause, r := range map[string]Resolved{
		"mean, p95 or p99":     resolveGoal(1, "target-wait", "p90=1s"),
		`"p95=1s"`:             resolveGoal(1, "target-wait", "1s"),
		"from 100ms to 10m":    resolveGoal(1, "target-wait", "p95=10ms"),
		"not a time":           resolveGoal(1, "target-wait", "p95=1s, p99=5s"),
		"containerConcurrency": resolveGoal(0, "target-wait", "p95=1s"),
		"scale-range":          resolveGoal(1, "target-wait", "p95=1s", "scale-range", "30-75"),
		"from 5ms to 10m":      resolveGoal(0, "target-latency", "mean=1ms"),
		"only a percentile":    resolveGoal(0, "target-latency", "mean=1s of seconds"),
		"not the name":         resolveGoal(0, "target-latency", "p95=1s of"),
		"is not a matcher":     resolveGoal(0, "target-latency", "p95=1s of seconds{path}"),
		"how full pods are":    resolveGoal(0, "target-latency", "mean=1s", "scale-range", "30-75"),
		"metric concurrency":   resolveGoal(1, "target-wait", "p95=1s", "metric", "rps"),
	} {
		if r.Settings.Sizing.Goal.IsSet() || len(r.Errors) != 1 || !strings.Contains(r.Errors[0].Message, cause) {
			t.Errorf("want an error with %q and no goal, got %v and %+v", cause, r.Errors, r.Settings.Sizing.Goal)
		}
	}
}

func TestKeysThatAGoalOverrulesAreWarnedOf(t *testing.T) {
	r := resolveGoal(4, "target-wait", "p95=1s", "target", "2", "target-utilization-percentage", "50", "target-burst-capacity", "0")
	if len(r.Warnings) != 3 || len(r.Errors) > 0 {
		t.Errorf("got %v and %v, want three warnings", r.Warnings, r.Errors)
	}
}

func TestALatencyGoalIsReadAsPeopleTypeItAndNeedsNoConcurrencyLimit(t *testing.T) {
	for want, spellings := range map[goal.Goal][]string{
		{Limit: 300 * time.Millisecond}:                                       {"mean=300ms", " Mean <= 0.3 "},
		{Percentile: 99, Limit: 5 * time.Second}:                              {"p99=5s"},
		{Percentile: 95, Limit: time.Second, Of: "HTTP_seconds"}:              {"p95=1s of HTTP_seconds", "P95 ≤ 1 s  OF\u00a0HTTP_seconds_bucket\n"},
		{Percentile: 95, Limit: time.Second, Of: `a:first{job="out of tea"}`}: {`p95=1 of a:first{ job='out of tea' }`},
	} {
		want.Latency = true
		for _, text := range append(spellings, FormatGoal(want)) {
			r := resolveGoal(0, "target-latency", text, "target", "20")
			if z := r.Settings.Sizing; z.Goal != want || (z.Endpoint.Path != "") != (want.Of != "") || len(r.Errors)+len(r.Warnings) > 0 {
				t.Errorf("%q gives %+v", text, r)
			}
		}
	}
}

func TestOfTwoGoalsTheOneInForceStays(t *testing.T) {
	both := NewPodAutoscaler(map[string]string{Prefix + "target-wait": "p95=1s", Prefix + "target-latency": "mean=2s"}, 1)
	for _, before := range []Resolved{resolveGoal(1, "target-wait", "p95=1s"), resolveGoal(1, "target-latency", "mean=2s")} {
		r := before
		for range 2 {
			r = Resolve(both, DefaultCluster(), r.Good)
			if r.Settings.Sizing.Goal != before.Settings.Sizing.Goal || len(r.Errors) != 1 || !strings.Contains(r.Errors[0].Message, "one goal") {
				t.Errorf("after %+v: %+v and %v", before.Settings.Sizing.Goal, r.Settings.Sizing.Goal, r.Errors)
			}
		}
	}
}
