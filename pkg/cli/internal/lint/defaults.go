package lint

import (
	"slices"

	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/manifest"
	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// defaultsIn returns the defaults that an object gives, with whole keys. It has none unless it is a Namespace or config-defaults.
func defaultsIn(o manifest.Object) []manifest.Entry {
	if isNamespace(o) {
		return slices.DeleteFunc(o.Entries("metadata", "annotations"), func(e manifest.Entry) bool { return !annotation.IsAutoscalingKey(e.Key) })
	}
	if o.Kind != "ConfigMap" || o.Name != annotation.DefaultsConfigName {
		return nil
	}
	var entries []manifest.Entry
	ours := o.Namespace == wiring.SystemNamespace
	for _, e := range o.Entries("data") {
		for key := range annotation.ClusterDefaults(map[string]string{e.Key: e.Value}) {
			// Serving has a ConfigMap of the same name, whose keys are others.
			e.Key, ours = key, ours || o.Namespace == "" && annotation.Example(key) != ""
			entries = append(entries, e)
		}
	}
	if !ours {
		return nil
	}
	return entries
}

// HasDefaults reports whether an object gives any.
func HasDefaults(o manifest.Object) bool { return len(defaultsIn(o)) > 0 }

// Defaults returns those that some objects give to a namespace. An object that names none is taken to be in the only Namespace.
func Defaults(objects []manifest.Object, namespace string) (d annotation.Defaults) {
	if namespace == "" {
		namespace = onlyNamespace(objects)
	}
	for _, o := range objects {
		if isNamespace(o) && o.Name != namespace {
			continue
		}
		switch entries := defaultsIn(o); {
		case len(entries) == 0:
		case o.Kind == "ConfigMap":
			d.Cluster, _ = valuesOf(entries)
		default:
			d.Namespace, _ = valuesOf(entries)
		}
	}
	return d
}

func isNamespace(o manifest.Object) bool { return o.APIVersion == "v1" && o.Kind == "Namespace" }

// onlyNamespace is empty if there is none, or more than one.
func onlyNamespace(objects []manifest.Object) string {
	first := slices.IndexFunc(objects, isNamespace)
	if first < 0 || slices.ContainsFunc(objects, func(o manifest.Object) bool { return isNamespace(o) && o.Name != objects[first].Name }) {
		return ""
	}
	return objects[first].Name
}

// DefaultPosition is where the default behind a Problem was written.
func DefaultPosition(objects []manifest.Object, p annotation.Problem) manifest.Position {
	for _, o := range objects {
		for _, e := range defaultsIn(o) {
			if e.Key == p.Key && e.Value == p.Value {
				return e.Position
			}
		}
	}
	return manifest.Position{}
}

// defaults checks an object that has some.
func (l *linter) defaults() {
	values, positions := valuesOf(l.quoted(defaultsIn(l.object)))
	for _, p := range annotation.ReviewDefaults(values) {
		l.add(positions[p.Key], severityOf(p), p.Message)
	}
}
