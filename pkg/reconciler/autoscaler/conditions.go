package autoscaler

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"knative.dev/pkg/apis"
	"knative.dev/pkg/controller"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"

	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// Our own conditions on a PodAutoscaler, beside explain.DecidedCondition. They inform, and none affects Ready.
const (
	conditionSettingsValid apis.ConditionType = "SettingsValid"
	conditionLoadKnown     apis.ConditionType = "LoadKnown"
	conditionPodsObtained  apis.ConditionType = "PodsObtained"
)

// explanation is a condition, and whether its coming deserves a warning event.
type explanation struct {
	ok, warn        bool
	reason, message string
}

// markExplanations sets the conditions that are for people.
func markExplanations(ctx context.Context, pa *v1alpha1.PodAutoscaler, out *outcome) {
	mark(ctx, pa, explain.DecidedCondition, explainDecision(out))
	mark(ctx, pa, conditionSettingsValid, explainSettings(&out.resolved))
	mark(ctx, pa, conditionLoadKnown, explainLoad(out))
	mark(ctx, pa, conditionPodsObtained, explainPods(out))
	markFailures(ctx, pa, out)
	markRollout(ctx, pa, out)
	markGoal(ctx, pa, out)
	markFutile(ctx, pa, out)
}

func mark(ctx context.Context, pa *v1alpha1.PodAutoscaler, t apis.ConditionType, e explanation) {
	c := apis.Condition{Type: t, Status: corev1.ConditionTrue, Severity: apis.ConditionSeverityInfo, Reason: e.reason, Message: e.message}
	if !e.ok {
		c.Status = corev1.ConditionFalse
	}
	if e.warn {
		c.Severity = apis.ConditionSeverityWarning
		if old := pa.Status.GetCondition(t); old == nil || old.Reason != c.Reason || old.Message != c.Message {
			controller.GetEventRecorder(ctx).Event(pa, corev1.EventTypeWarning, c.Reason, c.Message)
		}
	}
	pa.GetConditionSet().Manage(&pa.Status).SetCondition(c)
}

func explainDecision(out *outcome) explanation {
	e := explanation{ok: true, reason: string(out.Verdict.Reason)}
	switch {
	case out.Verdict.Conflict:
		e.warn, e.message = true, "A floor is above a ceiling, and the ceiling wins."
	case out.Verdict.BufferShort:
		e.message = "The buffer is short: a ceiling leaves no room for all of it."
	}
	if by := out.Verdict.By; by != "" {
		kind := "ScaleOverride"
		if out.Verdict.Reason == rules.ByBudget {
			kind = "ScaleBudget"
		}
		e.message = strings.TrimSpace(fmt.Sprintf("Set by %s %s. %s", kind, by, e.message))
	}
	return e
}

func explainSettings(r *annotation.Resolved) explanation {
	var sentences []string
	for _, problems := range [][]annotation.Problem{r.Errors, r.Warnings} {
		for _, p := range problems {
			sentences = append(sentences, p.String())
		}
	}
	message := strings.Join(sentences, "; ")
	switch {
	case len(r.Errors) > 0:
		return explanation{warn: true, reason: "InvalidAnnotation", message: message + ". The last good value, or else the default, is in force."}
	case len(r.Warnings) > 0:
		return explanation{ok: true, warn: true, reason: "IgnoredAnnotation", message: message}
	}
	return explanation{ok: true}
}

func explainLoad(out *outcome) explanation {
	lacking := func(reason, cause string) explanation {
		return explanation{warn: true, reason: reason, message: cause + ". The pod count will not fall meanwhile."}
	}
	const unheard = "Reports from one or more activators do not arrive; kn-headroom doctor gives the cause and the cure"
	switch {
	case out.Gap == scaler.Unheard && out.Replicas == 0 && out.resolved.Settings.SleepUnheard:
		return explanation{warn: true, reason: "ActivatorsUnheard", message: unheard + ". WAKE_WHEN_UNHEARD is false, so a request may not wake this Revision."}
	case out.Gap == scaler.Unheard:
		return lacking("ActivatorsUnheard", unheard)
	case out.Gap == scaler.Unscraped:
		return lacking("ScrapesFailing", "Most pods do not answer on port 9090; check that a NetworkPolicy or mesh admits headroom-controller")
	case out.Fault.IsSet():
		return explainFault(out.Fault)
	case out.Unreadable != "":
		return lacking("RecordUnreadable", "The scaling history that Headroom stores on the Deployment cannot be read: "+out.Unreadable)
	}
	return explanation{ok: true}
}

func explainPods(out *outcome) explanation {
	block := out.census.Block
	if block.Reason == "" || out.census.Ready >= out.Replicas {
		return explanation{ok: true}
	}
	return explanation{warn: true, reason: block.Reason, message: fmt.Sprintf("%d of %s ready: %s", out.census.Ready, display.Count(out.Replicas, "pod"), block.Detail)}
}
