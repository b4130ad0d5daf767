package handover

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"knative.dev/serving/pkg/apis/autoscaling"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
	"pgregory.net/rapid"

	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

// inventoryOf is a Service with one Revision, whose PodAutoscaler has the class served.
func inventoryOf(templates, revisions map[string]string, served string) *Inventory {
	return &Inventory{
		revisions: []servingv1.Revision{{ObjectMeta: metav1.ObjectMeta{Namespace: "store", Name: "shop-1", Annotations: revisions}}},
		classes:   map[string]string{"store/shop-1": served},
		templates: []template{{
			kind: kindService, meta: &metav1.ObjectMeta{Namespace: "store", Name: "shop"}, latest: "shop-1",
			spec: &servingv1.RevisionTemplateSpec{ObjectMeta: metav1.ObjectMeta{Annotations: templates}},
		}},
	}
}

func changesOf(edits []Edit) string {
	if len(edits) == 0 {
		return ""
	}
	return strings.ReplaceAll(edits[0].Changes.String(), "."+autoscaling.GroupName, "")
}

func TestPlan(t *testing.T) {
	const ours, kpa, hpa = annotation.Class, autoscaling.KPA, autoscaling.HPA
	in, out, uninstall := Options{To: ours, Default: kpa}, Options{To: kpa, Default: kpa}, Options{To: kpa, Default: kpa, Implicit: true}
	for name, c := range map[string]struct {
		// live is what the Revision has besides the template's.
		has, live, served  string
		options            Options
		revision, template string
		// says is in the notes, or is the error; with "!", it is in neither.
		says         string
		lossy, owned bool
	}{
		"from a shadow":      {has: "headroom-shadow=true", served: kpa, options: in, revision: "class=headroom headroom-shadow-", template: "class=headroom headroom-shadow-"},
		"there already":      {has: "class=headroom", served: ours, options: in},
		"a key of the KPA's": {has: "panic-window-percentage=5", served: kpa, options: in, revision: "class=headroom", template: "class=headroom", says: "only the KPA honours it"},
		"a bad value":        {has: "scale-buffer=lots", served: kpa, options: in, says: "the annotations of Revision shop-1"},
		"an edit that Serving has yet to pass on": {has: "class=kpa", live: "class=headroom", served: kpa, options: out, revision: "class=kpa metric=concurrency"},
		"made under another default":              {served: ours, options: out, revision: "class=kpa metric=concurrency"},

		"the HPA's default metric":                  {has: "class=hpa", served: hpa, options: in, revision: "class=headroom metric=cpu", template: "class=headroom metric=cpu", says: "goes to zero"},
		"the HPA as a default that may not be read": {has: "target=70", served: hpa, options: Options{To: ours}, revision: "class=headroom metric=cpu", template: "class=headroom metric=cpu"},
		"the HPA's memory": {
			has: "class=hpa metric=memory target=512 extra-metrics=cpu=80%", served: hpa, options: in,
			revision: "class=headroom extra-metrics=memory=512Mi, cpu=80% metric=concurrency target-", template: "class=headroom extra-metrics=memory=512Mi, cpu=80% metric=concurrency target-",
		},
		"memory with no target": {has: "class=hpa metric=memory", served: hpa, options: in, says: "has no target"},
		"the HPA's stay":        {has: "class=hpa", served: hpa, options: uninstall},

		"a metric as it was typed": {has: "class=headroom metric=RPS", served: ours, options: out, revision: "class=kpa metric=rps", template: "class=kpa metric=rps"},
		"CPU": {
			has: "class=headroom metric=cpu target=70", served: ours, options: out, lossy: true,
			revision: "class=kpa metric=concurrency target-", template: "class=kpa metric=concurrency target-",
		},
		"a key of ours":               {has: "class=headroom scale-buffer=2", served: ours, options: out, revision: "class=kpa metric=concurrency", template: "class=kpa", says: "The KPA ignores scale-buffer"},
		"back to the default":         {has: "class=headroom", served: ours, options: uninstall, revision: "class=kpa metric=concurrency", template: "class-"},
		"once our default":            {has: "metric=RPS", served: ours, options: uninstall, revision: "class=kpa metric=rps", template: "metric=rps"},
		"always the KPA's":            {has: "metric=rps", served: kpa, options: uninstall},
		"a default that is not known": {served: ours, options: Options{To: kpa}, revision: "class=kpa metric=concurrency", template: "class=kpa"},

		"a template that is kept":   {served: kpa, options: Options{To: ours, Default: kpa, KeepTemplates: true}, revision: "class=headroom", says: "in your manifest: class=headroom"},
		"a template that is owned":  {served: kpa, options: in, owned: true, revision: "class=headroom", says: "InferenceService model owns the template"},
		"set on the Revision alone": {live: "window=10s initial-scale=3", served: kpa, options: in, revision: "class=headroom", template: "class=headroom", says: "shop-1 alone: window=10s"},
		"an override's bounds": {
			live:   `min-scale=4 headroom-originals={"v":1,"changes":{"autoscaling.knative.dev/min-scale":{"set":"4"}}}`,
			served: kpa, options: in, revision: "class=headroom", template: "class=headroom", says: "!will lack",
		},
		"an interrupted run's floor": {
			live:   `min-scale=4 headroom-migration={"autoscaling.knative.dev/min-scale":null}`,
			served: kpa, options: in, revision: "class=headroom", template: "class=headroom", says: "!will lack",
		},
		"a floor that cannot be undone": {has: "class=kpa", live: "min-scale=4 headroom-migration={oops", served: kpa, options: out, says: "headroom-migration cannot be read"},
	} {
		t.Run(name, func(t *testing.T) {
			inventory := inventoryOf(keys(c.has), keys(c.has+" "+c.live), c.served)
			if c.owned {
				inventory.templates[0].meta.OwnerReferences = []metav1.OwnerReference{{Kind: "InferenceService", Name: "model", Controller: ptr.To(true)}}
			}
			p, err := inventory.Plan(c.options)
			if err != nil {
				p = &Plan{Notes: []string{err.Error()}}
			}
			if diff := cmp.Diff([]string{c.revision, c.template}, []string{changesOf(p.Revisions), changesOf(p.Templates)}); diff != "" || p.Lossy != c.lossy {
				t.Errorf("lossy is %v; the Revision and the template (-want +got):\n%s%q", p.Lossy, diff, p.Notes)
			}
			if words, never := strings.CutPrefix(c.says, "!"); strings.Contains(strings.Join(p.Notes, "\n"), words) == never {
				t.Errorf("the notes are %q, want %q", p.Notes, c.says)
			}
		})
	}
}

func TestServingAcceptsEveryPlanAndASecondHasNothingToDo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		classes := []string{annotation.Class, autoscaling.KPA, autoscaling.HPA}
		config := *annotation.DefaultCluster().Autoscaler
		config.PodAutoscalerClass = rapid.SampledFrom(classes).Draw(t, "default")
		o := Options{To: rapid.SampledFrom(classes[:2]).Draw(t, "to"), Default: config.PodAutoscalerClass, Implicit: rapid.Bool().Draw(t, "implicit")}
		has := keys(strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{
			"class=headroom", "class=kpa", "class=hpa", "metric=cpu", "metric=RPS", "metric=rps", "metric=memory", "metric=concurrency",
			"target=50", "scale-buffer=1", "headroom-shadow=true",
		}), 0, 4).Draw(t, "keys"), " "))
		served := annotation.ClassOf(has, annotation.Cluster{Autoscaler: &config})
		p, err := inventoryOf(has, has, served).Plan(o)
		if err != nil || autoscaling.ValidateAnnotations(t.Context(), &config, has) != nil {
			t.Skip("it is refused")
		}
		after := func(edits []Edit) map[string]string {
			if len(edits) == 0 {
				return has
			}
			result := edits[0].Changes.applyTo(has)
			if err := autoscaling.ValidateAnnotations(t.Context(), &config, result); err != nil {
				t.Fatalf("Serving refuses %v: %v", result, err)
			}
			return result
		}
		if len(p.Revisions) > 0 {
			served = o.To
		}
		if again, err := inventoryOf(after(p.Templates), after(p.Revisions), served).Plan(o); err != nil || !again.Empty() {
			t.Fatalf("after %q comes %+v: %v", p.Lines(), again, err)
		}
	})
}

func TestANoteIsGivenOnceForAServiceAndItsRevisions(t *testing.T) {
	has := keys("class=headroom scale-buffer=2")
	inventory := inventoryOf(has, has, annotation.Class)
	inventory.revisions[0].OwnerReferences = []metav1.OwnerReference{{Kind: kindConfiguration, Name: "shop", Controller: ptr.To(true)}}
	if p, err := inventory.Plan(Options{To: autoscaling.KPA}); err != nil || !cmp.Equal(p.Notes, []string{"store/shop: The KPA ignores scale-buffer."}) {
		t.Errorf("got %+v: %v", p, err)
	}
}

func TestLinesDescribeEachEdit(t *testing.T) {
	inventory := inventoryOf(keys("class=kpa"), keys("class=kpa headroom-migration={}"), autoscaling.KPA)
	inventory.templates[0].spec.Name = "shop-1"
	p, err := inventory.Plan(Options{To: annotation.Class})
	if err != nil {
		t.Fatal(err)
	}
	want := []string{
		"Revision store/shop-1, in place: class=headroom",
		"Revision store/shop-1 gets its own min-scale back",
		"Service store/shop, with a new Revision: class=headroom (and the template's name is cleared)",
	}
	if diff := cmp.Diff(want, p.Lines()); diff != "" {
		t.Error(diff)
	}
}
