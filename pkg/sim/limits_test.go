package sim

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

func TestRequestsThatTakeTooLongAreLost(t *testing.T) {
	// With no limit the three wait 0, 4 and 8 s.
	for name, c := range map[string]struct {
		limits           Limits
		timedOut, gaveUp int
		longest          float64
	}{
		"Serving ends a wait":          {Limits{Timeout: 5 * s}, 1, 0, 5},
		"a caller goes first":          {Limits{Timeout: 5 * s, Patience: 3 * s}, 0, 2, 3},
		"a caller would have stayed":   {Limits{Timeout: 5 * s, Patience: 9 * s}, 1, 0, 5},
		"a slot comes just in time":    {Limits{Patience: 8 * s}, 0, 0, 8},
		"a caller goes during service": {Limits{ClientTimeout: 6 * s}, 0, 2, 6},
	} {
		for _, serve := range []bool{false, true} {
			scenario := Scenario{Requests: atOnce(4*s, 4*s, 4*s), Slots: 1, Start: Start{Pods: 1}, Limits: c.limits}
			got := run(t, scenario, fixed(Order{Replicas: 1, Serve: serve}))
			if got.TimedOut != c.timedOut || got.GaveUp != c.gaveUp || got.Wait.Max != c.longest {
				t.Errorf("%s, serve %t: %d timed out, %d gave up, the longest wait is %v s", name, serve, got.TimedOut, got.GaveUp, got.Wait.Max)
			}
		}
	}
}

func TestNobodyWaitsPastTheirPatience(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		patience := time.Duration(rapid.IntRange(1, 9000).Draw(t, "patience")) * time.Millisecond
		scenario := Scenario{Requests: drawRequests(t), Slots: 1, StartTime: 5 * s, StartSpread: 4 * s, Limits: Limits{Patience: patience}}
		got := run(t, scenario, fixed(Order{Replicas: 3, Serve: rapid.Bool().Draw(t, "serve")}))
		if got.Wait.Max > patience.Seconds() || got.Unserved > 0 || got.GaveUp > 0 && got.Wait.Max < patience.Seconds() {
			t.Fatalf("with a patience of %v: %+v", patience, got)
		}
	})
}

func TestStartTimesVaryWithinTheSpread(t *testing.T) {
	got := run(t, Scenario{For: 50 * s, StartTime: 30 * s, StartSpread: 10 * s, Timeline: true}, fixed(Order{Replicas: 100}))
	var ready []int32
	for _, row := range got.Timeline.All() {
		ready = append(ready, row.Ready)
	}
	if ready[19] != 0 || ready[30] < 35 || ready[30] > 65 || ready[40] != 100 {
		t.Errorf("ready pods by the second: %v", ready)
	}
}

func TestACallerThatGivesUpSendsAgain(t *testing.T) {
	// The pod is ready at 10 s, and the request takes 2 s.
	for name, c := range map[string]struct {
		limits                    Limits
		retries, gaveUp, timedOut int
		wait, latency             float64
	}{
		"until it is answered":         {Limits{Patience: 3 * s, Retries: 5}, 3, 0, 0, 10, 12},
		"or has no retry left":         {Limits{Patience: 3 * s, Retries: 2}, 2, 1, 0, 9, 9},
		"and the work begins anew":     {Limits{ClientTimeout: 11 * s, Retries: 1}, 1, 0, 0, 10, 13},
		"but not when Serving ends it": {Limits{Timeout: 2 * s, Patience: 3 * s, Retries: 5}, 0, 0, 1, 2, 2},
	} {
		got := run(t, Scenario{Requests: atOnce(2 * s), Slots: 1, StartTime: 10 * s, Limits: c.limits}, fixed(Order{Replicas: 1}))
		if got.Requests != 1 || got.Retries != c.retries || got.GaveUp != c.gaveUp || got.TimedOut != c.timedOut || got.Wait.Max != c.wait || got.Latency.Max != c.latency {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestTheAutoscalerHearsARetryAsAnArrival(t *testing.T) {
	a := fixed(Order{})
	run(t, Scenario{Requests: atOnce(s), For: 20 * s, Limits: Limits{Patience: 3 * s, Retries: 4}}, a)
	var arrivals float64
	for _, r := range a.reports {
		arrivals += r.Requests
	}
	expect(t, 5, arrivals)
}
