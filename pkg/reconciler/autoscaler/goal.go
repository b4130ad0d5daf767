package autoscaler

import (
	"context"
	"fmt"

	"knative.dev/pkg/apis"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"

	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// Each is only on a Revision with such a goal.
const (
	conditionWaitGoalAttainable    apis.ConditionType = "WaitGoalAttainable"
	conditionLatencyGoalAttainable apis.ConditionType = "LatencyGoalAttainable"
)

func markGoal(ctx context.Context, pa *v1alpha1.PodAutoscaler, out *outcome) {
	g, conditions := out.resolved.Settings.Sizing.Goal, pa.GetConditionSet().Manage(&pa.Status)
	own, other, times := conditionWaitGoalAttainable, conditionLatencyGoalAttainable, "Waits"
	if g.Latency {
		own, other, times = other, own, "Response times"
	}
	_ = conditions.ClearCondition(other) // Only a condition that affects Ready is refused.
	switch {
	case !g.IsSet():
		_ = conditions.ClearCondition(own)
	case out.Miss.Reason == "":
		mark(ctx, pa, own, explanation{ok: true})
	default:
		message := fmt.Sprintf("%s are over %s %s: %s.", times, annotation.GoalKey(g), annotation.FormatGoal(g), explain.MissInWords(out.Miss))
		mark(ctx, pa, own, explanation{warn: true, reason: string(out.Miss.Reason), message: message})
	}
}
