package rules

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/allocate"
)

// Reason names the rule that decided a count. The values appear in conditions,
// metrics and JSON, so they never change.
type Reason string

// The reasons, in the order of the steps that give them.
const (
	ByDemand          Reason = "Demand"
	ByRange           Reason = "Range"
	ByExtraMetric     Reason = "ExtraMetric"
	ByRollout         Reason = "Rollout"
	ByBuffer          Reason = "Buffer"
	ByUpDelay         Reason = "ScaleUpDelay"
	ByDownDelay       Reason = "ScaleDownDelay"
	ByLoadGone        Reason = "LoadGone"
	ByRolloutSpare    Reason = "RolloutSpare"
	ByComingFloor     Reason = "ComingFloor"
	ByPrewarm         Reason = "Prewarm"
	ByMissingData     Reason = "MissingData"
	ByUpVelocity      Reason = "ScaleUpVelocity"
	ByDownVelocity    Reason = "ScaleDownVelocity"
	ByFreeze          Reason = "Freeze"
	ByWaking          Reason = "Waking"
	ByMinScale        Reason = "MinScale"
	ByOverrideMin     Reason = "OverrideMinScale"
	ByInitialScale    Reason = "InitialScale"
	ByActivationScale Reason = "ActivationScale"
	ByZeroDisabled    Reason = "ScaleToZeroDisabled"
	ByUnheard         Reason = "ActivatorsUnheard"
	ByMaxScale        Reason = "MaxScale"
	ByOverrideMax     Reason = "OverrideMaxScale"
	ByRolloutQuota    Reason = "RolloutQuota"
	ByMaxScaleLimit   Reason = "MaxScaleLimit"
	ByStop            Reason = "Stop"
	ByRolloutRoom     Reason = "RolloutRoom"
	ByBudget          Reason = "Budget"
)

// Decision is the result of every step, and the one that decided.
type Decision struct {
	// Demand, Ranged, Buffered, Delayed and Limited are the count after the
	// estimate, the range and the extra measures, the buffer, the holds and the velocity.
	Demand, Ranged, Buffered, Delayed, Limited int32
	Floor, Ceiling                             Bound
	// OfMetric is Ranged before the extra measures.
	OfMetric int32
	// Inherited is Ranged, raised for the load that is moving here from other Revisions.
	Inherited int32
	// Desired is the count after every rule.
	Desired int32
	// Reason names the last step that changed the count.
	Reason Reason
	// DelayedBy and LimitedBy are what Reason was after the holds and the velocity.
	DelayedBy, LimitedBy Reason
	// By names the override or budget behind Reason, if there is one.
	By  string
	Own Own
	// Claim is Desired, by urgency.
	Claim allocate.Claim
	// HeldUntil is when the delay that set Delayed would next let go.
	HeldUntil time.Duration
}

// Own is what a Revision's own load and rules come to, before its Service or a budget has a say.
type Own struct {
	// Demand is the pods for its load, as far as its rules have let it act on that.
	// Lasting is those of them that are not for a past or a passing peak.
	Demand, Lasting int32
	Floor           int32
	// Buffer is the one in force.
	Buffer Buffer
}

// Conflict reports whether a ceiling cut into a floor.
// That is what Stop is for, and how a rollout makes room, so those are no conflict.
func (d *Decision) Conflict() bool {
	return d.Own.Floor > d.Ceiling.Pods && d.Ceiling.Reason != ByStop && d.Ceiling.Reason != ByRolloutRoom
}

// BufferShort reports whether a ceiling leaves fewer spare pods than the buffer asks for.
func (d *Decision) BufferShort() bool {
	return d.Buffered > d.Inherited && d.Buffered > d.Ceiling.Pods && d.Ceiling.Reason != ByStop
}

// step makes pods the count so far. A rule is the reason only if it changes the count.
func (d *Decision) step(pods int32, why Reason) int32 {
	if pods != d.Desired {
		d.Desired, d.Reason = pods, why
	}
	return pods
}
