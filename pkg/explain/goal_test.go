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
		"p95 wait 0.7s over the last hour, goal 1s: keeping 1.3 times the mean load of 10.0": {Wait: 700 * time.Millisecond, Requests: 9000, Span: 62 * time.Minute},
		"under 100ms over the last 2100 requests, goal 1s: keeping a steady 13 pods":         {Requests: 2100, Span: 5 * time.Hour, Fixed: true},
		"the goal cannot be met with the pods that max-scale allows":                         {Wait: time.Minute, Requests: 50, Over: true, HeldBack: true},
		"the goal cannot be met, as load comes faster than pods start":                       {Wait: time.Minute, Requests: 50, Over: true, OutOfReach: true},
		"no wait measured yet, goal p95 1s":                                                  {},
	} {
		var f Facts
		f.Settings.Sizing = demand.Sizing{Slots: 1, Goal: goal.Goal{Percentile: 95, Wait: time.Second}}
		f.Plan.Load = demand.Estimate{Mean: 10, Pods: 13, Basis: demand.ForGoal, Goal: &status}
		f.Plan.Decision = rules.Decision{Desired: 9, Ceiling: rules.Bound{Pods: 9, Reason: rules.ByMaxScale}}
		if got := f.Steps()[0].Text; !strings.Contains(strings.ReplaceAll(got, "2,100", "2100"), want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
