package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"knative.dev/pkg/apis"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/apis/serving"

	"github.com/headroom-autoscaler/headroom/pkg/internal/annotation"
)

// ModeOf returns Headroom's part in scaling a PodAutoscaler's Revision.
func ModeOf(pa *v1alpha1.PodAutoscaler) Mode {
	switch {
	case pa.Class() == annotation.Class:
		return Live
	case annotation.Shadowed(pa.Annotations):
		return Shadow
	}
	return Other
}

// Asks reports whether an inquiry about a name covers a PodAutoscaler. An empty name covers all.
func Asks(name string, pa *v1alpha1.PodAutoscaler) bool {
	return name == "" || name == pa.Name || name == pa.Labels[serving.ServiceLabelKey] || name == pa.Labels[serving.ConfigurationLabelKey]
}

// Stored returns what a PodAutoscaler says by itself, with no live figure.
func Stored(pa *v1alpha1.PodAutoscaler) Revision {
	r := Revision{
		Namespace: pa.Namespace, Name: pa.Name, Class: pa.Class(), Mode: ModeOf(pa),
		Service: cmp.Or(pa.Labels[serving.ServiceLabelKey], pa.Labels[serving.ConfigurationLabelKey]),
		// Serving also calls a routed Revision unreachable once it has failed.
		Unrouted: pa.Spec.Reachability == v1alpha1.ReachabilityUnreachable && pa.Status.IsScaleTargetInitialized(),
		Pods:     Pods{Requested: max(ptr.Deref(pa.Status.DesiredScale, 0), 0), Ready: ptr.Deref(pa.Status.ActualScale, 0)},
	}
	if r.Mode != Live {
		return r // Our conditions outlast a move to another class.
	}
	if decided := pa.Status.GetCondition("Decided"); decided != nil {
		r.Rule = decided.Reason
	}
	for _, c := range pa.Status.Conditions {
		if c.Severity == apis.ConditionSeverityWarning {
			r.Problems = append(r.Problems, Problem{c.Reason, c.Message})
		}
	}
	return r
}

// ScaledReason is the reason of the event for a change of count.
const ScaledReason = "Scaled"

// Recall adds, from Scaled events, the changes since a time that are older
// than the controller's memory. Kubernetes folds repeats of one message into
// one event, of which only the first and the last have a time, and many
// different messages into one that tells only the last.
func (r *Revision) Recall(events []corev1.Event, since time.Time) {
	if r.ChangesFrom == nil {
		return
	}
	for i := range events {
		e := &events[i]
		message, combined := strings.CutPrefix(e.Message, "(combined from similar events): ")
		change, ok := parseScaled(message)
		if !ok || e.Reason != ScaledReason || e.InvolvedObject.Name != r.Name {
			continue
		}
		times := []time.Time{e.LastTimestamp.Time}
		if !combined && !e.FirstTimestamp.Equal(&e.LastTimestamp) {
			times = append(times, e.FirstTimestamp.Time)
		}
		for _, at := range times {
			// An event's time is rounded down to the second.
			if change.Time = at.UTC(); !at.Before(since) && at.Add(time.Second).Before(*r.ChangesFrom) {
				r.Changes = append(r.Changes, change)
			}
		}
	}
	slices.SortStableFunc(r.Changes, func(a, b Change) int { return a.Time.Compare(b.Time) })
}

const scaledFormat = "From %d to %d pods, decided by %s"

// ScaledMessage is the message of the event for a change of count.
func ScaledMessage(from, to int32, rule string) string {
	return fmt.Sprintf(scaledFormat, from, to, rule)
}

func parseScaled(message string) (c Change, ok bool) {
	_, err := fmt.Sscanf(message, scaledFormat, &c.From, &c.To, &c.Rule)
	return c, err == nil
}
