package rules

// Overrides names the ScaleOverride behind each part of a Policy; a name is
// empty where the part is the template's. Freeze and Stop apply when named.
type Overrides struct {
	Min, Max, Buffer string
	Freeze, Stop     string
}

// Suspended reports whether an override keeps a buffer from waking the Revision.
func (p *Policy) Suspended() bool { return p.By.Freeze != "" || p.By.Stop != "" }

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
