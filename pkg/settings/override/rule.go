// Package override reads ScaleOverrides and ScaleBudgets, and works out what
// the overrides that are open do to each Revision.
//
// It is pure: the controller, the simulator and the command line all ask it.
package override

import (
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/schedule"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// The values of spec.action.
const (
	Freeze = "Freeze"
	Stop   = "Stop"
)

const (
	maxPods       = 1_000_000
	maxDuration   = 10 * 366 * 24 * time.Hour
	maxLead       = 24 * time.Hour
	maxExceptions = 400
)

// Rule is a valid ScaleOverride.
type Rule struct {
	Name string
	// Exactly one of Service, Revision and Selector is set.
	Service, Revision string
	Selector          labels.Selector
	// Effect is what it does while open, before any division over a split.
	Effect   Effect
	Schedule schedule.Schedule
	Zone     *time.Location
	// lead is nil where the pod start time decides.
	lead *time.Duration
	// LastLead is the lead that was last reported. It stands in for a start
	// time that a restart has lost.
	LastLead time.Duration
}

// problems collects the errors in a spec.
type problems struct{ field.ErrorList }

func (p *problems) invalid(path *field.Path, value any, format string, args ...any) {
	p.ErrorList = append(p.ErrorList, field.Invalid(path, value, fmt.Sprintf(format, args...)))
}

func (p *problems) require(path *field.Path, detail string) {
	p.ErrorList = append(p.ErrorList, field.Required(path, detail))
}

// Parse checks an override. It repeats the schema's checks, for files that no
// API server has seen.
func Parse(o *v1alpha1.ScaleOverride) (*Rule, field.ErrorList) {
	var p problems
	spec := field.NewPath("spec")
	r := &Rule{Name: o.Name, Zone: time.UTC}
	p.target(r, &o.Spec.Target, spec.Child("target"))
	p.effect(r, &o.Spec, spec)
	if Tightens(&o.Spec) {
		r.Effect = r.Effect.tightening()
	}
	if w := o.Spec.Window; w != nil {
		p.window(r, w, spec.Child("window"))
	}
	if len(p.ErrorList) > 0 {
		return nil, p.ErrorList
	}
	return r, nil
}

// Tightens reports whether an override leaves alone what a Service has tighter.
func Tightens(s *v1alpha1.ScaleOverrideSpec) bool { return s.Target.Selector != nil && !s.Replace }

func (p *problems) target(r *Rule, t *v1alpha1.Target, path *field.Path) {
	r.Service, r.Revision = t.Service, t.Revision
	set := 0
	for _, name := range [][2]string{{"service", t.Service}, {"revision", t.Revision}} {
		if name[1] == "" {
			continue
		}
		set++
		if len(validation.IsDNS1123Label(name[1])) > 0 {
			p.invalid(path.Child(name[0]), name[1], "a name has only lower-case letters, digits and hyphens, such as shop")
		}
	}
	if t.Selector != nil {
		set++
		r.Selector = p.selector(t.Selector, path.Child("selector"))
	}
	if set != 1 {
		p.require(path, "set exactly one of service, revision and selector")
	}
}

func (p *problems) selector(s *metav1.LabelSelector, path *field.Path) labels.Selector {
	selector, err := metav1.LabelSelectorAsSelector(s)
	if err != nil {
		p.invalid(path, field.OmitValueType{}, "%v. Write, for example, {matchLabels: {team: ml}}", err)
	}
	return selector
}

func (p *problems) effect(r *Rule, s *v1alpha1.ScaleOverrideSpec, path *field.Path) {
	e, by := &r.Effect, r.Name
	if by == "" {
		by = "(unnamed)" // Under generateName, the webhook may see it first.
	}
	if s.MinScale != nil {
		if e.Min = (Bound{*s.MinScale, by}); e.Min.Pods < 0 || e.Min.Pods > maxPods {
			p.invalid(path.Child("minScale"), e.Min.Pods, "it must be from 0 to %d", maxPods)
		}
	}
	if s.MaxScale != nil {
		if e.Max = (Bound{*s.MaxScale, by}); e.Max.Pods < 1 || e.Max.Pods > maxPods {
			p.invalid(path.Child("maxScale"), e.Max.Pods, "it must be from 1 to %d; for no pods, use action: Stop", maxPods)
		} else if e.Min.Pods > e.Max.Pods {
			p.invalid(path.Child("minScale"), e.Min.Pods, "it must not be above maxScale, which is %d", e.Max.Pods)
		}
	}
	if s.ScaleBuffer != nil {
		buffer, err := annotation.ParseBuffer(string(*s.ScaleBuffer))
		if err != nil {
			p.invalid(path.Child("scaleBuffer"), field.OmitValueType{}, "%v", err)
		}
		e.Buffer = Spare{buffer.Pods, buffer.Percent, by}
	}
	switch s.Action {
	case Freeze:
		e.FreezeBy = by
	case Stop:
		e.StopBy = by
	case "":
		if *e == (Effect{}) {
			p.require(path, "set at least one of minScale, maxScale, scaleBuffer and action")
		}
	default:
		p.invalid(path.Child("action"), s.Action, "write Freeze or Stop")
	}
}

func (p *problems) window(r *Rule, w *v1alpha1.Window, path *field.Path) {
	var named *time.Location
	if zone, err := schedule.LoadZone(w.TimeZone); err != nil {
		named = time.UTC
		p.invalid(path.Child("timeZone"), w.TimeZone, "%v. Write an IANA name, such as Europe/Prague", err)
	} else if w.TimeZone != "" {
		r.Zone, named = zone, zone
	}
	var length time.Duration
	if w.Duration != "" {
		length = p.duration(w.Duration, time.Second, maxDuration, path.Child("duration"))
	}
	if w.Lead != "" {
		lead := p.duration(w.Lead, 0, maxLead, path.Child("lead"))
		r.lead = &lead
	}

	switch {
	case (w.Cron == "") == (w.Start == ""):
		p.require(path, "set exactly one of cron and start")
	case w.Start != "":
		start, err := schedule.ParseStart(w.Start, named)
		if err != nil {
			p.invalid(path.Child("start"), w.Start, "%v. Write, for example, 2030-06-11T19:00:00+02:00", err)
		}
		if len(w.Except) > 0 {
			p.invalid(path.Child("except"), field.OmitValueType{}, "only a cron window has exceptions")
		}
		r.Schedule = schedule.Once(start, length)
	default:
		cron, err := schedule.ParseCron(w.Cron, r.Zone)
		if err != nil {
			p.invalid(path.Child("cron"), w.Cron, `%v. Write, for example, "30 6 * * MON-FRI"`, err)
		}
		if w.Duration == "" {
			p.require(path.Child("duration"), "a cron window needs a duration, such as 8h")
		}
		if except := p.exceptions(w.Except, path.Child("except")); err == nil {
			r.Schedule = schedule.Repeating(cron.Except(except), length)
		}
	}
}

func (p *problems) exceptions(texts []string, path *field.Path) []schedule.Days {
	if len(texts) > maxExceptions {
		p.ErrorList = append(p.ErrorList, field.TooMany(path, len(texts), maxExceptions))
		return nil
	}
	except := make([]schedule.Days, len(texts))
	for i, text := range texts {
		var err error
		if except[i], err = schedule.ParseDays(text); err != nil {
			p.invalid(path.Index(i), text, "%v. Write, for example, 2027-12-24 or 2027-12-31..2028-01-02", err)
		}
	}
	return except
}

func (p *problems) duration(text string, low, high time.Duration, path *field.Path) time.Duration {
	d, err := annotation.ParseDuration(text, low, high)
	if err != nil {
		p.invalid(path, text, "%v. Write, for example, 1h30m", err)
	}
	return d
}

// Summarize writes errors on one line of bounded length.
func Summarize(errs field.ErrorList) string { return fmt.Sprintf("%.2000s", errs.ToAggregate()) }

// DescribeTarget writes a target on one line.
func DescribeTarget(t *v1alpha1.Target) string {
	switch {
	case t.Service != "":
		return "service/" + t.Service
	case t.Revision != "":
		return "revision/" + t.Revision
	}
	return strings.Replace(metav1.FormatLabelSelector(t.Selector), "<none>", "all Services", 1)
}
