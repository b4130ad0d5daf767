package docs

import (
	"io/fs"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// The flags need no test here, as hack/update-docs.sh generates their page.
func TestTheReferenceNamesAllThatTheCodeDefines(t *testing.T) {
	for _, topic := range []struct {
		name, pages string
		defined     []string
	}{
		{"annotations", "annotations.md", annotation.Keys()},
		{"fields", "resources.md", slices.Concat(fieldsOf[v1alpha1.ScaleOverride](), fieldsOf[v1alpha1.ScaleBudget](), fieldsOf[v1alpha1.ScaleInquiry]())},
		{"conditions and reasons", "*.md", scan(t, reasons)},
		{"metrics", "metrics.md", metricNames(t)},
		{"alerts", "metrics.md", scan(t, alerts)},
		{"settings", "settings.md", scan(t, settings)},
	} {
		t.Run(topic.name, func(t *testing.T) {
			paths, _ := fs.Glob(repository, "docs/reference/"+topic.pages) // The patterns are valid.
			var named []string
			for _, path := range paths {
				named = append(named, namesOn(parsePage(path, read(t, path)))...)
			}
			for _, name := range topic.defined {
				if !slices.Contains(named, name) && !slices.Contains(unlisted, name) {
					t.Errorf("docs/reference/%s does not have `%s`", topic.pages, name)
				}
			}
		})
	}
}

// unlisted is what the patterns find, and an operator has no use for.
var unlisted = []string{
	// Every resource has these.
	"observedGeneration", "conditions", "name",
	// Serving's own reasons for a PodAutoscaler that is not active, and the headings of steps in explain.
	"Queued", "NoTraffic", "Bounds", "Retired",
	// The manifests set these for Knative's libraries.
	"KUBERNETES_MIN_VERSION", "POD_NAME", "SYSTEM_NAMESPACE",
	// The chart's images are described together.
	"cli",
}

var separator = regexp.MustCompile(`[.: ]+`)

// namesOn returns each word that a page has as code. After a prefix such as `headroom_…`, it returns them with that too.
func namesOn(p *page) (names []string) {
	var prefix string
	for _, span := range p.spans {
		if stem, ok := strings.CutSuffix(span.text, "…"); ok {
			prefix = stem
		}
		names = append(names, separator.Split(span.text, -1)...)
		names = append(names, prefix+span.text, withoutUnit(prefix+span.text))
	}
	return names
}

// fieldsOf returns the JSON names in a resource's own types.
func fieldsOf[Resource any]() (names []string) {
	resource := reflect.TypeFor[Resource]()
	for types := []reflect.Type{resource}; len(types) > 0; types = types[1:] {
		switch t := types[0]; {
		case t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice:
			types = append(types, t.Elem())
		case t.Kind() == reflect.Struct && t.PkgPath() == resource.PkgPath():
			for i := range t.NumField() {
				if field := t.Field(i); !field.Anonymous {
					name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
					names, types = append(names, name), append(types, field.Type)
				}
			}
		}
	}
	return names
}
