package override

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
)

// Review returns why an override cannot be used, or else what in it is probably
// not meant. A warning's first word is its field.
func Review(o *v1alpha1.ScaleOverride, now time.Time) (errs field.ErrorList, warnings []string) {
	r, errs := Parse(o)
	if errs != nil {
		return errs, nil
	}
	return nil, r.Warnings(now)
}

// ReviewBudget is Review for a budget.
func ReviewBudget(b *v1alpha1.ScaleBudget, _ time.Time) (errs field.ErrorList, warnings []string) {
	parsed, errs := ParseBudget(b)
	if errs != nil {
		return errs, nil
	}
	if memory, ok := parsed.Limits["memory"]; ok && !memory.IsZero() && memory.CmpInt64(1<<20) < 0 {
		warnings = append(warnings, "spec.limits.memory is under a megabyte, so no pod that requests memory fits. Write, for example, 64Gi")
	}
	return nil, warnings
}

// Warnings returns what is allowed in a Rule, but probably not meant.
func (r *Rule) Warnings(now time.Time) []string {
	var warnings []string
	if _, open := r.Schedule.Open(now); !open {
		if _, ok := r.Schedule.Next(now); !ok {
			warnings = append(warnings, "spec.window has already closed, so the override has no effect")
		}
	}
	if r.lead != nil && *r.lead > 0 && r.Effect.Floor().Pods == 0 {
		warnings = append(warnings, "spec.window.lead has no effect, because only a minScale opens early")
	}
	if r.Effect.StopBy != "" && r.Effect != (Effect{StopBy: r.Effect.StopBy}) {
		warnings = append(warnings, "spec.action is Stop, so minScale, maxScale and scaleBuffer have no effect")
	}
	if floor := r.Effect.AtLeast; floor.By != "" && floor.Pods == 0 {
		warnings = append(warnings, "spec.minScale of 0 has no effect, because a selector lowers no floor without spec.replace")
	}
	if buffer := r.Effect.Reserve; buffer.By != "" && buffer.Pods == 0 && buffer.Percent == 0 {
		warnings = append(warnings, "spec.scaleBuffer of 0 has no effect, because a selector lowers no buffer without spec.replace")
	}
	if r.Selector != nil && r.Selector.Empty() {
		warnings = append(warnings, "spec.target.selector is empty, so it picks every Service in the namespace")
	}
	return warnings
}

// Misnamed says what is wrong with the apiVersion or kind of an object that
// seems meant as an override or a budget. It is empty for any other.
func Misnamed(apiVersion, kind string) string {
	right, lower := v1alpha1.SchemeGroupVersion.String(), strings.ToLower(kind)
	switch ours := strings.Contains(strings.ToLower(apiVersion), "headroom"); {
	case apiVersion == right && slices.Contains([]string{"ScaleOverride", "ScaleBudget", "ScaleInquiry"}, kind):
	case ours || lower == "scaleoverride" || lower == "scalebudget":
		return fmt.Sprintf("there is no kind %.80q in %.80q. Write ScaleOverride or ScaleBudget, in %s", kind, apiVersion, right)
	}
	return ""
}
