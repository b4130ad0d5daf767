package subject

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/internal/manifest"
	"github.com/headroom-autoscaler/headroom/pkg/internal/override"
	"github.com/headroom-autoscaler/headroom/pkg/internal/scaler"
)

// Overrides applies the ScaleOverrides in a simulation's files to its
// one Revision, which has all the traffic.
type Overrides struct {
	rules    []*override.Rule
	service  override.Service
	settings scaler.Settings
	origin   time.Time
	warnings io.Writer

	outcome *override.Outcome
	told    sets.Set[string]
}

// HasOverrides reports whether the files hold a ScaleOverride, for whichever Service.
func (s *Subject) HasOverrides() bool {
	return slices.ContainsFunc(s.objects, func(o manifest.Object) bool { return o.Kind == "ScaleOverride" })
}

// Overrides reads the ScaleOverrides. origin is the wall clock at t = 0; the zero time is the present.
func (s *Subject) Overrides(origin time.Time, startTime time.Duration, warnings io.Writer) (*Overrides, error) {
	service := &s.service
	name := cmp.Or(service.Name, "service")
	o := &Overrides{
		service: override.Service{
			Name: name, Labels: service.Labels, Revisions: []string{name}, Splits: []override.Split{{name: 100}},
			StartTime: max(startTime, time.Millisecond),
		},
		settings: s.Settings, origin: cmp.Or(origin, time.Now().Truncate(time.Second)), warnings: warnings, told: sets.New[string](),
	}
	var errs []error
	for _, object := range s.objects {
		switch group, wrong := v1alpha1.SchemeGroupVersion.Group, override.Misnamed(object.APIVersion, object.Kind); {
		case wrong != "":
			errs = append(errs, fmt.Errorf("%s: %s", object.Position("kind"), wrong))
		case object.Is(group, "ScaleOverride"):
			errs = append(errs, o.add(object, service))
		case object.Is(group, "ScaleBudget"):
			fmt.Fprintf(warnings, "Warning: %s: budgets are not simulated\n", object.Position())
		}
	}
	slices.SortStableFunc(o.rules, func(a, b *override.Rule) int { return cmp.Compare(a.Name, b.Name) })
	return o, errors.Join(errs...)
}

func (o *Overrides) add(object manifest.Object, service *servingv1.Service) error {
	var parsed v1alpha1.ScaleOverride
	unknown, err := object.DecodeStrict(&parsed)
	if err != nil {
		return err
	} else if len(unknown) > 0 {
		return unknown
	}
	rule, problems := override.Parse(&parsed)
	var errs []error
	for _, p := range problems {
		errs = append(errs, fmt.Errorf("%s: %w", object.FieldPosition(p.Field), p))
	}
	switch {
	case errs != nil:
		return errors.Join(errs...)
	case parsed.Namespace != "" && service.Namespace != "" && parsed.Namespace != service.Namespace, !targets(rule, service):
		fmt.Fprintf(o.warnings, "Warning: %s: override %q does not target Service %q\n", object.Position("spec", "target"), rule.Name, service.Name)
		return nil
	case slices.ContainsFunc(o.rules, func(r *override.Rule) bool { return r.Name == rule.Name }):
		return fmt.Errorf("%s: there is already an override %q", object.Position("metadata", "name"), rule.Name)
	case rule.Revision != "":
		rule.Revision = o.service.Name
	}
	o.rules = append(o.rules, rule)
	return nil
}

// targets takes any numbered Revision of the Service to be the one simulated.
func targets(rule *override.Rule, service *servingv1.Service) bool {
	switch {
	case rule.Service != "":
		return rule.Service == service.Name
	case rule.Revision != "":
		numbered := regexp.MustCompile("^" + regexp.QuoteMeta(service.Name) + `-\d{5}$`)
		return rule.Revision == service.Spec.Template.Name || numbered.MatchString(rule.Revision)
	}
	return rule.Selector.Matches(labels.Set(service.Labels))
}

// Empty reports whether none targets the Service.
func (o *Overrides) Empty() bool { return len(o.rules) == 0 }

// Adjust is sim.Headroom's Adjust.
func (o *Overrides) Adjust(elapsed time.Duration, s *scaler.Scaler) {
	now := o.origin.Add(elapsed)
	if o.outcome != nil && (o.outcome.Until.IsZero() || now.Before(o.outcome.Until)) {
		return
	}
	o.outcome = override.Resolve(now, o.rules, []override.Service{o.service}, o.outcome)
	effect, settings := o.outcome.Effects[o.service.Name], o.settings
	effect.Apply(&settings.Policy)
	s.Configure(settings)

	own := &o.settings.Policy
	for _, rule := range o.rules {
		conflict := effect.Conflict(rule, override.Template{Min: own.Min, Max: own.Max, Limit: own.Limit})
		if conflict != "" && len(o.outcome.Standings[rule.Name].Affected) > 0 && !o.told.Has(conflict) {
			o.told.Insert(conflict)
			fmt.Fprintf(o.warnings, "Warning: at %s, override %q is in conflict: %s\n", elapsed.Truncate(time.Second), rule.Name, conflict)
		}
	}
}
