package explain

import (
	"slices"
	"strings"

	"knative.dev/pkg/apis"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"

	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// WritesCondition is false while the API server does not take what Headroom writes for a Revision.
const WritesCondition apis.ConditionType = "WritesAccepted"

// SpreadCondition is false while activators send a Revision's requests to full pods, though others have room.
const SpreadCondition apis.ConditionType = "RequestsSpread"

// The reasons of Problems that more than one package must know.
const (
	WriteRefused   = "WriteRefused"
	WriteFailing   = "WriteFailing"
	UnknownClass   = "UnknownClass"
	TimedOut       = "TimedOut"
	RevisionFailed = "RevisionFailed"
)

// problemsOf returns those that a PodAutoscaler shows by itself.
func problemsOf(pa *v1alpha1.PodAutoscaler) (problems []Problem) {
	if problem, misspelt := annotation.MisspeltClass(pa.Class()); misspelt {
		return []Problem{{UnknownClass, problem.Message}}
	}
	if pa.Class() != annotation.Class {
		return nil // Our conditions outlast a move to another class.
	}
	for _, c := range pa.Status.Conditions {
		timedOut := c.Type == v1alpha1.PodAutoscalerConditionActive && c.Reason == TimedOut
		if timedOut || c.Severity == apis.ConditionSeverityWarning {
			problems = append(problems, Problem{c.Reason, c.Message})
		}
	}
	return problems
}

func (r *Revision) has(reason string) bool {
	return slices.ContainsFunc(r.Problems, func(p Problem) bool { return p.Reason == reason })
}

// StuckPrefix begins the message of a failing write that leaves the Deployment with the wrong count.
const StuckPrefix = "The Deployment stays at "

func (r *Revision) stuck() bool {
	return slices.ContainsFunc(r.Problems, func(p Problem) bool { return strings.HasPrefix(p.Message, StuckPrefix) })
}

// Listed reports whether a listing shows the Revision: Headroom scales or shadows it, or nothing will.
func (r *Revision) Listed() bool { return r.Mode != Other || r.has(UnknownClass) }
