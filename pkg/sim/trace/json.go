package trace

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
)

// jsonDocument matches an array of objects, or objects that are spread over lines, as jq prints them.
var jsonDocument = regexp.MustCompile(`^\s*(\[\s*(\{|\]\s*$)|\{\s*\n)`)

// jsonValues returns a record for each item of an array, or for each value of a stream.
func jsonValues(text io.Reader, isArray bool) func() (record, error) {
	var read unparsed
	values, line, offset := json.NewDecoder(io.TeeReader(text, &read)), 1, int64(0)
	if isArray {
		_, _ = values.Token() // An error is met again.
	}
	return func() (record, error) {
		// Arrays that were joined, one for each page of a reply, are read on.
		for isArray && !values.More() {
			if _, err := values.Token(); err != nil {
				return record{}, atLine(line, io.ErrUnexpectedEOF)
			}
			if _, err := values.Token(); err != nil {
				return record{}, err
			}
		}
		var value json.RawMessage
		if err := values.Decode(&value); errors.Is(err, io.EOF) && !isArray {
			return record{}, err
		} else if err != nil {
			return record{}, fmt.Errorf("the record after line %d is not valid JSON: %v", line, err) //nolint:errorlint // It must not pass for the end.
		}
		line += bytes.Count(read.Next(int(values.InputOffset()-offset)), []byte("\n"))
		offset = values.InputOffset()
		return record{line: line - bytes.Count(value, []byte("\n")), text: value}, nil
	}
}

// unparsed is what a decoder has read, and not yet returned.
type unparsed struct{ bytes.Buffer }

func (u *unparsed) Write(p []byte) (int, error) {
	if u.Len() > 4*maxLine {
		return 0, errors.New("it is longer than 4 MiB")
	}
	return u.Buffer.Write(p)
}

// unmarshal also takes the \' that Serving's template writes, which JSON does not have.
func unmarshal[T any](text []byte, into T) error {
	err := json.Unmarshal(text, into)
	if syntax := (*json.SyntaxError)(nil); errors.As(err, &syntax) {
		err = json.Unmarshal(bytes.ReplaceAll(text, []byte(`\'`), []byte("'")), into)
	}
	// A field of another shape is one that this record does not have.
	if shape := (*json.UnmarshalTypeError)(nil); err == nil || errors.As(err, &shape) {
		return nil
	}
	return fmt.Errorf("not valid JSON: %w", err)
}

// jsonPaths returns the keys that lead to each value of an object, in sorted order.
func jsonPaths(text []byte) (paths [][]string, err error) {
	var walk func(path []string, object map[string]any)
	walk = func(path []string, object map[string]any) {
		for _, key := range slices.Sorted(maps.Keys(object)) {
			below := append(slices.Clip(path), key)
			if inner, ok := object[key].(map[string]any); ok {
				walk(below, inner)
			} else {
				paths = append(paths, below)
			}
		}
	}
	var object map[string]any
	err = unmarshal(text, &object)
	walk(nil, object)
	return paths, err
}

// picker takes a few fields out of each record. It decodes JSON into a struct
// made of only those, which is several times faster than into a map.
type picker struct {
	paths  [][]string
	wanted []int
	// into is the struct, and leaves its field for each of wanted.
	into   reflect.Value
	leaves []*scalar
}

// scalar is the text of a JSON string, or any other value as it was written.
type scalar string

func (s *scalar) UnmarshalJSON(text []byte) error {
	if text[0] == '"' && bytes.IndexByte(text, '\\') >= 0 {
		return json.Unmarshal(text, (*string)(s))
	}
	if string(text) != "null" {
		*s = scalar(bytes.Trim(text, `"`))
	}
	return nil
}

func newPicker(paths [][]string, columns []column) *picker {
	p := &picker{paths: paths}
	var wanted [][]string
	for _, c := range columns {
		if c.found() {
			p.wanted, wanted = append(p.wanted, c.index), append(wanted, paths[c.index])
		}
	}
	p.into = reflect.New(structFor(wanted))
	for _, path := range wanted {
		field := p.into.Elem()
		for _, key := range path {
			field = field.FieldByName(fieldName(key))
		}
		p.leaves = append(p.leaves, field.Addr().Interface().(*scalar)) // structFor made it one.
	}
	return p
}

func fieldName(key string) string { return fmt.Sprintf("F%x", key) }

// structFor returns a type that has a scalar at each of paths.
func structFor(paths [][]string) reflect.Type {
	below := map[string][][]string{}
	for _, path := range paths {
		if len(path) == 0 {
			return reflect.TypeFor[scalar]()
		}
		below[path[0]] = append(below[path[0]], path[1:])
	}
	var members []reflect.StructField
	for key, rest := range below {
		members = append(members, reflect.StructField{Name: fieldName(key), Type: structFor(rest), Tag: reflect.StructTag("json:" + strconv.Quote(key))})
	}
	return reflect.StructOf(members)
}

// pick returns a cell for each path. Those that are not wanted, or not there, are empty.
func (p *picker) pick(r *record) ([]string, error) {
	p.into.Elem().SetZero()
	var envoy []string
	if !r.isJSON() {
		envoy = envoyCells(string(r.text))
	} else if err := unmarshal(r.text, p.into.Interface()); err != nil {
		return nil, err
	}
	cells := make([]string, len(p.paths))
	for i, index := range p.wanted {
		switch name := p.paths[index][0]; {
		case name == stampField:
			cells[index] = r.stamp
		case envoy != nil && slices.Contains(envoyFields, name):
			cells[index] = envoy[slices.Index(envoyFields, name)]
		default:
			cells[index] = string(*p.leaves[i])
		}
	}
	return cells, nil
}
