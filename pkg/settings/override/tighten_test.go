package override

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

const web = "target: {selector: {matchLabels: {tier: web}}}, "

func TestASelectorOnlyTightens(t *testing.T) {
	const soon = `, window: {start: "2026-05-01T12:00:20Z"}`
	for _, tc := range []struct {
		name     string
		specs    []string
		template Template
		want     string
	}{
		{"a lower ceiling stays", []string{web + "maxScale: 10"}, Template{Max: 1}, "0-1"},
		{"a higher ceiling falls", []string{web + "maxScale: 10"}, Template{Max: 20}, "0-10"},
		{"no ceiling becomes one", []string{web + "maxScale: 10"}, Template{}, "0-10"},
		{"a higher floor stays", []string{web + "minScale: 1"}, Template{Min: 3}, "3-"},
		{"a lower floor rises", []string{web + "minScale: 4"}, Template{Min: 3}, "4-"},
		{"an empty selector", []string{"target: {selector: {}}, minScale: 0, maxScale: 10"}, Template{Min: 1, Max: 2}, "1-2"},
		{"its floor makes no room", []string{web + "minScale: 8, maxScale: 9"}, Template{Max: 5}, "5-5"},
		{"nor does its lead", []string{web + "minScale: 8, maxScale: 9" + soon}, Template{Max: 5}, "5-5"},
		{"its lead raises the floor", []string{web + "minScale: 4" + soon}, Template{Max: 5}, "4-5"},
		{"its ceiling beats a floor", []string{web + "maxScale: 1"}, Template{Min: 2}, "1-1"},
		{"replace", []string{web + "replace: true, minScale: 0, maxScale: 10"}, Template{Min: 1, Max: 1}, "0-10"},
		{"the lead of replace makes room", []string{web + "replace: true, minScale: 8, maxScale: 9" + soon}, Template{Max: 5}, "8-8"},
		{"it tightens what another has replaced", []string{web + "minScale: 1, maxScale: 10", "minScale: 0, maxScale: 50"}, Template{Min: 2, Max: 3}, "1-10"},
		{"it does not loosen that either", []string{web + "minScale: 1, maxScale: 10", "minScale: 2, maxScale: 5"}, Template{}, "2-5"},
		{"it caps another's lead", []string{web + "maxScale: 6", "minScale: 8, maxScale: 9" + soon}, Template{Max: 5}, "6-6"},
	} {
		if got := strings.Fields(bounds(Resolve(noon, parsed(t, tc.specs...), shop(), nil), tc.template))[0]; got != tc.want {
			t.Errorf("%s: got %s, want %s", tc.name, got, tc.want)
		}
	}
}

func TestASelectorTightensEachPartOfASplit(t *testing.T) {
	o := Resolve(noon, parsed(t, web+"minScale: 4, maxScale: 10"), shop(rollout.Split{"r1": 80, "r2": 20, "r3": 0}), nil)
	if got, want := bounds(o, Template{Min: 1, Max: 5}), "3-5 1-2 1-1"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestASelectorLowersNoBuffer(t *testing.T) {
	own := rules.Buffer{Pods: 3, Percent: 10}
	for _, tc := range []struct {
		specs []string
		want  rules.Buffer
		by    string
	}{
		{[]string{web + "scaleBuffer: 1"}, own, ""},
		{[]string{web + `scaleBuffer: "50%"`}, rules.Buffer{Pods: 3, Percent: 50}, "a"},
		{[]string{web + "scaleBuffer: 1, replace: true"}, rules.Buffer{Pods: 1}, "a"},
		{[]string{web + "scaleBuffer: 1", "scaleBuffer: 0"}, rules.Buffer{Pods: 1}, "a"},
		{[]string{web + "scaleBuffer: 1", "scaleBuffer: 2"}, rules.Buffer{Pods: 2}, "b"},
	} {
		p, e := rules.Policy{Buffer: own}, Resolve(noon, parsed(t, tc.specs...), shop(), nil).Effects["r1"]
		if e.Apply(&p); p.Buffer != tc.want || p.By.Buffer != tc.by {
			t.Errorf("%q: got %+v by %q, want %+v by %q", tc.specs, p.Buffer, p.By.Buffer, tc.want, tc.by)
		}
	}
}

// Whatever other overrides do, one more with a selector loosens nothing; and with replace, it does what one by name does.
func TestAddingASelectorLoosensNothing(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		small := func(label string) int32 { return rapid.Int32Range(0, 12).Draw(rt, label) }
		effect := func() string {
			floor := small("floor")
			fields := []string{fmt.Sprint("minScale: ", floor), fmt.Sprint("maxScale: ", max(floor+small("above"), 1)), fmt.Sprint("scaleBuffer: ", small("buffer"))}
			text := strings.Join(rapid.SliceOfNDistinct(rapid.SampledFrom(fields), 1, 3, rapid.ID).Draw(rt, "fields"), ", ")
			return text + rapid.SampledFrom([]string{"", `, window: {start: "2026-05-01T12:00:20Z"}`}).Draw(rt, "window")
		}
		var others []string
		for range rapid.IntRange(0, 2).Draw(rt, "others") {
			others = append(others, rapid.SampledFrom([]string{"", web, web + "replace: true, ", "target: {revision: r2}, "}).Draw(rt, "target")+effect())
		}
		first := rapid.Int64Range(0, 100).Draw(rt, "percent")
		services := shop(rollout.Split{"r1": first, "r2": 100 - first})
		own, added, totals := rules.Policy{Min: small("min"), Max: small("max"), Buffer: rules.Buffer{Pods: small("own buffer")}}, effect(), rapid.Bool().Draw(rt, "totals")

		for _, name := range services[0].Revisions {
			under := func(more ...string) rules.Policy {
				p, e := own, Resolve(noon, parsed(t, append(more, others...)...), services, nil).Effects[name]
				if totals {
					services[0].Route.Divide(name, &p)
				}
				e.Apply(&p)
				p.By = rules.Overrides{}
				return p
			}
			before, after := under(), under(web+added)
			// A ceiling may move a pod of another override's floor to the other Revision, but none of the Service's own.
			if after.Ceiling().Pods > before.Ceiling().Pods || after.Buffer.Pods < before.Buffer.Pods || len(others) == 0 && after.Min < before.Min {
				rt.Fatalf("%s went from %+v to %+v", name, before, after)
			}
			if diff := cmp.Diff(under(added), under(web+"replace: true, "+added)); diff != "" {
				rt.Fatalf("%s (-by name +replace):\n%s", name, diff)
			}
		}
	})
}
