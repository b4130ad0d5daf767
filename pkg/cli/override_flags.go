package cli

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/settings/override"
)

// overrideFlags is a ScaleOverride, as flags.
type overrideFlags struct {
	set                      *pflag.FlagSet
	name, revision, selector string
	floor, ceiling           int32
	buffer, reason           string
	freeze, stop, replace    bool
	window                   v1alpha1.Window
}

// fieldsAsFlags makes a message about a spec speak of what was typed.
var fieldsAsFlags = strings.NewReplacer(
	"spec.target.service", "SERVICE", "spec.target.revision", "--revision", "spec.target.selector", "--selector",
	"spec.minScale", "--min", "spec.maxScale", "--max", "spec.scaleBuffer", "--buffer", "spec.replace", "--replace",
	"minScale", "--min", "maxScale", "--max", "scaleBuffer", "--buffer", "action: Stop", "--stop", "spec.action is Stop", "--stop is set",
	"spec.window.cron", "--cron", "spec.window.start", "--start", "spec.window.timeZone", "--time-zone", "timeZone", "--time-zone",
	"spec.window.except", "--except", "spec.window.duration", "--for", "spec.window.lead", "--lead", "spec.window", "the window",
)

var notInAName = regexp.MustCompile(`[^a-z0-9]+`)

func (f *overrideFlags) addTo(flags *pflag.FlagSet) {
	f.set = flags
	flags.StringVar(&f.revision, "revision", "", "Target one Revision instead of a Service")
	flags.StringVarP(&f.selector, "selector", "l", "", "Target the Services with these labels, as in tier=web")
	flags.StringVar(&f.name, "name", "", "Name of the override (default: its target's)")
	flags.Int32Var(&f.floor, "min", 0, "Floor, in place of min-scale")
	flags.Int32Var(&f.ceiling, "max", 0, "Ceiling, in place of max-scale")
	flags.StringVar(&f.buffer, "buffer", "", "Spare pods, in place of scale-buffer: 2 or 20%")
	flags.BoolVar(&f.replace, "replace", false, "With --selector, also lower a Service's own floor or buffer, and raise its ceiling")
	flags.BoolVar(&f.freeze, "freeze", false, "Hold the pod count where it is")
	flags.BoolVar(&f.stop, "stop", false, "Go to zero pods and stay there")
	flags.StringVar(&f.window.Duration, "for", "", "How long it stays open, as in 1h (default: until it is deleted)")
	flags.StringVar(&f.window.Start, "start", "", "When it opens, once, in RFC 3339 (default: now)")
	flags.StringVar(&f.window.Cron, "cron", "", `When it opens, again and again, as in "30 6 * * MON-FRI"`)
	flags.StringSliceVar(&f.window.Except, "except", nil, "Dates on which --cron does not open, as in 2027-12-24,2027-12-31..2028-01-02")
	flags.StringVar(&f.window.TimeZone, "time-zone", "", "IANA zone of --cron, and of a --start with no offset (default: UTC)")
	flags.StringVar(&f.window.Lead, "lead", "", "How early the floor opens (default: from the measured pod start time)")
	flags.StringVar(&f.reason, "reason", "", "A note for whoever finds it")
}

// build returns the override that the flags describe, and its Rule.
func (f *overrideFlags) build(services []string, now time.Time) (*v1alpha1.ScaleOverride, *override.Rule, error) {
	o := &v1alpha1.ScaleOverride{Spec: v1alpha1.ScaleOverrideSpec{Reason: f.reason, Replace: f.replace}}
	o.SetGroupVersionKind(v1alpha1.SchemeGroupVersion.WithKind("ScaleOverride"))
	if err := errors.Join(f.target(o, services), f.effect(&o.Spec), f.when(&o.Spec, now)); err != nil {
		return nil, nil, err
	}
	rule, problems := override.Parse(o)
	var errs []error
	for _, p := range problems {
		errs = append(errs, errors.New(fieldsAsFlags.Replace(p.Error())))
	}
	if errs == nil && len(validation.IsDNS1123Subdomain(o.Name)) > 0 {
		errs = append(errs, fmt.Errorf("%q cannot name an override: give --name, in lower-case letters, digits and hyphens", o.Name))
	}
	return o, rule, errors.Join(errs...)
}

func (f *overrideFlags) target(o *v1alpha1.ScaleOverride, services []string) (err error) {
	t := &o.Spec.Target
	switch {
	case len(services) == 1 && f.revision == "" && f.selector == "":
		t.Service = services[0]
	case len(services) == 0 && f.revision != "" && f.selector == "":
		t.Revision = f.revision
	case len(services) == 0 && f.revision == "" && f.selector != "":
		if t.Selector, err = metav1.ParseToLabelSelector(f.selector); err != nil {
			return fmt.Errorf("--selector: %w. Write, for example, tier=web or 'tier notin (db)'", err)
		}
	default:
		return errors.New("give one target: a SERVICE, --revision or --selector")
	}
	o.Name = cmp.Or(f.name, t.Service, t.Revision, strings.Trim(notInAName.ReplaceAllString(strings.ToLower(f.selector), "-"), "-"))
	return nil
}

func (f *overrideFlags) effect(spec *v1alpha1.ScaleOverrideSpec) error {
	if f.set.Changed("min") {
		spec.MinScale = &f.floor
	}
	if f.set.Changed("max") {
		spec.MaxScale = &f.ceiling
	}
	if f.set.Changed("buffer") {
		spec.ScaleBuffer = (*v1alpha1.Amount)(&f.buffer)
	}
	switch {
	case f.freeze && f.stop:
		return errors.New("give only one of --freeze and --stop")
	case f.freeze:
		spec.Action = override.Freeze
	case f.stop:
		spec.Action = override.Stop
	case describeEffect(spec) == "":
		return errors.New("say what to do: --min, --max, --buffer, --freeze or --stop")
	}
	return nil
}

func (f *overrideFlags) when(spec *v1alpha1.ScaleOverrideSpec, now time.Time) error {
	// An unset shell variable must not turn "for an hour" into "for ever".
	for _, name := range []string{"for", "start", "cron"} {
		if flag := f.set.Lookup(name); flag.Changed && flag.Value.String() == "" {
			return fmt.Errorf("--%s is empty", name)
		}
	}
	w := f.window
	switch {
	case len(w.Except) > 0 && w.Cron == "":
		return errors.New("--except needs --cron")
	case w.Cron+w.Start+w.Duration+w.Lead+w.TimeZone == "":
		return nil
	case w.Cron != "" && w.Start != "":
		return errors.New("give only one of --cron and --start")
	case w.Cron != "" || w.Start != "":
	case w.Duration == "":
		return errors.New("--lead and --time-zone need --start or --cron")
	default:
		w.Start = now.UTC().Format(time.RFC3339)
	}
	spec.Window = &w
	return nil
}
