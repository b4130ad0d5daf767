package annotation

import (
	"fmt"
	"slices"
	"strings"

	"knative.dev/serving/pkg/apis/autoscaling"

	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
)

// ClassOf returns the class that a Revision with these annotations gets.
func ClassOf(annotations map[string]string, c Cluster) string {
	if _, class, ok := keyClass.find(annotations); ok {
		return class
	}
	return c.Autoscaler.PodAutoscalerClass
}

// Review returns the Problems of a Revision of any class, sorted by key. The
// values of another class's keys are that class's business, and those of defaults are for ReviewDefaults.
func Review(annotations map[string]string, containerConcurrency int64, c Cluster) []Problem {
	class := ClassOf(annotations, c)
	r := reader{annotations: annotations, defaults: c.Defaults}
	if class == Class || classMeant(class) == Class {
		resolved := Resolve(NewPodAutoscaler(annotations, containerConcurrency), c, nil)
		r.errors, r.warnings = resolved.Errors, resolved.Warnings
		if Shadowed(annotations, Defaults{}) {
			r.warn(keyShadow, "has no effect: Headroom scales this Revision itself")
		}
	} else if on, _ := read(&r, keyShadow, parseSwitch); on {
		r.reviewShadow(containerConcurrency, c)
	} else {
		r.reviewOtherClass(class)
	}
	if problem, misspelt := MisspeltClass(class); misspelt && r.has(keyClass) {
		r.warnings = append(r.warnings, problem)
	}
	return sorted(slices.DeleteFunc(append(r.errors, r.warnings...), func(p Problem) bool { return p.Source != Own }))
}

// MisspeltClass reports whether a class is a near miss of a known one, and says so.
func MisspeltClass(class string) (Problem, bool) {
	meant := classMeant(class)
	if meant == "" {
		return Problem{}, false
	}
	return newProblem(Misspelt, keyClass.spellings[0], class,
		fmt.Sprintf("is not a known class, and a Revision that no autoscaler takes never becomes Ready. Did you mean %q?", meant)), true
}

func (r *reader) reviewOtherClass(class string) {
	r.boost()
	for _, k := range keys {
		if k.scope == ours {
			r.warn(k, "has no effect on the class %s. Set %s: %q", display.Quote(class), keyClass.spellings[0], Class)
		}
	}
	// Another class may have keys of its own, so only near misses count.
	spelling := reader{annotations: r.annotations}
	spelling.checkSpelling()
	for _, p := range spelling.warnings {
		if p.Kind == Misspelt || strings.HasSuffix(class, autoscaling.GroupName) && knownStray(p.Key) != "" {
			r.warnings = append(r.warnings, p)
		}
	}
}
