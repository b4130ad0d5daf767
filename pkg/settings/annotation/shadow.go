package annotation

import (
	"errors"
	"slices"
)

// ShadowKey asks Headroom to decide and report for a Revision that another class scales.
const ShadowKey = Prefix + "headroom-shadow"

var keyShadow = define(anyClass, `"true" or "false"`, ShadowKey)

// Shadowed reports whether ShadowKey is on. It means nothing on our own class.
func Shadowed(annotations map[string]string, d Defaults) bool {
	r := reader{annotations: annotations, defaults: d}
	on, _ := read(&r, keyShadow, parseSwitch)
	return on
}

func parseSwitch(text string) (bool, error) {
	switch tidy(text) {
	case "true", "yes", "on", "1", "enabled":
		return true, nil
	case "false", "no", "off", "0", "disabled":
		return false, nil
	}
	return false, errors.New("it is neither true nor false")
}

// reviewShadow checks our own keys as on our class. Every other key is still
// the business of the class that scales the Revision.
func (r *reader) reviewShadow(containerConcurrency int64, c Cluster) {
	resolved := Resolve(NewPodAutoscaler(r.annotations, containerConcurrency), c, nil)
	theirs := func(p Problem) bool {
		k := keySpelt(p.Key)
		return p.Kind != Misspelt && (k == nil || k.scope != ours && k.scope != anyClass)
	}
	r.errors, r.warnings = slices.DeleteFunc(resolved.Errors, theirs), slices.DeleteFunc(resolved.Warnings, theirs)
}
