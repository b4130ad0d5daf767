package autoscaler

import (
	"context"

	"knative.dev/pkg/apis"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"

	"github.com/headroom-autoscaler/headroom/pkg/explain"
)

// conditionPodsHelp is there only while it is false. It is no warning, as requests that have changed look the same.
const conditionPodsHelp apis.ConditionType = "MorePodsHelp"

func markFutile(ctx context.Context, pa *v1alpha1.PodAutoscaler, out *outcome) {
	if !out.Futile {
		_ = pa.GetConditionSet().Manage(&pa.Status).ClearCondition(conditionPodsHelp) // Only a condition that affects Ready is refused.
		return
	}
	mark(ctx, pa, conditionPodsHelp, explanation{reason: "SlowElsewhere", message: "The " + explain.Futile + "."})
}
