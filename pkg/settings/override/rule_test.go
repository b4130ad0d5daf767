package override

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
)

func TestRefusedOverrides(t *testing.T) {
	const window = "minScale: 1, window: "
	for spec, want := range map[string]string{
		"reason: why":              "spec: Required value: set at least one",
		"maxScale: 0":              "spec.maxScale: Invalid value: 0: it must be from 1 to 1000000; for no pods, use action: Stop",
		"minScale: -1":             "spec.minScale: Invalid value: -1",
		"minScale: 3, maxScale: 2": "not be above maxScale",
		"scaleBuffer: two":         `spec.scaleBuffer: Invalid value: "two" is not valid`,
		"action: pause":            "write Freeze or Stop",

		"maxScale: 1, replace: true, target: null":                                  "exactly one of service",
		"minScale: 1, target: {}":                                                   "exactly one of service",
		"minScale: 1, target: {service: a, revision: b}":                            "exactly one of service",
		"minScale: 1, target: {service: My Shop}":                                   `spec.target.service: Invalid value: "My Shop"`,
		`minScale: 1, target: {selector: {matchLabels: {"": x}}}`:                   "spec.target.selector",
		window + "{duration: 1h}":                                                   "exactly one of cron and start",
		window + `{cron: "@daily"}`:                                                 "needs a duration",
		window + `{cron: "@daily", duration: 0s}`:                                   `spec.window.duration: Invalid value: "0s"`,
		window + `{cron: "6 * *", duration: 1h}`:                                    `spec.window.cron: Invalid value: "6 * *": it has 3 fields`,
		window + `{cron: "@daily", duration: 1h, except: [2027-12-24, 24.12.2027]}`: `spec.window.except[1]: Invalid value: "24.12.2027"`,
		window + `{start: "2030-01-01T10:00:00Z", except: [2030-01-01]}`:            "only a cron window",
		window + `{start: "2030-01-01 10:00"}`:                                      "no offset",
		window + `{start: "2030-01-01T10:00:00Z", lead: -1m}`:                       "spec.window.lead",
		window + `{start: "2030-01-01 10:00", timeZone: Eur/Berl}`:                  `"Eur/Berl": no such time zone`,
	} {
		if _, errs := Parse(object(t, "a", spec)); len(errs) != 1 || !strings.Contains(errs[0].Error(), want) {
			t.Errorf("%s: got %v, want %q", spec, errs, want)
		}
	}
}

func TestWarnings(t *testing.T) {
	for spec, want := range map[string]string{
		`minScale: 1, window: {cron: "@daily", duration: 1 hour 30 min, lead: 2m}`: "",
		`minScale: 1, window: {start: "2020-01-01T00:00:00Z", duration: 1h}`:       "already closed",
		`maxScale: 1, window: {start: "2020-01-01T00:00:00Z", lead: 1m}`:           "only a minScale",
		"minScale: 1, action: Stop":                                           "is Stop",
		"action: Stop, target: {selector: {}}":                                "every Service",
		web + "minScale: 0":                                                   "lowers no floor",
		web + "scaleBuffer: 0":                                                "lowers no buffer",
		web + "minScale: 0, scaleBuffer: 0, replace: true":                    "",
		web + `minScale: 1, window: {cron: "@daily", duration: 1h, lead: 2m}`: "",
	} {
		got := strings.Join(parsed(t, spec)[0].Warnings(noon), "\n")
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", spec, got, want)
		}
	}
}

func TestParseBudget(t *testing.T) {
	for limits, want := range map[string]string{
		`nvidia.com/gpu: 8, pods: 0, cpu: 500m, memory: 64 Gi, hugepages-2Mi: 8000000000`: "",
		``:                           "at least one",
		`gpu: 8`:                     "no pod can request",
		`requests.nvidia.com/gpu: 8`: "no pod can request",
		`cpu: -1`:                    "must be a quantity",
		`memory: 64GB`:               `spec.limits[memory]: Invalid value: "64GB"`,
		`memory: 9Pi`:                "must be a quantity",
		`cpu: "1e999999999"`:         "must be a quantity",
	} {
		var b v1alpha1.ScaleBudget
		if err := yaml.UnmarshalStrict([]byte("limits: {"+limits+"}"), &b.Spec); err != nil {
			t.Fatal(err)
		}
		_, errs := ParseBudget(&b)
		if want == "" && errs != nil || want != "" && (len(errs) != 1 || !strings.Contains(errs[0].Error(), want)) {
			t.Errorf("%s: got %v, want %q", limits, errs, want)
		}
	}
}
