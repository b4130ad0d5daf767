package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

const overriddenService = `apiVersion: serving.knative.dev/v1
kind: Service
metadata: {name: shop, labels: {tier: web}}
spec:
  template:
    metadata:
      annotations: {%s}
    spec: {containerConcurrency: 1}
`

func TestSimulateWithOverrides(t *testing.T) {
	const (
		full    = `autoscaling.knative.dev/target-utilization-percentage: "100", `
		shop    = "target: {service: shop}, "
		from5m  = `window: {start: "2026-05-01T00:05:00Z", duration: 30m}`
		limit50 = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: config-autoscaler}, data: {max-scale: \"50\", max-scale-limit: \"50\"}}\n"
	)
	for _, tc := range []struct {
		name, annotations, spec, extra, flags string
		// want is "desired ready reason", or the start of it, by second.
		want    map[int]string
		warning string
	}{{
		name: "a floor comes and goes", annotations: full, spec: shop + "minScale: 5, " + from5m, flags: "--pods 4 --load 0s=4 --for 40m",
		want: map[int]string{269: "4 4", 270: "5 4 OverrideMinScale", 300: "5 5", 2099: "5 5", 2100: "4 "},
	}, {
		name: "a floor that is about to open keeps its pods", spec: shop + `minScale: 3, window: {cron: "*/2 * * * *", duration: 60s}`, flags: "--load 0s=0 --for 10m",
		want: map[int]string{270: "3 3 OverrideMinScale", 310: "3 3 ComingFloor", 331: "3 3 OverrideMinScale"},
	}, {
		name: "one that is further off does not", spec: shop + `minScale: 3, window: {cron: "*/5 * * * *", duration: 40s}`, flags: "--load 0s=0 --for 10m",
		want: map[int]string{330: "3 3", 500: "0 0", 560: "0 0", 571: "3 0 OverrideMinScale"},
	}, {
		name: "a floor ends through the down delay", annotations: `autoscaling.knative.dev/scale-down-delay: 5m`,
		spec: shop + "minScale: 5, " + from5m, flags: "--load 0s=0 --for 45m",
		want: map[int]string{2399: "5 5 ScaleDownDelay", 2600: "0 0"},
	}, {
		name: "a day in Kolkata", annotations: full,
		spec:  `target: {selector: {matchLabels: {tier: web}}}, minScale: 2, window: {cron: "0 6 * * *", timeZone: Asia/Kolkata, duration: 14h}`,
		flags: "--load 0s=0,15h=1 --for 15h1m",
		want:  map[int]string{1700: "0 0", 1800: "2 2", 52199: "2 2", 53000: "0 0", 54020: "1 1"},
	}, {
		name: "Stop", annotations: full + `autoscaling.knative.dev/min-scale: "2"`, spec: shop + "action: Stop, " + from5m,
		flags: "--pods 10 --load 0s=10 --for 40m",
		want:  map[int]string{299: "10 10", 300: "0 ", 310: "0 0 Stop", 2099: "0 0 Stop", 2130: "10 10"},
	}, {
		name: "Freeze holds both ways", annotations: full, spec: shop + "action: Freeze, " + from5m,
		flags: "--pods 4 --load 0s=4,10m=9,15m=0 --for 40m",
		want:  map[int]string{700: "4 4 Freeze", 2099: "4 4 Freeze", 2399: "0 0"},
	}, {
		name: "Freeze lets a request wake it, but not a buffer", annotations: `autoscaling.knative.dev/scale-buffer: "2"`,
		spec: shop + "action: Freeze", flags: "--load 0s=0,1m=6 --for 5m",
		want: map[int]string{59: "0 0", 200: "1 1 Freeze"},
	}, {
		name: "a buffer leaves the default utilization alone", spec: shop + "scaleBuffer: 2, " + from5m,
		flags: "--pods 143 --load 0s=100 --for 10m",
		want:  map[int]string{299: "143 143", 300: "145 143 Buffer"},
	}, {
		name: "the cluster's limit beats a floor", spec: shop + "minScale: 80", extra: limit50, flags: "--load 0s=0 --for 1m",
		want: map[int]string{30: "50 50"}, warning: "the ceiling of 50",
	}, {
		name: "a ceiling replaces a lower one", annotations: full + `autoscaling.knative.dev/max-scale: "5"`,
		spec: "target: {revision: shop-00001}, maxScale: 100", flags: "--load 0s=200 --for 2m",
		want: map[int]string{100: "100 100 OverrideMaxScale"},
	}, {
		name: "a selector raises no ceiling", annotations: full + `autoscaling.knative.dev/max-scale: "1"`,
		spec: "target: {selector: {matchLabels: {tier: web}}}, maxScale: 10", flags: "--load 0s=20 --for 2m",
		want: map[int]string{100: "1 1 MaxScale"}, warning: "the template's ceiling of 1 stays",
	}, {
		name: "unless it replaces", annotations: full + `autoscaling.knative.dev/max-scale: "1"`,
		spec: "target: {selector: {matchLabels: {tier: web}}}, maxScale: 10, replace: true", flags: "--load 0s=20 --for 2m",
		want: map[int]string{100: "10 10 OverrideMaxScale"}, warning: "the template's ceiling of 1 rises to 10",
	}, {
		name: "another Service's", spec: "target: {service: other}, minScale: 3", flags: "--load 0s=0 --for 1m",
		want: map[int]string{30: "0 0"}, warning: "does not target",
	}} {
		t.Run(tc.name, func(t *testing.T) {
			var out, warnings bytes.Buffer
			cmd := NewCommand()
			cmd.SetArgs(strings.Fields("simulate -f - -o json --at 2026-05-01T00:00:00Z " + tc.flags))
			cmd.SetIn(strings.NewReader(fmt.Sprintf(overriddenService, tc.annotations) + tc.extra +
				"---\n{apiVersion: scaling.headroom.dev/v1alpha1, kind: ScaleOverride, metadata: {name: o}, spec: {" + tc.spec + "}}"))
			cmd.SetOut(&out)
			cmd.SetErr(&warnings)
			if err := cmd.ExecuteContext(t.Context()); err != nil {
				t.Fatal(err)
			}
			var result struct {
				Runs []struct {
					Timeline []struct {
						Desired, Ready int
						Reason         string
					}
				}
			}
			if err := json.Unmarshal(out.Bytes(), &result); err != nil {
				t.Fatal(err)
			}
			for second, want := range tc.want {
				row := result.Runs[0].Timeline[second]
				if got := fmt.Sprintf("%d %d %s", row.Desired, row.Ready, row.Reason); !strings.HasPrefix(got, want) {
					t.Errorf("at %d s: got %q, want %q", second, got, want)
				}
			}
			if got := warnings.String(); !strings.Contains(got, tc.warning) || tc.warning == "" && got != "" {
				t.Errorf("warned %q, want %q", got, tc.warning)
			}
		})
	}
}
