// Package lint runs the webhook's checks on files, and the further checks that
// only a file allows: unquoted values, repeated keys and keys in the wrong place.
package lint

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"knative.dev/serving/pkg/apis/serving"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/kserve"
	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/manifest"
	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/settings/override"
)

// checks has a line for each kind that is linted.
var checks = map[schema.GroupKind]func(*linter){
	{Group: serving.GroupName, Kind: "Service"}:       (*linter).templated,
	{Group: serving.GroupName, Kind: "Configuration"}: (*linter).templated,
	{Group: serving.GroupName, Kind: "Revision"}:      (*linter).revision,
	{Group: kserve.Group, Kind: kserve.Kind}:          (*linter).translated,
	{Group: kserve.Group, Kind: kserve.GraphKind}:     (*linter).translated,
	{Group: kserve.Group, Kind: kserve.LLMKind}:       (*linter).llmService,

	{Group: v1alpha1.SchemeGroupVersion.Group, Kind: "ScaleOverride"}: reviewed(reviewOverride),
	{Group: v1alpha1.SchemeGroupVersion.Group, Kind: "ScaleBudget"}:   reviewed(override.ReviewBudget),
}

// Severity says whether a Finding fails the run.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Finding is one thing wrong in a file.
type Finding struct {
	File string `json:"file"`
	// Line is 0 for a fault of the whole file.
	Line     int      `json:"line"`
	Severity Severity `json:"severity"`
	// Object is "Kind/name", or empty for a fault of the file.
	Object  string `json:"object,omitempty"`
	Message string `json:"message"`
}

// String is the form that editors and CI systems link to the line.
func (f Finding) String() string {
	text := manifest.Position{File: f.File, Line: f.Line}.String() + ": " + string(f.Severity) + ": "
	if f.Object != "" {
		text += f.Object + ": "
	}
	return display.Escaped(text + f.Message)
}

// Report is the result of a run.
type Report struct {
	// Checked is the number of objects of a kind that is linted.
	Checked  int `json:"checked"`
	Errors   int `json:"errors"`
	Warnings int `json:"warnings"`
	// Findings are sorted by file and line.
	Findings []Finding `json:"findings"`
}

// Check lints what manifest.Read returned. The cluster's settings come from a
// config-autoscaler, a config-defaults and Namespaces among the objects, and defaultClass, if set, replaces its
// pod-autoscaler-class.
func Check(objects []manifest.Object, readErr error, defaultClass string) Report {
	l := linter{objects: objects, findings: []Finding{}}
	l.fault(readErr)
	l.readCluster(objects)
	l.cluster.Autoscaler.PodAutoscalerClass = cmp.Or(defaultClass, l.cluster.Autoscaler.PodAutoscalerClass)

	var report Report
	settings := slices.DeleteFunc(slices.Clone(objects), func(o manifest.Object) bool { return o.Kind != "Namespace" && !HasDefaults(o) })
	for _, l.object = range objects {
		wrong := override.Misnamed(l.object.APIVersion, l.object.Kind)
		switch check := checks[schema.FromAPIVersionAndKind(l.object.APIVersion, l.object.Kind).GroupKind()]; {
		case wrong != "":
			l.add(l.object.Position("kind"), Error, wrong)
		case check != nil:
			report.Checked++
			l.cluster.Defaults = Defaults(settings, l.object.Namespace)
			check(&l)
		case HasDefaults(l.object):
			report.Checked++
			l.defaults()
		case l.object.Is(kserve.OldGroup, kserve.Kind):
			l.add(l.object.Position("apiVersion"), Warning, kserve.OldGroupAdvice)
		default:
			l.misspeltKind()
		}
	}
	slices.SortFunc(l.findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Severity, b.Severity),
			cmp.Compare(a.Object, b.Object), cmp.Compare(a.Message, b.Message))
	})
	report.Findings = slices.Compact(l.findings)
	for _, f := range report.Findings {
		if f.Severity == Error {
			report.Errors++
		} else {
			report.Warnings++
		}
	}
	return report
}

// linter collects the findings of one object after another.
type linter struct {
	cluster  annotation.Cluster
	objects  []manifest.Object
	object   manifest.Object
	findings []Finding
}

func (l *linter) add(at manifest.Position, severity Severity, message string) {
	f := Finding{File: at.File, Line: at.Line, Severity: severity, Object: l.object.Kind, Message: message}
	if l.object.Name != "" {
		f.Object += "/" + l.object.Name
	}
	l.findings = append(l.findings, f)
}

// fault records an error from the manifest package.
func (l *linter) fault(err error) {
	var (
		many manifest.Errors
		one  *manifest.Error
	)
	switch {
	case errors.As(err, &many):
		for _, one := range many {
			l.add(one.Position, Error, one.Message)
		}
	case errors.As(err, &one):
		l.add(one.Position, Error, one.Message)
	}
}

// reviewed checks a custom resource. A field that the type does not have is an
// error, as it is for kubectl.
func reviewed[T any](review func(*T, time.Time) (field.ErrorList, []string)) func(*linter) {
	return func(l *linter) {
		var resource T
		unknown, err := l.object.DecodeStrict(&resource)
		if err != nil {
			l.fault(err)
			return
		}
		l.fault(unknown)
		errs, warnings := review(&resource, time.Now())
		for _, err := range errs {
			l.add(l.object.FieldPosition(err.Field), Error, err.Error())
		}
		for _, warning := range warnings {
			path, _, _ := strings.Cut(warning, " ")
			l.add(l.object.FieldPosition(path), Warning, warning)
		}
	}
}
