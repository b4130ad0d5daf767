package override

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/settings/override"
)

type event struct{ kind, reason, message string }

var phaseEvents = map[override.Phase]event{
	override.Preparing: {corev1.EventTypeNormal, "Preparing", "The floor has opened early, so that its pods are ready on time."},
	override.Active:    {corev1.EventTypeNormal, "Opened", "The override is in force."},
	override.Scheduled: {corev1.EventTypeNormal, "Closed", "The override is not in force until its next opening."},
	override.Expired:   {corev1.EventTypeNormal, "Closed", "The override has expired."},
}

// news returns the events that a change of status deserves. The Standing is nil
// for an invalid override.
func news(old, next *v1alpha1.ScaleOverride, s *override.Standing) []event {
	var events []event
	was, is := override.Phase(old.Status.Phase), override.Phase(next.Status.Phase)
	if e, ok := phaseEvents[is]; ok && was != is && (is == override.Preparing || is == override.Active || was == override.Active) {
		events = append(events, e)
	}

	// turned returns a condition that has just come to a status, or has a new reason for it.
	turned := func(kind string, status metav1.ConditionStatus) *metav1.Condition {
		before, after := meta.FindStatusCondition(old.Status.Conditions, kind), meta.FindStatusCondition(next.Status.Conditions, kind)
		if after == nil || after.Status != status || before != nil && before.Status == status && before.Reason == after.Reason {
			return nil
		}
		return after
	}
	if c := turned(override.ConditionReady, metav1.ConditionFalse); c != nil {
		events = append(events, event{corev1.EventTypeWarning, c.Reason, c.Message})
	}
	if c := turned(override.ConditionConflict, metav1.ConditionTrue); c != nil {
		events = append(events, event{corev1.EventTypeWarning, "Conflict", c.Message})
	}
	if c := turned(override.ConditionPodsReady, metav1.ConditionFalse); c != nil {
		// Pods that are merely starting are late only at a start that was known beforehand.
		if was != override.Active && s.Open.Start.After(next.CreationTimestamp.Time) {
			events = append(events, event{corev1.EventTypeWarning, "NotReadyOnTime", "The window has started. " + c.Message})
		} else if c.Reason != reasonStarting {
			events = append(events, event{corev1.EventTypeWarning, "PodsNotReady", c.Message})
		}
	}
	return events
}
