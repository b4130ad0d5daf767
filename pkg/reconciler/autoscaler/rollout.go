package autoscaler

import (
	"context"
	"strings"

	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"

	"github.com/headroom-autoscaler/headroom/pkg/explain"
)

// markRollout tells a Revision's part in a rollout, for as long as it has one.
func markRollout(ctx context.Context, pa *v1alpha1.PodAutoscaler, out *outcome) {
	progress := &out.Rollout
	if progress.Stage == "" {
		_ = pa.GetConditionSet().Manage(&pa.Status).ClearCondition(explain.RolloutCondition) // It fails only for one that Ready depends on.
		return
	}
	text := explain.TellRollout(progress, out.Need, out.Replicas, out.census.Ready, "the traffic")
	mark(ctx, pa, explain.RolloutCondition, explanation{
		warn: progress.Stuck || progress.Floor > 0 || progress.Advice > 0, reason: string(progress.Stage), message: strings.ToUpper(text[:1]) + text[1:] + ".",
	})
}
