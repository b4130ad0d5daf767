package explain

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"knative.dev/serving/pkg/apis/autoscaling"

	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// page gathers lines for people.
type page struct {
	strings.Builder
	// now is in the reader's time zone.
	now time.Time
}

func (p *page) line(format string, args ...any) {
	p.WriteString(display.Printable(fmt.Sprintf(format, args...)))
	p.WriteByte('\n')
}

// clock gives the day only when it is not today.
func (p *page) clock(t time.Time) string {
	t = t.In(p.now.Location())
	if t.Format(time.DateOnly) == p.now.Format(time.DateOnly) {
		return t.Format(time.TimeOnly)
	}
	return t.Format("Jan 2 15:04:05")
}

// Text tells each Revision's decision, newest Revision first. With history set
// it also lists the changes.
func (a *Answer) Text(zone *time.Location, history bool) string {
	p := page{now: a.Time.In(zone)}
	var resting []string
	for i := len(a.Revisions) - 1; i >= 0; i-- {
		r := &a.Revisions[i]
		failedDeploy := i == len(a.Revisions)-1 && r.has(RevisionFailed)
		if r.Resting() && len(r.Changes) == 0 && len(a.Revisions) > 1 && !failedDeploy {
			resting = append(resting, r.Name)
			continue
		}
		if p.Len() > 0 {
			p.line("")
		}
		p.revision(r)
		if history && r.Mode != Other {
			p.changes(r)
		}
	}
	if len(resting) > 0 {
		if p.Len() > 0 {
			p.line("")
		}
		p.line("Unrouted and at zero: %s", display.Some(resting))
	}
	if a.Observing() {
		p.line("")
		p.line("%s", Estimated)
	}
	return p.String()
}

// Estimated says what an observer cannot see.
const Estimated = "Headroom only observes, so it cannot see requests that queue in an activator. " +
	"It estimates those of a wake from zero by the pods that were asked for, and counts no other wait there."

func (p *page) revision(r *Revision) {
	p.line("%s%s: %s", r.Name, traffic(r), verdict(r))
	if d := r.Decision; d != nil {
		for _, s := range d.Steps {
			mark, until := " ", ""
			if s.Decides {
				mark = ">"
			}
			if s.Until != nil {
				until = " until " + p.clock(*s.Until)
			}
			p.line("  %s %4d  %s%s", mark, s.Pods, s.Text, until)
		}
	}
	if d := r.Decision; d != nil && d.Rollout != nil {
		p.line("  Rollout: %s", d.Rollout.Text)
	}
	if d := r.Decision; d != nil && d.Prewarm != nil {
		p.line("  Prewarm: %s", p.expectation(d.Prewarm))
	}
	p.defaults(r)
	p.line("  Pods:    %s", census(&r.Pods))
	if d := r.Decision; d != nil {
		p.line("  Data:    %s", freshness(d))
	}
	for _, problem := range r.Problems {
		told := r.Decision != nil && r.Decision.Rollout != nil && problem.Reason == r.Decision.Rollout.Stage
		if !told && (r.Pods.Blocked == "" || !strings.HasSuffix(problem.Message, r.Pods.Blocked)) {
			p.line("  Warning: %s", problem.Message)
		}
	}
	if !r.Listed() {
		p.line(`  To see what Headroom would do, annotate the Revision with %s=true`, annotation.ShadowKey)
	}
}

// defaults has a line for each source.
func (p *page) defaults(r *Revision) {
	var pairs []string
	for i, d := range r.Defaults {
		if pairs = append(pairs, d.Key+": "+display.Quote(d.Value)); i+1 < len(r.Defaults) && r.Defaults[i+1].Source == d.Source {
			continue
		}
		from := "from the " + d.Source
		switch d.Source {
		case annotation.FromNamespace.String():
			from = "from namespace " + r.Namespace
		case annotation.OnTrial.String():
			from = "on trial in the shadow"
		}
		p.line("  Default: %s, %s", strings.Join(pairs, ", "), from)
		pairs = nil
	}
}

func traffic(r *Revision) string {
	switch {
	case r.Unrouted:
		return " (unrouted)"
	case r.TrafficPercent != nil:
		return fmt.Sprintf(" (%d%% of traffic)", *r.TrafficPercent)
	}
	return ""
}

func verdict(r *Revision) string {
	actual := fmt.Sprintf("%s, scaled by %s", pods(r.Pods.Requested), className(r.Class))
	d := r.Decision
	stuck := pods(r.Pods.Requested) + ", as its Deployment cannot be changed"
	switch {
	case r.has(UnknownClass):
		return pods(r.Pods.Requested) + ", scaled by nothing"
	case r.stuck() && d != nil:
		return fmt.Sprintf("%s; it would have %d, decided by %s", stuck, d.Desired, d.decidedBy(r.Rule))
	case r.stuck():
		return stuck
	case r.Mode == Live && d != nil:
		return fmt.Sprintf("%s, decided by %s", pods(d.Desired), d.decidedBy(r.Rule))
	case r.Mode == Live && r.Rule != "":
		return fmt.Sprintf("%s, decided by %s", pods(r.Pods.Requested), ruleInWords(rules.Reason(r.Rule), ""))
	case r.Mode == Live:
		return "no decision yet"
	case r.Mode == Shadow && d != nil:
		return fmt.Sprintf("%s; Headroom would have %d, decided by %s", actual, d.Desired, d.decidedBy(r.Rule))
	case r.Mode == Shadow:
		return actual + "; no shadow decision to show"
	}
	return actual
}

func className(class string) string {
	switch class {
	case autoscaling.KPA:
		return "the KPA"
	case autoscaling.HPA:
		return "the HPA"
	}
	return "class " + class
}

func census(c *Pods) string {
	text := fmt.Sprintf("%d ready", c.Ready)
	for _, part := range []struct {
		pods int32
		what string
	}{{c.Unready, "not ready"}, {c.Boosted, "with a CPU boost"}, {c.Terminating, "terminating"}, {c.Pending, "pending"}} {
		if part.pods > 0 {
			text += fmt.Sprintf(", %d %s", part.pods, part.what)
		}
	}
	if c.Blocked != "" {
		text += "; " + c.Blocked
	}
	return text
}

func freshness(d *Decision) string {
	text := "current"
	if d.DataAgeSeconds > 0 {
		text = duration(time.Duration(math.Ceil(d.DataAgeSeconds))*time.Second) + " old"
	}
	if d.Missing != "" {
		text += "; " + d.Missing + ", so the count will not fall"
	}
	return text
}

// limitsOfGrowth are the rules that say where a rise ends, and do not cause it.
var limitsOfGrowth = []rules.Reason{
	rules.ByUpVelocity, rules.ByLoadGone, rules.ByMaxScale, rules.ByOverrideMax, rules.ByMaxScaleLimit, rules.ByBudget, rules.ByRolloutRoom, rules.ByRolloutQuota,
}

func (p *page) changes(r *Revision) {
	switch {
	case len(r.Changes) == 0:
		p.line("  Changes: none")
	case r.Mode == Shadow:
		p.line("  Changes that Headroom would have made:")
	default:
		p.line("  Changes:")
	}
	for _, c := range r.Changes {
		by, at := "by", ""
		if c.To > c.From && slices.Contains(limitsOfGrowth, rules.Reason(c.Rule)) {
			by = "limited by"
		}
		if c.Load != nil {
			at = ", at a load of " + number(*c.Load)
		}
		p.line("    %s  %3d -> %-3d %s %s%s", p.clock(c.Time), c.From, c.To, by, ruleInWords(rules.Reason(c.Rule), c.By), at)
	}
	if r.ChangesFrom != nil {
		p.line("    Changes before %s may be missing.", p.clock(*r.ChangesFrom))
	}
}
