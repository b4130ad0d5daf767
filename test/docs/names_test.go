package docs

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// definition is a way in which the source defines names. The pattern's group, after the prefix, is the name.
type definition struct{ under, pattern, prefix string }

const (
	capitalConstant = `(?m)^(?:const |\t)\w+ +(?:[\w.]+ +)?= "([A-Z][A-Za-z]+)"`
	inlineReason    = `(?:EventType\w+, |metav1\.Condition\w+, |[rR]eason: |explanation\{|return )"([A-Z][A-Za-z]+)"`
)

var (
	reasons = []definition{
		{under: "pkg/admission", pattern: capitalConstant},
		{under: "pkg/explain", pattern: capitalConstant},
		{under: "pkg/reconciler", pattern: capitalConstant},
		{under: "pkg/reconciler", pattern: inlineReason},
		{under: "pkg/relay/attachment/record.go", pattern: capitalConstant},
		{under: "pkg/scaler", pattern: capitalConstant},
		{under: "pkg/settings/override", pattern: capitalConstant},
	}
	metrics = []definition{
		{under: "pkg/reconciler/telemetry", pattern: `\("(headroom\.[\w.]*\w)",`},
		{under: "pkg/reconciler/telemetry", pattern: `\bpods\("(\w+)",`, prefix: "headroom.revision.pods."},
		{under: "pkg/reconciler/telemetry", pattern: `\(prefix\+"([\w.]+)",`, prefix: "headroom.revision."},
		{under: "pkg/relay/admin.go", pattern: `\("(\w+)", "(?:gauge|counter)"`, prefix: "headroom_relay_"},
	}
	alerts   = []definition{{under: "docs/monitoring/alerts.yaml", pattern: `alert: (\w+)`}}
	settings = []definition{
		{under: "pkg", pattern: `(?:Env += |isOn\(ctx, |Getenv\()"([A-Z_]+)"`},
		{under: "config/500-controller.yaml", pattern: `- name: ([A-Z_]+)\n`},
		{under: "charts/headroom/values.yaml", pattern: `(?m)^(?:  )?(\w+):`},
	}
)

// scan fails if a pattern finds nothing, as it would once the source was written in another way.
func scan(t *testing.T, definitions []definition) (names []string) {
	t.Helper()
	for _, d := range definitions {
		pattern, before := regexp.MustCompile(d.pattern), len(names)
		for _, path := range filesUnder(t, d.under) {
			if strings.HasSuffix(path, "_test.go") || strings.Contains(path, "/testdata/") {
				continue
			}
			for _, match := range pattern.FindAllSubmatch(read(t, path), -1) {
				names = append(names, d.prefix+string(match[1]))
			}
		}
		if len(names) == before {
			t.Errorf("nothing in %s matches %s", d.under, d.pattern)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// metricNames are Prometheus's, without their units.
func metricNames(t *testing.T) []string {
	names := scan(t, metrics)
	for i, name := range names {
		names[i] = withoutUnit(strings.ReplaceAll(name, ".", "_"))
	}
	return names
}

var unit = regexp.MustCompile(`(_seconds(_bucket|_sum|_count)?)?(_total)?$`)

func withoutUnit(metric string) string { return unit.ReplaceAllString(metric, "") }
