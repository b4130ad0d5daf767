package lint

import (
	"context"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"knative.dev/pkg/apis"

	"github.com/headroom-autoscaler/headroom/pkg/internal/manifest"
)

func TestTheExamplesAreClean(t *testing.T) {
	objects, err := manifest.Read([]string{"../../../docs/examples"}, nil)
	report := Check(objects, err, "")
	if report.Checked < 3 || len(report.Findings) > 0 {
		t.Errorf("checked %d objects and found %v", report.Checked, report.Findings)
	}
}

type widget struct {
	metav1.TypeMeta `json:",inline"`
	Spec            struct {
		Size int `json:"size"`
	} `json:"spec"`
}

func (w *widget) Validate(context.Context) *apis.FieldError {
	return apis.ErrInvalidValue(w.Spec.Size, "spec.size", "too big").Also(apis.ErrGeneric("odd", "spec").At(apis.WarningLevel))
}

func TestCustomResources(t *testing.T) {
	objects, err := manifest.Read([]string{"-"}, strings.NewReader("kind: Widget\nspec:\n  sise: 1\n  size: 9\n---\nkind: Widget\nspec: []"))
	if err != nil {
		t.Fatal(err)
	}
	var l linter
	for _, l.object = range objects {
		validated[widget](&l)
	}
	var got []string
	for _, f := range l.findings {
		got = append(got, f.String())
	}
	want := []string{
		`<stdin>:3: error: Widget: unknown field "spec.sise"`,
		`<stdin>:4: error: Widget: invalid value: 9: spec.size: too big`,
		`<stdin>:2: warning: Widget: odd: spec`,
		`<stdin>:7: error: Widget: spec must be a mapping, not a list`,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
