package manifest

import (
	"cmp"
	"slices"
	"strings"
)

// Object is one Kubernetes object in a file.
type Object struct {
	APIVersion, Kind string
	Namespace, Name  string

	file string
	root *node
}

// Is reports whether o is of this API group and kind, in any version.
func (o Object) Is(group, kind string) bool {
	return o.Kind == kind && strings.HasPrefix(o.APIVersion, group+"/")
}

// Position returns where the field at path is, or else the nearest field that
// encloses it. A path is keys, and indexes into lists.
func (o Object) Position(path ...string) Position {
	n := o.root
	for _, key := range path {
		child := n.field(key)
		if child == nil {
			break
		}
		n = child
	}
	return Position{File: o.file, Line: n.line}
}

// FieldPosition is Position for a path such as "spec.containers[0].image".
func (o Object) FieldPosition(path string) Position {
	return o.Position(strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune(".[]", r) })...)
}

// Entry is one key of a mapping.
type Entry struct {
	Position
	Key string
	// Value is a scalar as it was written.
	Value string
	// IsString is false for what YAML or JSON takes as a number, a boolean, a
	// list or a mapping. Null counts as the empty string, as in Kubernetes.
	IsString bool
	// Replaces is the line of an earlier entry with the same key, or 0.
	Replaces int
}

// Entries returns the mapping at path in the file's order; nil if there is none.
func (o Object) Entries(path ...string) []Entry {
	n := o.root.at(path...)
	if n == nil {
		return nil
	}
	var entries []Entry
	for key, value := range n.fields {
		entries = append(entries, Entry{
			Position: Position{File: o.file, Line: value.line},
			Key:      key, Value: value.textAt(), IsString: value.kind == text || value.kind == null, Replaces: value.replaces,
		})
	}
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Key, b.Key)) })
	return entries
}
