package override

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"knative.dev/serving/pkg/apis/autoscaling"
	"sigs.k8s.io/yaml"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/workload"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/allocate"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/settings/override"
)

var noon = time.Date(2026, 5, 1, 12, 0, 0, 0, time.UTC)

func withSpec(t *testing.T, spec string) *v1alpha1.ScaleOverride {
	t.Helper()
	o := &v1alpha1.ScaleOverride{}
	o.Name, o.CreationTimestamp.Time = "o", noon.Add(-time.Hour)
	if !strings.Contains(spec, "target") {
		spec = "target: {service: shop}, " + spec
	}
	if err := yaml.UnmarshalStrict([]byte("{"+spec+"}"), &o.Spec); err != nil {
		t.Fatal(err)
	}
	return o
}

// review marks an override of one Revision, and returns the reasons of the events.
func review(o *v1alpha1.ScaleOverride, now time.Time, revision target) (reasons []string) {
	rule, _ := override.Parse(o)
	shop := override.Service{Name: "shop", Revisions: []string{"r"}, Route: rollout.Route{Present: rollout.Split{"r": 100}}}
	outcome := override.Resolve(now, []*override.Rule{rule}, []override.Service{shop}, nil)
	s, old := outcome.Standings[o.Name], o.DeepCopy()
	revision.name, revision.effect, revision.affected = "r", outcome.Effects["r"], len(s.Affected) > 0
	if revision.class == "" {
		revision.class = annotation.Class
	}
	mark(o, now, s, []target{revision})
	for _, e := range news(old, o, s) {
		reasons = append(reasons, e.reason)
	}
	return reasons
}

func TestStatus(t *testing.T) {
	for _, tc := range []struct {
		spec     string
		revision target
		want     string
	}{
		{"maxScale: 100", target{template: override.Template{Max: 5}}, "maxScale: 100"},
		{"minScale: 80", target{template: override.Template{Limit: 50}}, "Conflict=True Overruled: On r, the ceiling of 50 from the cluster's max-scale-limit beats the floor of 80"},
		{"minScale: 80", target{template: override.Template{Limit: 50}}, "minScale: 50"},
		{"minScale: 2", target{census: workload.Census{Ready: 2}}, "PodsReady=True"},
		{"minScale: 2", target{allowance: allocate.Allowance{By: "gpus", Grant: 1}}, "PodsReady=False BudgetShort: r has 0 of 2 pods ready: budget gpus grants 1."},
		{"minScale: 2", target{class: autoscaling.HPA, refused: "denied"}, "Ready=False ApplyFailed: r could not be changed: denied."},
		{"action: Stop, scaleBuffer: 1", target{class: autoscaling.KPA}, "does not support scaleBuffer or Stop."},
		{"target: {selector: {}}, minScale: 2", target{}, "PodsReady=False Starting: r has 0 of 2"},
		{"target: {selector: {}}, minScale: 2", target{template: override.Template{Min: 3}}, "Conflict=False OwnBoundsKept: On r, the template's floor of 3 stays."},
		{"target: {selector: {}}, minScale: 3, maxScale: 5", target{template: override.Template{Min: 3, Max: 5}}, "Conflict=False None"},
		{"target: {selector: {}}, minScale: 0, replace: true", target{template: override.Template{Min: 3}}, "On r, the template's floor of 3 falls to 0."},
		{"minScale: 2", target{unrouted: true}, "PodsReady=False Unrouted"},
		{"minScale: 2", target{class: "other"}, "Ready=False Unsupported"},
		{`minScale: 2, window: {cron: "0 11 * * *", duration: 2h}`, target{}, `until: "2026-05-01T13:00:00Z"`},
		{`minScale: 2, window: {cron: "0 11 * * *", duration: 2h}`, target{}, `nextOpening: "2026-05-02T11:00:00Z"`},
	} {
		o := withSpec(t, tc.spec)
		review(o, noon, tc.revision)
		text, _ := yaml.Marshal(o.Status)
		for _, c := range o.Status.Conditions {
			text = fmt.Appendf(text, "%s=%s %s: %s\n", c.Type, c.Status, c.Reason, c.Message)
		}
		if !strings.Contains(string(text), tc.want) {
			t.Errorf("%s: no %q in\n%s", tc.spec, tc.want, text)
		}
	}
}

func TestEventsOfALateWindow(t *testing.T) {
	o := withSpec(t, `minScale: 2, window: {start: "2026-05-01T12:00:00Z", duration: 1h}`)
	stuck := target{census: workload.Census{Block: workload.Block{Reason: workload.Unschedulable, Detail: "no GPU"}}}
	got := [][]string{
		review(o, noon.Add(-time.Hour), target{}),
		review(o, noon.Add(-time.Minute), stuck),
		review(o, noon, stuck),
		review(o, noon.Add(time.Second), stuck),
		review(o, noon.Add(time.Minute), target{census: workload.Census{Ready: 2}}),
		review(o, noon.Add(2*time.Minute), target{}), // A pod is being replaced.
		review(o, noon.Add(3*time.Minute), stuck),
		review(o, noon.Add(time.Hour), stuck),
	}
	want := [][]string{nil, {"Preparing"}, {"Opened", "NotReadyOnTime"}, nil, nil, nil, {"PodsNotReady"}, {"Closed"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAFloorSetForNowIsNotLate(t *testing.T) {
	o := withSpec(t, `minScale: 2, window: {start: "2026-05-01T11:00:00Z"}`)
	if diff := cmp.Diff([]string{"Opened"}, review(o, noon, target{})); diff != "" {
		t.Error(diff)
	}
}
