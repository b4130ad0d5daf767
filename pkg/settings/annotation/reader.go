package annotation

import "fmt"

// maxValueBytes bounds the work done on a value, and the size of Resolved.Good.
const maxValueBytes = 256

// reader reads keys one at a time and collects what is wrong with them.
type reader struct {
	annotations, lastGood map[string]string

	good             map[string]string
	errors, warnings []Problem
}

// read returns the value in force for k: the annotation's or, if that is bad,
// the last good one. With neither it returns false, and the default applies.
func read[T any](r *reader, k *key, parse func(string) (T, error)) (T, bool) {
	var none T
	spelling, raw, ok := k.find(r.annotations)
	if !ok {
		return none, false
	}
	value, err := parseWithin(k.maxBytes, raw, parse)
	if err != nil {
		r.errors = append(r.errors, newProblem(BadValue, spelling, raw,
			fmt.Sprintf("is not valid: %v. Write, for example, %s", err, k.example)))
		if raw, ok = r.lastGood[k.name]; !ok {
			return none, false
		}
		if value, err = parseWithin(k.maxBytes, raw, parse); err != nil {
			return none, false
		}
	}
	r.remember(k, raw)
	return value, true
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

// remember keeps the values that nothing but this class checks. The empty
// metric that Serving defaults is not a setting.
func (r *reader) remember(k *key, raw string) {
	if k.scope != ours && k.scope != open || raw == "" {
		return
	}
	if r.good == nil {
		r.good = map[string]string{}
	}
	r.good[k.name] = raw
}

// warn says that k, if it is set, does not do what it seems to.
func (r *reader) warn(k *key, format string, args ...any) {
	if spelling, raw, ok := k.find(r.annotations); ok {
		r.warnings = append(r.warnings, newProblem(NoEffect, spelling, raw, fmt.Sprintf(format, args...)))
	}
}

func (r *reader) has(k *key) bool {
	_, _, ok := k.find(r.annotations)
	return ok
}
