package override

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/settings/originals"
	"github.com/headroom-autoscaler/headroom/pkg/settings/override"
)

const (
	reasonStarting = "Starting"

	// These keep a status small whatever a selector picks.
	maxListed, maxTold, maxMessage = 100, 3, 2000
)

// verdict is a condition without its type. The zero value is no condition.
type verdict struct {
	status          metav1.ConditionStatus
	reason, message string
}

func set(o *v1alpha1.ScaleOverride, kind string, v verdict) {
	if v.status == "" {
		meta.RemoveStatusCondition(&o.Status.Conditions, kind)
		return
	}
	meta.SetStatusCondition(&o.Status.Conditions, metav1.Condition{
		Type: kind, Status: v.status, Reason: v.reason, Message: fmt.Sprintf("%.*s", maxMessage, v.message), ObservedGeneration: o.Generation,
	})
}

func reset(o *v1alpha1.ScaleOverride, phase override.Phase) {
	o.Status = v1alpha1.ScaleOverrideStatus{
		ObservedGeneration: o.Generation, Phase: string(phase), Target: override.DescribeTarget(&o.Spec.Target), Conditions: o.Status.Conditions,
	}
}

func markInvalid(o *v1alpha1.ScaleOverride, errs field.ErrorList) {
	reset(o, override.Invalid)
	set(o, override.ConditionReady, verdict{metav1.ConditionFalse, "Invalid", "It has no effect: " + override.Summarize(errs)})
	set(o, override.ConditionConflict, verdict{})
	set(o, override.ConditionPodsReady, verdict{})
}

// mark sets the status of a valid override.
func mark(o *v1alpha1.ScaleOverride, now time.Time, s *override.Standing, targets []target) {
	reset(o, s.Phase)
	status := &o.Status
	// The API keeps whole seconds, and a finer time would never compare equal.
	if end, ok := s.Rule.Schedule.Closes(now); ok && s.Phase == override.Active {
		status.Until = &metav1.Time{Time: end.Truncate(time.Second)}
	}
	if start := s.Next.Start; !start.IsZero() {
		status.NextOpening = &metav1.Time{Time: start.Truncate(time.Second)}
	}
	if s.Lead > 0 {
		status.Lead = annotation.FormatDuration(s.Lead)
	}

	var affected []target
	for _, t := range targets {
		if t.affected && t.effect != (override.Effect{}) {
			affected = append(affected, t)
		}
	}
	for _, t := range affected {
		if status.RevisionCount++; status.RevisionCount <= maxListed {
			status.Revisions = append(status.Revisions, t.bounds())
		}
	}
	set(o, override.ConditionReady, applied(o, s, targets))
	set(o, override.ConditionConflict, conflict(&o.Spec, s.Rule, affected))
	set(o, override.ConditionPodsReady, podsReady(s, affected))
}

func (t *target) bounds() v1alpha1.AffectedRevision {
	force := t.effect.Force(t.template)
	bounds := v1alpha1.AffectedRevision{Name: t.name, MinScale: force.Floor}
	if force.Capped {
		bounds.MaxScale = &force.Ceiling.Pods
	}
	return bounds
}

// applied says whether all of the override is, or will be, carried out.
func applied(o *v1alpha1.ScaleOverride, s *override.Standing, targets []target) verdict {
	var refused, unsupported []string
	for _, t := range targets {
		if t.refused != "" {
			refused = append(refused, fmt.Sprintf("%s could not be changed: %s", t.name, t.refused))
		}
		if what := t.unsupported(&o.Spec); what != "" {
			unsupported = append(unsupported, fmt.Sprintf("%s has the class %s, which does not support %s", t.name, t.class, what))
		}
	}
	switch {
	case len(refused) > 0:
		return verdict{metav1.ConditionFalse, "ApplyFailed", tell(refused)}
	case s.Phase == override.Expired:
	case !s.Found:
		return verdict{metav1.ConditionFalse, "NoTarget", fmt.Sprintf("Nothing in this namespace matches %s.", o.Status.Target)}
	case len(unsupported) > 0:
		return verdict{metav1.ConditionFalse, "Unsupported", tell(unsupported)}
	}
	return verdict{status: metav1.ConditionTrue, reason: string(s.Phase)}
}

func (t *target) unsupported(spec *v1alpha1.ScaleOverrideSpec) string {
	var parts []string
	switch {
	case t.class == annotation.Class:
		return ""
	case !originals.Serves(t.class):
		return "overrides"
	case spec.ScaleBuffer != nil:
		parts = append(parts, "scaleBuffer")
	}
	if spec.Action != "" {
		parts = append(parts, spec.Action)
	}
	return strings.Join(parts, " or ")
}

// conflict also tells where a selector meets tighter bounds, which is no trouble.
func conflict(spec *v1alpha1.ScaleOverrideSpec, rule *override.Rule, affected []target) verdict {
	var conflicts, looser []string
	for _, t := range affected {
		if text := t.effect.Conflict(rule, t.template); text != "" {
			conflicts = append(conflicts, fmt.Sprintf("On %s, %s", t.name, text))
		}
		if text := t.effect.Looser(rule, t.template); text != "" {
			looser = append(looser, fmt.Sprintf("On %s, %s", t.name, text))
		}
	}
	switch {
	case len(conflicts) > 0:
		return verdict{metav1.ConditionTrue, "Overruled", strings.TrimSpace(tell(conflicts) + " " + tell(looser))}
	case len(looser) == 0:
		return verdict{status: metav1.ConditionFalse, reason: "None"}
	case override.Tightens(spec):
		return verdict{metav1.ConditionFalse, "OwnBoundsKept", tell(looser)}
	}
	return verdict{metav1.ConditionFalse, "OwnBoundsLoosened", tell(looser)}
}

// podsReady says whether an open floor has its pods, and if not, why.
func podsReady(s *override.Standing, affected []target) verdict {
	if s.Rule.Effect.Floor().Pods == 0 || len(affected) == 0 {
		return verdict{}
	}
	v := verdict{status: metav1.ConditionFalse, reason: reasonStarting}
	var lacking []string
	for _, t := range affected {
		// Another's higher floor is not this override's promise.
		want := min(t.effect.Force(t.template).Asked.Pods, s.Rule.Effect.Floor().Pods)
		if t.census.Ready >= want {
			continue
		}
		reason, why := t.obstacle(s.Rule, want)
		text := fmt.Sprintf("%s has %d of %d pods ready: %s", t.name, t.census.Ready, want, why)
		if v.reason == reasonStarting && reason != reasonStarting {
			v.reason, lacking = reason, append([]string{text}, lacking...)
		} else {
			lacking = append(lacking, text)
		}
	}
	if len(lacking) == 0 {
		return verdict{status: metav1.ConditionTrue, reason: "FloorMet"}
	}
	if v.message = tell(lacking); s.Phase == override.Preparing {
		v.status = metav1.ConditionUnknown
	}
	return v
}

// obstacle says why a Revision has fewer than want pods ready.
func (t *target) obstacle(rule *override.Rule, want int32) (reason, why string) {
	switch {
	case t.unrouted:
		return "Unrouted", "no Route leads to it, so it has no floor"
	case t.effect.Force(t.template).Floor < want:
		return "Overruled", t.effect.Conflict(rule, t.template)
	case t.allowance.By != "" && t.allowance.Grant < want:
		return "BudgetShort", fmt.Sprintf("budget %s grants %d", t.allowance.By, t.allowance.Grant)
	case t.refused != "":
		return "ApplyFailed", t.refused
	case t.census.Block.Reason != "":
		return t.census.Block.Reason, t.census.Block.Detail
	case t.census.Unready > 0:
		return reasonStarting, "the rest are starting, or fail their readiness checks"
	}
	return reasonStarting, "the rest have not started yet"
}

// tell joins the first few sentences.
func tell(sentences []string) string {
	var text []string
	for _, s := range sentences[:min(len(sentences), maxTold)] {
		text = append(text, strings.TrimSuffix(s, ".")+".")
	}
	if more := len(sentences) - maxTold; more > 0 {
		text = append(text, fmt.Sprintf("And %d more.", more))
	}
	return strings.Join(text, " ")
}
