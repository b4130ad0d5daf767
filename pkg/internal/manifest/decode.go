package manifest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	kjson "sigs.k8s.io/json"
)

// Decode fills a typed object, and skips fields that the type does not have.
// An unquoted number in annotations or labels is read as it was written,
// although the API server would refuse it. An error is an *Error.
func (o Object) Decode(into any) error {
	_, err := o.DecodeStrict(into)
	return err
}

// DecodeStrict is Decode, and also returns the fields that it skipped.
func (o Object) DecodeStrict(into any) (unknown Errors, err error) {
	data, err := json.Marshal(o.root.plain(false))
	if err != nil {
		return nil, &Error{o.Position(), err.Error()}
	}
	skipped, err := kjson.UnmarshalStrict(data, into, kjson.DisallowUnknownFields)
	if err != nil {
		return nil, o.explain(err)
	}
	for _, err := range skipped {
		if field := kjson.FieldError(nil); errors.As(err, &field) {
			unknown = append(unknown, &Error{o.FieldPosition(field.FieldPath()), err.Error()})
		}
	}
	return unknown, nil
}

// plain returns n in a form that encoding/json can write.
func (n *node) plain(scalarsAreText bool) any {
	switch {
	case n.kind == null:
		return nil
	case n.kind == text, n.kind == literal && scalarsAreText:
		return n.text
	case n.kind == literal:
		return json.RawMessage(n.literal)
	case n.kind == sequence:
		items := make([]any, len(n.items))
		for i, item := range n.items {
			items[i] = item.plain(false)
		}
		return items
	}
	fields := make(map[string]any, len(n.fields))
	for key, value := range n.fields {
		fields[key] = value.plain(scalarsAreText || key == "annotations" || key == "labels")
	}
	return fields
}

// explain puts a decoding error in the file's terms.
func (o Object) explain(err error) *Error {
	var mismatch *json.UnmarshalTypeError
	if !errors.As(err, &mismatch) {
		return &Error{o.Position(), fmt.Sprintf("%s %q cannot be read: %v", o.Kind, o.Name, err)}
	}
	// The path has the Go names of embedded structs, and no list indexes.
	path := slices.DeleteFunc(strings.Split(mismatch.Field, "."), func(key string) bool { return key == "" || key[0] < 'a' })
	position := o.Position(path...)
	if n := o.root.findMismatch(path, mismatch.Value); n != nil {
		position.Line = n.line
	}
	return &Error{position, fmt.Sprintf("%s must be %s, not %s", strings.Join(path, "."), describe(mismatch.Type), jsonName(mismatch.Value))}
}

// findMismatch returns the first value at path, through any list, that is of
// the JSON type found.
func (n *node) findMismatch(path []string, found string) *node {
	if n == nil || len(path) == 0 && n.is(found) {
		return n
	}
	for _, item := range n.items {
		if match := item.findMismatch(path, found); match != nil {
			return match
		}
	}
	if len(path) == 0 {
		return nil
	}
	return n.fields[path[0]].findMismatch(path[1:], found)
}

func (n *node) is(jsonType string) bool {
	switch jsonType {
	case "string":
		return n.kind == text
	case "object":
		return n.kind == mapping
	case "array":
		return n.kind == sequence
	}
	return n.kind == literal
}

func jsonName(jsonType string) string {
	names := map[string]string{"string": "a string", "object": "a mapping", "array": "a list", "bool": "a boolean", "number": "a number"}
	return cmp.Or(names[jsonType], strings.TrimPrefix(jsonType, "number "))
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string in quotes"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	case reflect.Map, reflect.Struct:
		return "a mapping"
	case reflect.Int, reflect.Int32, reflect.Int64:
		return fmt.Sprintf("a whole number of at most %d bits, without quotes", t.Bits())
	default:
		return "a " + t.String()
	}
}
