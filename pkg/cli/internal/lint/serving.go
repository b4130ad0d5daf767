package lint

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"knative.dev/pkg/apis"
	"knative.dev/serving/pkg/apis/autoscaling"

	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/manifest"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// entries returns the mapping at a path of keys joined by dots.
func (l *linter) entries(path string) []manifest.Entry {
	return l.object.Entries(strings.Split(path, ".")...)
}

// templated checks a Service or a Configuration.
func (l *linter) templated() {
	const home = "spec.template.metadata.annotations"
	l.misplaced(home, "metadata", "metadata.annotations", "metadata.labels", "spec.annotations", "spec.metadata.annotations",
		"spec.template.annotations", "spec.template.metadata", "spec.template.metadata.labels", "spec.template.metadata.annotation",
		"spec.template.spec.annotations", "spec.template.spec.metadata.annotations")
	l.review(l.written(home), "spec.template.spec", l.cluster)
}

func (l *linter) revision() {
	const home = "metadata.annotations"
	l.misplaced(home, "metadata", "metadata.labels")
	l.review(l.written(home), "spec", l.cluster)
}

// misplaced reports the autoscaling keys at paths, where nothing reads them.
func (l *linter) misplaced(home string, paths ...string) {
	for _, path := range paths {
		for _, e := range l.entries(path) {
			if annotation.IsAutoscalingKey(e.Key) {
				l.add(e.Position, Error, fmt.Sprintf("%q is under %s, where it cannot work. Move it to %s", e.Key, path, home))
			}
		}
	}
}

// written returns the annotations at path, and reports those that would not
// reach the cluster as they stand in the file.
func (l *linter) written(path string) []manifest.Entry { return l.quoted(l.entries(path)) }

func (l *linter) quoted(entries []manifest.Entry) []manifest.Entry {
	for _, e := range entries {
		switch {
		case e.IsString:
		case e.Value == "":
			l.add(e.Position, Error, fmt.Sprintf("%q is a list or a mapping, but an annotation is a string. Put the value in quotes", e.Key))
		default:
			l.add(e.Position, Error, fmt.Sprintf("%s: %s needs quotes, because an annotation is a string. Write %[2]q", e.Key, e.Value))
		}
		if e.Replaces > 0 {
			l.add(e.Position, Error, fmt.Sprintf("%q is set on line %d too. Keep one", e.Key, e.Replaces))
		}
	}
	return entries
}

func valuesOf(entries []manifest.Entry) (values map[string]string, positions map[string]manifest.Position) {
	values, positions = map[string]string{}, map[string]manifest.Position{}
	for _, e := range entries {
		if e.IsString || e.Value != "" {
			values[e.Key], positions[e.Key] = e.Value, e.Position
		}
	}
	return values, positions
}

func severityOf(p annotation.Problem) Severity {
	if p.Kind == annotation.NoEffect {
		return Warning
	}
	return Error
}

// review checks the annotations of a Revision whose spec is at the path spec.
func (l *linter) review(entries []manifest.Entry, spec string, cluster annotation.Cluster) {
	annotations, positions := valuesOf(entries)
	l.misspeltConcurrency(spec)
	refused := map[string]bool{}
	for _, p := range annotation.Review(annotations, l.containerConcurrency(spec), cluster) {
		refused[p.Key] = refused[p.Key] || severityOf(p) == Error
		l.add(positions[p.Key], severityOf(p), p.Message)
	}
	if annotation.ClassOf(annotations, cluster) == annotation.Class {
		l.doubtGauges(annotations, positions[annotation.ExtraMetricsKey])
	}

	// Serving reads its own keys more strictly, and checks them against each other.
	for _, p := range autoscaling.ValidateAnnotations(context.Background(), cluster.Autoscaler, annotations).WrappedErrors() {
		for _, key := range blamed(p, annotations) {
			if !refused[key] {
				l.add(positions[key], Error, servingRefuses(key, annotations[key], p))
			}
		}
	}
}

func (l *linter) containerConcurrency(spec string) int64 {
	for _, e := range l.entries(spec) {
		if e.Key != "containerConcurrency" {
			continue
		}
		n, err := strconv.ParseInt(e.Value, 0, 64)
		if e.Value != "" && (err != nil || e.IsString || n < 0) {
			l.add(e.Position, Error, fmt.Sprintf("containerConcurrency: %q is not valid. Write a whole number without quotes, for example 10", e.Value))
		}
		return n
	}
	return 0
}

// blamed returns the keys, as written, that one of Serving's errors is about.
// Its paths may have words after the key, or name the new spelling of an old one.
func blamed(p *apis.FieldError, annotations map[string]string) []string {
	var keys []string
	for _, path := range p.Paths {
		if end := strings.IndexAny(path, " ="); end >= 0 {
			path = path[:end]
		}
		for key := range annotations {
			if annotation.SameKey(key, path) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

func servingRefuses(key, value string, p *apis.FieldError) string {
	message := fmt.Sprintf("%s: %.80q is refused by Serving", key, value)
	if !strings.HasPrefix(p.Message, "invalid value") {
		return message + ": " + p.Message
	}
	if _, reason, ok := strings.Cut(p.Paths[0], " "); ok {
		message += ": " + reason
	}
	return message + ". Write, for example, " + annotation.Example(key)
}
