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
	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/manifest"
	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
	"github.com/headroom-autoscaler/headroom/pkg/settings/override"
)

// Overrides applies the ScaleOverrides in a simulation's files to its Revisions.
type Overrides struct {
	rules    []*override.Rule
	service  override.Service
	settings scaler.Settings
	origin   time.Time
	warnings io.Writer

	// outcome was worked out for route.
	outcome *override.Outcome
	route   *rollout.Route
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
			Name: name, Labels: service.Labels, StartTime: max(startTime, time.Millisecond),
		},
		settings: s.Settings, origin: cmp.Or(origin, time.Now().Truncate(time.Second)), warnings: warnings, told: sets.New[string](),
	}
	var errs []error
	for _, object := range s.objects {
		switch group, wrong := v1alpha1.SchemeGroupVersion.Group, override.Misnamed(object.APIVersion, object.Kind); {
		case wrong != "":
			errs = append(errs, fmt.Errorf("%s: %s", object.Position("kind"), wrong))
		case object.Is(group, "ScaleOverride"):
			errs = append(errs, o.add(object, s))
		}
	}
	slices.SortStableFunc(o.rules, func(a, b *override.Rule) int { return cmp.Compare(a.Name, b.Name) })
	return o, errors.Join(errs...)
}

func (o *Overrides) add(object manifest.Object, s *Subject) error {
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
	targeted := func(s *Subject) bool { return s.inNamespace(parsed.Namespace) && targets(rule, &s.service) }
	switch {
	case errs != nil:
		return errors.Join(errs...)
	case !targeted(s):
		if !slices.ContainsFunc(s.peers, targeted) {
			fmt.Fprintf(o.warnings, "Warning: %s: override %q does not target Service %q\n", object.Position("spec", "target"), rule.Name, s.service.Name)
		}
		return nil
	case slices.ContainsFunc(o.rules, func(r *override.Rule) bool { return r.Name == rule.Name }):
		return fmt.Errorf("%s: there is already an override %q", object.Position("metadata", "name"), rule.Name)
	}
	o.rules = append(o.rules, rule)
	return nil
}

// targets takes any numbered Revision of the Service to be among those simulated.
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

// Effect is sim.Headroom's Overrides.
func (o *Overrides) Effect(elapsed time.Duration, route *rollout.Route, revision string) override.Effect {
	known := slices.Contains(o.service.Revisions, revision)
	if !known {
		o.service.Revisions = append(o.service.Revisions, revision)
	}
	now := o.origin.Add(elapsed)
	if !known || route != o.route || !o.outcome.Until.IsZero() && !now.Before(o.outcome.Until) {
		o.route, o.service.Route = route, *route
		o.resolve(elapsed)
	}
	return o.outcome.Effects[revision]
}

func (o *Overrides) resolve(elapsed time.Duration) {
	for _, rule := range o.rules {
		// Where the Route has one Revision and no other to come, an override of any means that one.
		if rule.Revision != "" && len(o.route.Present) == 1 && len(o.route.Pinned) == 0 && len(o.route.Candidates) == 0 {
			rule.Revision = o.service.Revisions[0]
		}
	}
	o.outcome = override.Resolve(o.origin.Add(elapsed), o.rules, []override.Service{o.service}, o.outcome)

	own := &o.settings.Policy
	for _, rule := range o.rules {
		for _, revision := range o.outcome.Standings[rule.Name].Affected {
			effect, template := o.outcome.Effects[revision], override.Template{Min: own.Min, Max: own.Max, Limit: own.Limit}
			if o.settings.Rollout.Totals {
				template = template.Part(o.route, revision)
			}
			o.warn(elapsed, rule, "is in conflict", effect.Conflict(rule, template))
			o.warn(elapsed, rule, "is looser than the Service", effect.Looser(rule, template))
		}
	}
}

// warn gives each reason once.
func (o *Overrides) warn(elapsed time.Duration, rule *override.Rule, what, why string) {
	if why != "" && !o.told.Has(why) {
		o.told.Insert(why)
		fmt.Fprintf(o.warnings, "Warning: at %s, override %q %s: %s\n", elapsed.Truncate(time.Second), rule.Name, what, display.Escaped(why))
	}
}
