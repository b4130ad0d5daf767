package manifest

import (
	"encoding/json"
	"strconv"

	"go.yaml.in/yaml/v3"
)

const (
	// maxDepth stops a cycle of aliases, and keeps recursion shallow.
	maxDepth = 200
	tooDeep  = "nested too deeply"
	// maxAliased bounds, roughly in bytes, what a file's aliases may expand to.
	maxAliased = MaxBytes
	nodeBytes  = 64
)

type kind uint8

const (
	null kind = iota
	text
	// literal is a number or a boolean.
	literal
	mapping
	sequence
)

// node is a value with aliases and merges resolved.
type node struct {
	kind kind
	// line is that of the value's key, if it has one.
	line int
	// replaces is the line of an earlier value with the same key, or 0.
	replaces int
	// text is a scalar as written, and literal is its JSON if it is no string.
	text, literal string
	fields        map[string]*node
	items         []*node
}

func (n *node) set(key string, value *node) {
	if n.fields == nil {
		n.fields = map[string]*node{}
	}
	if earlier := n.fields[key]; earlier != nil {
		value.replaces = earlier.line
	}
	n.fields[key] = value
}

// field returns the child of a mapping by key, or of a sequence by index.
func (n *node) field(key string) *node {
	if n == nil {
		return nil
	}
	if i, err := strconv.Atoi(key); err == nil && 0 <= i && i < len(n.items) {
		return n.items[i]
	}
	return n.fields[key]
}

func (n *node) at(path ...string) *node {
	for _, key := range path {
		n = n.field(key)
	}
	return n
}

func (n *node) textAt(path ...string) string {
	if n = n.at(path...); n == nil || n.kind == null {
		return ""
	}
	return n.text
}

// builder turns the YAML library's nodes into ours.
type builder struct{ aliasBudget int }

func (b *builder) build(y *yaml.Node, depth int, aliased bool) (*node, *Error) {
	if aliased {
		b.aliasBudget -= nodeBytes + len(y.Value)
	}
	switch {
	case depth > maxDepth:
		return nil, faultAt(y.Line, tooDeep)
	case b.aliasBudget < 0:
		return nil, faultAt(y.Line, "aliases expand to too much")
	case y.Kind == yaml.AliasNode:
		return b.build(y.Alias, depth+1, true)
	case y.Kind == yaml.ScalarNode:
		return scalar(y), nil
	}
	children := make([]*node, len(y.Content))
	for i, content := range y.Content {
		var fault *Error
		if children[i], fault = b.build(content, depth+1, aliased); fault != nil {
			return nil, fault
		}
	}
	if y.Kind == yaml.SequenceNode {
		return &node{kind: sequence, line: y.Line, items: children}, nil
	}
	return pairUp(y, children), nil
}

// pairUp makes a mapping of alternating keys and values. Its own keys beat
// merged ones, and an earlier merge beats a later one.
func pairUp(y *yaml.Node, children []*node) *node {
	n := &node{kind: mapping, line: y.Line}
	var merged []*node
	for i := 0; i+1 < len(children); i += 2 {
		key, value := children[i], children[i+1]
		if y.Content[i].ShortTag() == "!!merge" {
			merged = append(append(merged, value), value.items...)
			continue
		}
		value.line = y.Content[i].Line
		n.set(key.text, value)
	}
	for _, source := range merged {
		for key, value := range source.fields {
			if n.fields[key] == nil {
				n.set(key, value)
			}
		}
	}
	return n
}

func scalar(y *yaml.Node) *node {
	n := &node{kind: text, line: y.Line, text: y.Value}
	switch y.ShortTag() {
	case "!!null":
		n.kind = null
	case "!!bool", "!!int", "!!float":
		// What JSON cannot hold, such as .nan, stays text.
		var value any
		if y.Decode(&value) == nil {
			if encoded, err := json.Marshal(value); err == nil {
				n.kind, n.literal = literal, string(encoded)
			}
		}
	case "!!str":
		if value, ok := yamlBoolean(y.Value); ok && y.Style == 0 {
			n.kind, n.literal = literal, strconv.FormatBool(value)
		}
	}
	return n
}
