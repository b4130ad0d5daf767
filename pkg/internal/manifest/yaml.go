package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	// maxAliased bounds, roughly in bytes, what a file's aliases may expand to.
	maxAliased = maxBytes
	nodeBytes  = 64
)

var yamlFault = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

func parseYAML(data []byte) (documents []*node, fault *Error) {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	b := builder{aliasBudget: maxAliased}
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			parts := yamlFault.FindStringSubmatch(err.Error())
			line, _ := strconv.Atoi(parts[1]) // With no line, the fault is the file's.
			return documents, faultAt(line, "not valid YAML: "+parts[2]+yamlHint(data, line))
		}
		for _, content := range document.Content {
			n, fault := b.build(content, 0, false)
			if fault != nil {
				return documents, fault
			}
			documents = append(documents, n)
		}
	}
}

// yamlHint names the usual causes that the parser's own message hides.
func yamlHint(data []byte, line int) string {
	at := 0
	for text := range bytes.Lines(data) {
		if at++; at < line || at > line+1 {
			continue
		}
		if indent := text[:len(text)-len(bytes.TrimLeft(text, " \t"))]; bytes.ContainsRune(indent, '\t') {
			return "; indent with spaces, not tabs"
		}
	}
	if bytes.HasPrefix(data, []byte("```")) {
		return "; remove the Markdown fence"
	}
	if bytes.Contains(data, []byte("\u00a0")) {
		return "; the file has no-break spaces, which YAML does not take as spaces"
	}
	if bytes.Contains(data, []byte("{{")) {
		return "; if this is a template, render it first"
	}
	return ""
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

// yamlBooleans are the words that kubectl, which reads YAML 1.1, takes as booleans.
var yamlBooleans = map[string]bool{"y": true, "yes": true, "on": true, "n": false, "no": false, "off": false}

func yamlBoolean(word string) (value, ok bool) {
	if len(word) == 0 || len(word) > len("yes") {
		return false, false
	}
	lower := strings.ToLower(word)
	value, ok = yamlBooleans[lower]
	return value, ok && (word[1:] == lower[1:] || word == strings.ToUpper(word))
}
