package autoscaler

import (
	"context"

	"knative.dev/pkg/apis"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"

	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// conditionWaitGoalAttainable is only on a Revision with a wait goal.
const conditionWaitGoalAttainable apis.ConditionType = "WaitGoalAttainable"

func markGoal(ctx context.Context, pa *v1alpha1.PodAutoscaler, out *outcome) {
	switch g := out.resolved.Settings.Sizing.Goal; {
	case !g.IsSet():
		_ = pa.GetConditionSet().Manage(&pa.Status).ClearCondition(conditionWaitGoalAttainable) // Only a condition that affects Ready is refused.
	case out.Miss.Reason == "":
		mark(ctx, pa, conditionWaitGoalAttainable, explanation{ok: true})
	default:
		message := "Waits are over target-wait " + annotation.FormatGoal(g) + ": " + explain.MissInWords(out.Miss) + "."
		mark(ctx, pa, conditionWaitGoalAttainable, explanation{warn: true, reason: string(out.Miss.Reason), message: message})
	}
}
