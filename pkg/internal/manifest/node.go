package manifest

import "strconv"

const (
	// maxDepth stops a cycle of aliases, and keeps recursion shallow.
	maxDepth = 200
	tooDeep  = "nested too deeply"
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
