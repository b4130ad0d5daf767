package scaler

import (
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand/goal"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

// The causes of a Miss that are no rule.
const (
	// ByHeldBack is pods that the goal needs, and that a rule or the cluster does not give.
	ByHeldBack rules.Reason = "PodsHeldBack"
	// ByBursts is load that comes faster than pods start, at any cost that the load justifies.
	ByBursts rules.Reason = "BurstsOutrunPodStart"
	// BySlowAnswers is a latency goal that even an idle pod would miss.
	BySlowAnswers rules.Reason = "IdlePodTooSlow"
)

// Miss is why a goal cannot be met. The zero value is no miss.
type Miss struct {
	Reason rules.Reason
	// By names the override or budget behind Reason, if there is one.
	By string
}

// Miss reports requests that are over the goal, and that a wider margin is not about to bring back within it.
func (p *Plan) Miss() Miss {
	status, d := p.Load.Goal, &p.Decision
	switch {
	case status != nil && status.Reach == goal.Beyond:
		return Miss{Reason: BySlowAnswers}
	case status == nil || !status.Over:
		return Miss{}
	case status.HeldBack && p.NoRoom:
		return Miss{Reason: ByHeldBack}
	case status.HeldBack && d.Reason == rules.ByBudget:
		return Miss{d.Reason, d.By}
	case status.HeldBack && d.Desired >= d.Ceiling.Pods:
		return Miss{d.Ceiling.Reason, d.Ceiling.By}
	case status.HeldBack:
		return Miss{Reason: ByHeldBack}
	case status.OutOfReach:
		return Miss{Reason: ByBursts}
	}
	return Miss{}
}
