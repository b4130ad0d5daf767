package annotation

import (
	"fmt"
	"iter"
	"slices"
)

// maxValueBytes bounds the work done on a value, and the size of Resolved.Good.
const maxValueBytes = 256

// reader reads keys one at a time and collects what is wrong with them.
type reader struct {
	annotations, lastGood map[string]string
	defaults              Defaults

	good             map[string]string
	inherited        map[*key]Inherited
	errors, warnings []Problem
}

// written is a key's value in one Source.
type written struct {
	spelling, raw string
	source        Source
}

// values yields what the Sources say of k, nearest first.
func (r *reader) values(k *key) iter.Seq[written] {
	return func(yield func(written) bool) {
		for source, layer := range [...]map[string]string{r.annotations, r.defaults.Namespace, r.defaults.Cluster, r.defaults.trial} {
			spelling, raw, ok := k.find(layer)
			// Serving gives every Revision of this class an empty metric, which is not a setting.
			if ok && (k != keyMetric || raw != "") && !yield(written{spelling, raw, Source(source)}) {
				return
			}
			if k == keyClass || slices.ContainsFunc(rivals[k], func(rival *key) bool { return rival.in(layer) }) {
				return
			}
		}
	}
}

// read returns the value in force for k: the nearest one or, if that is bad, the last good one,
// or else the next nearest. With none it returns false, and Serving's default applies.
func read[T any](r *reader, k *key, parse func(string) (T, error)) (T, bool) {
	for w := range r.values(k) {
		value, err := parseWithin(k.maxBytes, w.raw, parse)
		if err != nil {
			r.errors = append(r.errors, w.problem(BadValue, fmt.Sprintf("is not valid: %v. Write, for example, %s", err, k.example)))
			var known bool
			if w.raw, known = r.lastGood[k.name]; known {
				value, err = parseWithin(k.maxBytes, w.raw, parse)
			}
		}
		if err == nil {
			r.remember(k, w)
			return value, true
		}
	}
	var none T
	return none, false
}

// readOr is read with a default.
func readOr[T any](r *reader, k *key, parse func(string) (T, error), fallback T) T {
	if value, ok := read(r, k, parse); ok {
		return value
	}
	return fallback
}

func parseBounded[T any](raw string, parse func(string) (T, error)) (T, error) {
	return parseWithin(maxValueBytes, raw, parse)
}

func parseWithin[T any](maxBytes int, raw string, parse func(string) (T, error)) (T, error) {
	if len(raw) > maxBytes {
		var none T
		return none, fmt.Errorf("it is longer than %d bytes", maxBytes)
	}
	return parse(raw)
}

// remember keeps the values that nothing but this class checks. Serving checks no default.
func (r *reader) remember(k *key, w written) {
	if w.source != Own {
		if r.inherited == nil {
			r.inherited = map[*key]Inherited{}
		}
		r.inherited[k] = Inherited{k.name, w.raw, w.source}
	}
	if w.raw == "" || k.scope != ours && k.scope != open && (k.scope != shared || w.source == Own) {
		return
	}
	if r.good == nil {
		r.good = map[string]string{}
	}
	r.good[k.name] = w.raw
}

// sourceOf is that of a key that has been read. It is Own for one that nobody sets.
func (r *reader) sourceOf(k *key) Source { return r.inherited[k].Source }

// warn says that k, if the Revision sets it, does not do what it seems to. A default need not suit every Revision.
func (r *reader) warn(k *key, format string, args ...any) {
	if spelling, raw, ok := k.find(r.annotations); ok {
		r.warnings = append(r.warnings, newProblem(NoEffect, spelling, raw, fmt.Sprintf(format, args...)))
	}
}

// refuse says that k is not in force, although its value could be read. A default is passed over.
func (r *reader) refuse(k *key, why string) {
	if spelling, raw, ok := k.find(r.annotations); ok && r.sourceOf(k) == Own {
		r.errors = append(r.errors, newProblem(BadValue, spelling, raw, why))
	}
	delete(r.inherited, k)
}

func (r *reader) has(k *key) bool {
	for range r.values(k) {
		return true
	}
	return false
}
