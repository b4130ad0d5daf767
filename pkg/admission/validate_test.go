package admission

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"knative.dev/serving/pkg/autoscaler/config/autoscalerconfig"

	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/settings/override"
)

// object writes one of Serving's kinds, with fields that no release has yet.
// Settings are key=value pairs.
func object(kind, owner, settings string) string {
	annotations := map[string]string{}
	for pair := range strings.FieldsSeq(settings) {
		key, value, _ := strings.Cut(pair, "=")
		annotations[annotation.Prefix+key] = value
	}
	encoded, _ := json.Marshal(annotations)
	owners := "[]"
	if owner != "" {
		owners = fmt.Sprintf(`[{"apiVersion": "serving.knative.dev/v1", "kind": %q, "controller": true}]`, owner)
	}
	if kind == "Revision" {
		return fmt.Sprintf(`{"metadata": {"annotations": %s, "ownerReferences": %s}, "spec": {"future": 1}}`, encoded, owners)
	}
	return fmt.Sprintf(`{"metadata": {"ownerReferences": %s}, "spec": {"future": [], "template": {"metadata": {"annotations": %s}, "spec": {"containers": 7}}}}`, owners, encoded)
}

func request(kind, before, after string) *admissionv1.AdmissionRequest {
	req := &admissionv1.AdmissionRequest{Kind: metav1.GroupVersionKind{Group: "serving.knative.dev", Version: "v1", Kind: kind}, Operation: admissionv1.Create}
	if req.Object.Raw = []byte(after); before != "" {
		req.Operation, req.OldObject.Raw = admissionv1.Update, []byte(before)
	}
	return req
}

func TestValidation(t *testing.T) {
	const (
		good = "class=headroom scale-buffer=2"
		bad  = "class=headroom scale-buffer=two"
		kpa  = "class=kpa.autoscaling.knative.dev"
	)
	for name, tc := range map[string]struct {
		kind, owner, before, after, defaultClass string
		refusal, warning                         string
	}{
		"good settings":                  {kind: "Service", after: good},
		"no annotations":                 {kind: "Service"},
		"a bad Service":                  {kind: "Service", after: bad, refusal: `scale-buffer: "two" is not valid: "two" is not a whole number. Write, for example, "2"`},
		"a bad Configuration":            {kind: "Configuration", after: bad, refusal: "scale-buffer"},
		"a bad live edit":                {kind: "Revision", owner: "Configuration", before: good, after: bad, refusal: "scale-buffer"},
		"NaN, which Serving lets by":     {kind: "Service", after: "class=headroom target=NaN", refusal: "not a number"},
		"our class by default":           {kind: "Service", after: "scale-buffer=two", defaultClass: "headroom", refusal: "scale-buffer"},
		"a bad value moves to our class": {kind: "Service", before: "startup-cpu-boost=3", after: good + " startup-cpu-boost=3", refusal: "startup-cpu-boost"},
		"one bad value for another":      {kind: "Service", before: bad, after: "class=headroom scale-buffer=three", refusal: "three"},

		"an unrelated update":           {kind: "Service", before: bad, after: bad + " max-scale=3", warning: "scale-buffer"},
		"relabelling a bad Revision":    {kind: "Revision", owner: "Configuration", before: bad, after: bad, warning: "scale-buffer"},
		"Serving makes a Configuration": {kind: "Configuration", owner: "Service", after: bad},
		"Serving updates it":            {kind: "Configuration", owner: "Service", before: good, after: bad},
		"Serving makes a Revision":      {kind: "Revision", owner: "Configuration", after: bad},
		"our key on another class":      {kind: "Service", after: "scale-buffer=two", warning: "no effect on the class"},
		"a bad boost on another class":  {kind: "Service", after: kpa + " startup-cpu-boost=3", defaultClass: "headroom", warning: `"3x"`},
		"a near-miss key":               {kind: "Service", after: "class=headroom scale-bufer=2", warning: "Did you mean"},
		"a near-miss class":             {kind: "Service", after: "class=headrom scale-buffer=two", warning: `Did you mean "headroom"`},
		"leaving without a metric":      {kind: "Revision", before: "class=headroom", after: kpa, warning: `metric: "concurrency"`},
		"leaving with one":              {kind: "Revision", before: "class=headroom", after: kpa + " metric=rps"},
	} {
		t.Run(name, func(t *testing.T) {
			config := annotation.DefaultCluster().Autoscaler
			if tc.defaultClass != "" {
				config.PodAutoscalerClass = tc.defaultClass
			}
			var before string
			if tc.before != "" {
				before = object(tc.kind, tc.owner, tc.before)
			}
			v := validator{defaults: noDefaults, autoscaler: func() *autoscalerconfig.Config { return config }}
			got := v.admit(t.Context(), request(tc.kind, before, object(tc.kind, tc.owner, tc.after)))

			if got.Allowed != (tc.refusal == "") || !got.Allowed && !strings.Contains(got.Result.Message, tc.refusal) {
				t.Errorf("got %v, want refusal %q", got.Result, tc.refusal)
			}
			if warnings := strings.Join(got.Warnings, "\n"); (warnings == "") != (tc.warning == "") || !strings.Contains(warnings, tc.warning) {
				t.Errorf("got warnings %q, want %q", warnings, tc.warning)
			}
		})
	}
}

func TestWhatCannotBeReadIsAdmitted(t *testing.T) {
	v := validator{defaults: noDefaults, autoscaler: func() *autoscalerconfig.Config { return annotation.DefaultCluster().Autoscaler }}
	for _, req := range []*admissionv1.AdmissionRequest{
		request("Service", "", `{"spec": {"template": []}}`), request("Service", "", `{}`), request("Route", "", `{}`),
	} {
		if got := v.admit(t.Context(), req); !got.Allowed {
			t.Errorf("%s was refused: %v", req.Object.Raw, got.Result)
		}
	}
}

func TestCustomResources(t *testing.T) {
	const (
		odd = `{"spec": {"target": {"selector": {}}, "minScale": 1}}`
		bad = `{"spec": {"target": {"service": "shop"}, "maxScale": 0}}`
	)
	for _, tc := range []struct {
		before, after      string
		refusals, warnings int
	}{
		{"", odd, 0, 1}, {"", bad, 1, 0}, {odd, bad, 1, 0}, {bad, bad, 0, 0}, {"", `{"spec": {"minScale": "big"}}`, 1, 0},
	} {
		got, err := reviewed(override.Review)(request("ScaleOverride", tc.before, tc.after), annotation.Cluster{})
		if err != nil || len(got.refusals) != tc.refusals || len(got.warnings) != tc.warnings {
			t.Errorf("%s to %s: got %+v, %v", tc.before, tc.after, got, err)
		}
	}
}
