package rules

import "github.com/headroom-autoscaler/headroom/pkg/scaler/allocate"

// Overrides names the ScaleOverride behind each part of a Policy; a name is
// empty where the part is the template's. Freeze and Stop apply when named.
type Overrides struct {
	Min, Max, Buffer string
	Freeze, Stop     string
}

// minBound and maxBound are Min and Max, and where they came from.
func (p *Policy) minBound() Bound {
	if p.By.Min != "" {
		return Bound{Pods: p.Min, Reason: ByOverrideMin, By: p.By.Min}
	}
	return Bound{Pods: p.Min, Reason: ByMinScale}
}

func (p *Policy) maxBound() Bound {
	if p.By.Max != "" {
		return Bound{Pods: p.Max, Reason: ByOverrideMax, By: p.By.Max}
	}
	return Bound{Pods: p.Max, Reason: ByMaxScale}
}

// Held reports whether an override keeps a buffer from waking the Revision.
func (p *Policy) Held() bool { return p.By.Freeze != "" || p.By.Stop != "" }

// claim sorts the count so far by urgency. Pods that a buffer, a delay or a
// velocity keeps are the least urgent, and so are those of the handshake.
func (d *Decision) claim(p *Policy, buffer Buffer, in *Input) allocate.Claim {
	demand := d.Inherited
	switch {
	case p.By.Freeze != "":
		demand = d.Desired
	case in.MissingData:
		demand = max(demand, buffer.Remove(in.Current))
	}
	c := allocate.Claim{Floor: min(max(d.Own.Floor, in.Handover.Keep), d.Desired), Want: d.Desired, Unproven: in.Unproven}
	c.Demand = max(c.Floor, min(demand, d.Desired))
	c.Shared = min(in.Handover.Shared, c.Demand-c.Floor)
	if c.Want == 0 {
		c.Want = min(in.Current, max(p.Activation, 1), d.Ceiling.Pods)
	}
	return c
}

// allow applies a budget, as a ceiling below every other.
func (d *Decision) allow(a allocate.Allowance) {
	if a.By != "" && a.Grant < d.Ceiling.Pods {
		d.Ceiling = Bound{Pods: a.Grant, Reason: ByBudget, By: a.By}
		d.bound()
	}
}

// author names the override or budget behind the Reason.
func (d *Decision) author(p *Policy) string {
	switch d.Reason {
	case d.Ceiling.Reason:
		return d.Ceiling.By
	case d.Floor.Reason:
		return d.Floor.By
	case ByFreeze:
		return p.By.Freeze
	case ByBuffer:
		return p.By.Buffer
	default:
		return ""
	}
}
