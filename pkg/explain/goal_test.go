package explain

import (
	"strings"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand/goal"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

func TestAGoalIsToldInALine(t *testing.T) {
	for want, status := range map[string]goal.Status{
		"p95 wait 0.7s over the last hour, goal 1s: keeping 13 pods, with room for 1.3 times the mean load of 10.0": {Figure: 700 * time.Millisecond, Requests: 9000, Span: 62 * time.Minute},
		"under 100ms over the last 2100 requests, goal 1s: keeping a steady 13 pods":                                {Requests: 2100, Span: 5 * time.Hour, Fixed: true},
		"the goal cannot be met with the pods that max-scale allows":                                                {Figure: time.Minute, Requests: 50, Over: true, HeldBack: true},
		"the goal cannot be met, as load comes faster than pods start":                                              {Figure: time.Minute, Requests: 50, Over: true, OutOfReach: true},
		"no wait measured yet, goal p95 1s":                                                                         {},
	} {
		var f Facts
		f.Settings.Sizing = demand.Sizing{Slots: 1, Goal: goal.Goal{Percentile: 95, Limit: time.Second}}
		f.Plan.Load = demand.Estimate{Mean: 10, Pods: 13, Basis: demand.ForGoal, Goal: &status}
		f.Plan.Decision = rules.Decision{Desired: 9, Ceiling: rules.Bound{Pods: 9, Reason: rules.ByMaxScale}}
		if got := f.Steps()[0].Text; !strings.Contains(strings.ReplaceAll(got, "2,100", "2100"), want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestALatencyGoalIsToldInALine(t *testing.T) {
	within := &goal.Status{Figure: 284 * time.Millisecond, Requests: 9000, Span: time.Hour, Reach: goal.Within}
	for want, load := range map[string]demand.Estimate{
		"mean latency 284ms over the last hour, goal 300ms: a pod meets that at up to 2.9 requests a second; 12 are arriving: 5 pods": {
			Pods: 5, Basis: demand.AtPressure, Pressure: 2.9, Rate: 12, Goal: within,
		},
		"goal 300ms: trying 2 pods, to see whether they make answers quicker": {Pods: 2, Basis: demand.AtPressure, Probing: true, Goal: within},
		"goal 300ms: keeping 1 pod for a mean load of 2.4":                    {Pods: 1, Mean: 2.4, Basis: demand.ForGoal, Goal: within},
		"no latency measured yet, goal mean 300ms: until answers have been":   {Pods: 1, Goal: &goal.Status{Learning: true}},
		"too slow even on pods with room, so no pod is added for it":          {Pods: 1, Goal: &goal.Status{Learning: true, Reach: goal.Beyond}},
	} {
		var f Facts
		f.Settings.Sizing = demand.Sizing{Capacity: 100, Target: 70, Goal: goal.Goal{Limit: 300 * time.Millisecond, Latency: true}}
		f.Plan.Load = load
		if got := f.Steps()[0].Text; !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAWaitGoalOnPodsThatSlowNamesTheirCapacity(t *testing.T) {
	var f Facts
	f.Settings.Sizing = demand.Sizing{Slots: 100, Capacity: 100, Target: 70, Goal: goal.Goal{Percentile: 95, Limit: 500 * time.Millisecond}}
	f.Plan.Load = demand.Estimate{Pods: 4, Mean: 0.8, Rate: 12, Basis: demand.AtCapacity, Goal: &goal.Status{Requests: 9000, Span: time.Hour}}
	f.Plan.Load.Found.Capacity = 5
	const want = "p95 wait under 100ms over the last hour, goal 500ms: a pod manages about 5 requests a second; 12 are arriving: 4 pods, at up to 70% of that"
	if got := f.Steps()[0].Text; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyTheGoalsOwnPodsAreSaidToServeIt(t *testing.T) {
	over := &goal.Status{Figure: 2 * time.Second, Requests: 9000, Span: time.Hour, Over: true, Reach: goal.Within}
	trial := demand.Estimate{Pods: 4, Basis: demand.AtCapacity, Goal: over}
	trial.Found.Most = 4
	for end, load := range map[string]demand.Estimate{
		"trying 4 pods, to see whether they help":                 trial,
		"trying 4 pods, to see whether they make answers quicker": {Pods: 4, Basis: demand.AtPressure, Probing: true, Goal: over},
		"mean load of 2.0, to get back within the goal":           {Pods: 4, Mean: 2, Basis: demand.ForGoal, Goal: over},
	} {
		var f Facts
		f.Settings.Sizing = demand.Sizing{Slots: 1, Goal: goal.Goal{Percentile: 95, Limit: time.Second}}
		f.Plan.Load = load
		if got := f.Steps()[0].Text; !strings.HasSuffix(got, end) {
			t.Errorf("%q does not end in %q", got, end)
		}
	}
}
