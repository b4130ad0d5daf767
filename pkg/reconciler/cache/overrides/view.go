package overrides

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/settings/override"
)

// View is what a namespace's overrides did at one moment. It never changes.
type View struct {
	*override.Outcome
	Parsed map[string]Parsed
	// Targeting is the overrides that target each Revision, open or not.
	Targeting map[string][]string

	made      time.Time
	revisions map[types.UID]bool
}

// Parsed is one generation of an override: its Rule, or why it has none.
type Parsed struct {
	UID        types.UID
	Generation int64
	Rule       *override.Rule
	Errors     field.ErrorList
}

// Is reports whether this is o's present spec.
func (p *Parsed) Is(o *v1alpha1.ScaleOverride) bool {
	return p.UID == o.UID && p.Generation == o.Generation
}

// build makes a View from the caches. Listing a cache cannot fail.
func (tr *Tracker) build(namespace string, before *View) *View {
	objects, _ := tr.overrides.ScaleOverrides(namespace).List(labels.Everything())
	if len(objects) == 0 {
		return nil
	}
	if before == nil {
		before = &View{}
	}
	v := &View{made: tr.now(), Parsed: map[string]Parsed{}, Targeting: map[string][]string{}, revisions: map[types.UID]bool{}}

	slices.SortFunc(objects, func(a, b *v1alpha1.ScaleOverride) int { return cmp.Compare(a.Name, b.Name) })
	var rules []*override.Rule
	for _, o := range objects {
		p := before.Parsed[o.Name]
		if !p.Is(o) {
			p = parse(o)
		}
		if v.Parsed[o.Name] = p; p.Rule != nil {
			rules = append(rules, p.Rule)
		}
	}

	services, _ := tr.services.Services(namespace).List(labels.Everything())
	revisions, _ := tr.revisions.Revisions(namespace).List(labels.Everything())
	for _, r := range revisions {
		v.revisions[r.UID] = true
	}
	v.Outcome = override.Resolve(v.made, rules, tr.describe(services, revisions), before.Outcome)
	for name, s := range v.Standings {
		for _, revision := range s.Targets {
			v.Targeting[revision] = append(v.Targeting[revision], name)
		}
	}
	return v
}

func parse(o *v1alpha1.ScaleOverride) Parsed {
	p := Parsed{UID: o.UID, Generation: o.Generation}
	p.Rule, p.Errors = override.Parse(o)
	if p.Rule != nil && o.Status.ObservedGeneration == o.Generation {
		p.Rule.LastLead, _ = time.ParseDuration(o.Status.Lead) // With none, it is 0.
	}
	return p
}

// differences names the Revisions whose Effects differ between two Views, and
// the overrides whose standing or Revisions do. Either View may be nil.
func differences(before, after *View) (revisions, overrides []string) {
	none := &View{Outcome: &override.Outcome{}}
	before, after = cmp.Or(before, none), cmp.Or(after, none)
	for name := range before.Effects {
		if _, still := after.Effects[name]; !still {
			revisions = append(revisions, name)
		}
	}
	for name, effect := range after.Effects {
		if before.Effects[name] != effect {
			revisions = append(revisions, name)
		}
	}
	for _, revision := range revisions {
		overrides = append(overrides, after.Targeting[revision]...)
	}
	for name, p := range after.Parsed {
		old := before.Parsed[name]
		if old.UID != p.UID || old.Generation != p.Generation || p.Rule != nil && !same(before.Standings[name], after.Standings[name]) {
			overrides = append(overrides, name)
		}
	}
	return revisions, overrides
}

func same(a, b *override.Standing) bool {
	return a.Phase == b.Phase && a.Lead == b.Lead && a.Found == b.Found && a.Next.Start.Equal(b.Next.Start) &&
		slices.Equal(a.Targets, b.Targets) && slices.Equal(a.Affected, b.Affected)
}
