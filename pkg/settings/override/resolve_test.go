package override

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
)

var noon = time.Date(2026, 5, 1, 12, 0, 0, 0, time.UTC)

// object reads a spec's fields, in YAML. The target is shop unless they name one.
func object(t *testing.T, name, spec string) *v1alpha1.ScaleOverride {
	t.Helper()
	if !strings.Contains(spec, "target") {
		spec = "target: {service: shop}, " + spec
	}
	o := &v1alpha1.ScaleOverride{}
	o.Name = name
	if err := yaml.UnmarshalStrict([]byte("{"+spec+"}"), &o.Spec); err != nil {
		t.Fatal(err)
	}
	return o
}

// parsed names them a, b, c and so on.
func parsed(t *testing.T, specs ...string) []*Rule {
	t.Helper()
	var all []*Rule
	for i, spec := range specs {
		r, errs := Parse(object(t, string(rune('a'+i)), spec))
		if errs != nil {
			t.Fatal(errs)
		}
		all = append(all, r)
	}
	return all
}

func shop(splits ...rollout.Split) []Service {
	if splits == nil {
		splits = []rollout.Split{{"r1": 100}}
	}
	return []Service{{Name: "shop", Labels: labels.Set{"tier": "web"}, Revisions: []string{"r1", "r2", "r3"}, Route: rollout.Route{Present: splits[0], Pinned: splits[len(splits)-1]}, StartTime: 10 * time.Second}}
}

// bounds writes the floor and ceiling in force on each Revision, as "2-5 0- 0-".
func bounds(o *Outcome, t Template) string {
	var all []string
	for _, name := range []string{"r1", "r2", "r3"} {
		e := o.Effects[name]
		f := e.Force(t)
		text := fmt.Sprint(f.Floor, "-")
		if f.Capped {
			text += fmt.Sprint(f.Ceiling.Pods)
		}
		all = append(all, text)
	}
	return strings.Join(all, " ")
}

func TestBoundsAreDividedOverTheSplit(t *testing.T) {
	for _, tc := range []struct {
		name, spec string
		splits     []rollout.Split
		want       string
	}{
		{"90/10", "minScale: 10", []rollout.Split{{"r1": 90, "r2": 10}}, "9- 1- 0-"},
		{"50/50", "minScale: 5", []rollout.Split{{"r1": 50, "r2": 50}}, "3- 2- 0-"},
		{"a deploy into a split", "minScale: 5", []rollout.Split{{"r1": 50, "r2": 50}, {"r1": 50, "r3": 50}}, "3- 2- 2-"},
		{"a deploy under a floor", "minScale: 40", []rollout.Split{{"r1": 100}, {"r2": 100}}, "40- 40- 0-"},
		{"a ceiling keeps its total", "maxScale: 10", []rollout.Split{{"r1": 99, "r2": 1}}, "0-9 0-1 0-10"},
		{"a ceiling leaves each one pod", "maxScale: 1", []rollout.Split{{"r1": 50, "r2": 50, "r3": 0}}, "0-1 0-1 0-1"},
		{"an exact count", "minScale: 10, maxScale: 10", []rollout.Split{{"r1": 99, "r2": 1}}, "9-9 1-1 0-10"},
		{"Stop reaches a draining Revision", "action: Stop", nil, "0-0 0-0 0-0"},
		{"one Revision", "target: {revision: r2}, minScale: 4", []rollout.Split{{"r1": 90, "r2": 10}}, "0- 4- 0-"},
		{"a selector", "target: {selector: {matchLabels: {tier: web}}}, minScale: 4", nil, "4- 0- 0-"},
		{"a selector that misses", "target: {selector: {matchLabels: {tier: db}}}, minScale: 4", nil, "0- 0- 0-"},
	} {
		if got := bounds(Resolve(noon, parsed(t, tc.spec), shop(tc.splits...), nil), Template{}); got != tc.want {
			t.Errorf("%s: got %s, want %s", tc.name, got, tc.want)
		}
	}
}

func TestPrecedenceAndConflicts(t *testing.T) {
	const soon = `window: {start: "2026-05-01T12:00:20Z"}`
	for _, tc := range []struct {
		name     string
		specs    []string
		template Template
		want     string
		// conflict is that of the first rule.
		conflict string
	}{
		{"replaces a higher floor", []string{"minScale: 0"}, Template{Min: 2}, "0-", ""},
		{"replaces a lower ceiling", []string{"maxScale: 100"}, Template{Max: 5}, "0-100", ""},
		{"highest floor, lowest ceiling", []string{"minScale: 2, maxScale: 8", "minScale: 3, maxScale: 9"}, Template{}, "3-8", ""},
		{"ceiling beats floor", []string{"minScale: 9", "maxScale: 4"}, Template{}, "4-4", "the ceiling of 4 from override b beats the floor of 9 from override a"},
		{"the template's ceiling", []string{"minScale: 9"}, Template{Max: 5}, "5-5", "the ceiling of 5 from the template beats the floor of 9 from override a"},
		{"the template's floor", []string{"maxScale: 1"}, Template{Min: 2}, "1-1", "the ceiling of 1 from override a beats the floor of 2 from the template"},
		{"limit on a floor", []string{"minScale: 80"}, Template{Limit: 50}, "50-50", "the ceiling of 50 from the cluster's max-scale-limit beats the floor of 80 from override a"},
		{"limit on a ceiling", []string{"maxScale: 80"}, Template{Limit: 50}, "0-50", "the cluster's max-scale-limit of 50 beats the ceiling of 80"},
		{"stopped", []string{"minScale: 3", "action: Stop"}, Template{}, "0-0", "override b stops it"},
		{"stopping a template", []string{"action: Stop"}, Template{Min: 2}, "0-0", ""},
		{"a lead never lowers", []string{"minScale: 1, maxScale: 1, " + soon}, Template{Min: 2, Max: 5}, "2-5", ""},
		{"a lead makes its own room", []string{"minScale: 40, maxScale: 99, " + soon}, Template{Max: 5}, "40-40", ""},
		{"a selector's floor", []string{web + "minScale: 9, maxScale: 9"}, Template{Max: 5}, "5-5", "the ceiling of 5 from the template beats the floor of 9 from override a"},
		{"a selector's ceiling", []string{web + "maxScale: 1"}, Template{Min: 2}, "1-1", "the ceiling of 1 from override a beats the floor of 2 from the template"},
		{"limit on a selector", []string{web + "maxScale: 80"}, Template{Limit: 50}, "0-50", "the cluster's max-scale-limit of 50 beats the ceiling of 80"},
		{"a lead obeys an open cap", []string{"minScale: 40, maxScale: 99, " + soon, "maxScale: 3"}, Template{}, "3-3", "the ceiling of 3 from override b beats the floor of 40 from override a"},
	} {
		all := parsed(t, tc.specs...)
		o := Resolve(noon, all, shop(), nil)
		e := o.Effects["r1"]
		got, conflict := strings.Fields(bounds(o, tc.template))[0], e.Conflict(all[0], tc.template)
		if got != tc.want || conflict != tc.conflict {
			t.Errorf("%s: got %s, %q; want %s, %q", tc.name, got, conflict, tc.want, tc.conflict)
		}
	}
}

func TestTheLargestBufferCounts(t *testing.T) {
	got := Resolve(noon, parsed(t, "scaleBuffer: 2", `scaleBuffer: "1, 20%"`, "action: Freeze"), shop(), nil).Effects["r1"]
	if diff := cmp.Diff(Effect{Buffer: Spare{Pods: 2, Percent: 20, By: "b"}, FreezeBy: "c"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestADayOfASchedule(t *testing.T) {
	all := parsed(t, `minScale: 2, window: {cron: "0 6 * * *", timeZone: Asia/Kolkata, duration: 14h}`)
	var got []string
	for now := noon.Add(-12 * time.Hour); len(got) < 6; {
		// With no previous Outcome, each is what a controller finds on starting.
		o := Resolve(now, all, shop(), nil)
		got = append(got, fmt.Sprint(now.UTC().Format(time.TimeOnly), " ", o.Standings["a"].Phase, " ", bounds(o, Template{})[:1], " ", o.Effects["r1"].Coming.Pods))
		now = o.Until
	}
	want := []string{
		"00:00:00 Scheduled 0 0", "00:28:50 Scheduled 0 2", "00:29:30 Preparing 2 0", "00:30:00 Active 2 0", "14:30:00 Scheduled 0 0", "00:28:50 Scheduled 0 2",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAnEarlyFloorStaysOpenWhenPodsStartFaster(t *testing.T) {
	all, services := parsed(t, `minScale: 2, window: {start: "2026-05-01T12:01:30Z"}`), shop()
	services[0].StartTime = 0
	first := Resolve(noon, all, services, nil)
	services[0].StartTime = time.Second
	if got := Resolve(noon.Add(time.Second), all, services, first).Standings["a"].Phase; got != Preparing {
		t.Errorf("the phase is %s", got)
	}
}
