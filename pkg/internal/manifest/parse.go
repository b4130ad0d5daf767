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
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// toUTF8 reads UTF-8 and UTF-16, with or without a byte order mark, and makes
// every line end in "\n". As in kubectl, a byte that is not valid becomes U+FFFD.
func toUTF8(data []byte) []byte {
	encoding := unicode.UTF8
	switch {
	case len(data) < 2:
	case data[0] == 0 && data[1] != 0:
		encoding = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case data[0] != 0 && data[1] == 0:
		encoding = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	}
	if decoded, _, err := transform.Bytes(unicode.BOMOverride(encoding.NewDecoder()), data); err == nil {
		data = decoded
	}
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	// Joining files leaves their marks at the start of lines.
	return bytes.ReplaceAll(data, []byte("\n\ufeff"), []byte("\n"))
}

// parse returns the documents that come before the first fault.
func parse(data []byte) ([]*node, *Error) {
	start := bytes.TrimSpace(data)
	if !bytes.HasPrefix(start, []byte("{")) && !bytes.HasPrefix(start, []byte("[")) {
		return parseYAML(data)
	}
	// YAML has neither JSON's surrogate pairs nor its streams of values.
	documents, fault := parseJSON(data)
	if fault != nil {
		if flow, flowFault := parseYAML(data); flowFault == nil {
			return flow, nil
		}
	}
	return documents, fault
}

func faultAt(line int, message string) *Error {
	return &Error{Position{Line: line}, message}
}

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

// jsonParser builds nodes from tokens, counting lines as it goes.
type jsonParser struct {
	data    []byte
	decoder *json.Decoder
	// line is the line that offset is on.
	offset int64
	line   int
}

func parseJSON(data []byte) (documents []*node, fault *Error) {
	p := jsonParser{data: data, decoder: json.NewDecoder(bytes.NewReader(data)), line: 1}
	p.decoder.UseNumber()
	for len(bytes.TrimSpace(data[p.offset:])) > 0 {
		n, err := p.value(0)
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return documents, faultAt(p.line, "not valid JSON: "+err.Error())
		}
		documents = append(documents, n)
	}
	return documents, nil
}

func (p *jsonParser) token() (json.Token, error) {
	token, err := p.decoder.Token()
	end := p.decoder.InputOffset()
	p.line += bytes.Count(p.data[p.offset:end], []byte("\n"))
	p.offset = end
	return token, err
}

func (p *jsonParser) value(depth int) (*node, error) {
	token, err := p.token()
	if err != nil {
		return nil, err
	}
	n := &node{line: p.line, kind: null}
	switch token := token.(type) {
	case string:
		n.kind, n.text = text, token
	case json.Number:
		n.kind, n.text, n.literal = literal, token.String(), token.String()
	case bool:
		n.kind, n.text, n.literal = literal, strconv.FormatBool(token), strconv.FormatBool(token)
	case json.Delim:
		if n.kind = sequence; token == '{' {
			n.kind = mapping
		}
		return n, p.children(n, depth+1)
	}
	return n, nil
}

func (p *jsonParser) children(parent *node, depth int) error {
	if depth > maxDepth {
		return errors.New(tooDeep)
	}
	for p.decoder.More() {
		child, err := p.value(depth)
		if err != nil {
			return err
		}
		if parent.kind == sequence {
			parent.items = append(parent.items, child)
			continue
		}
		value, err := p.value(depth)
		if err != nil {
			return err
		}
		value.line = child.line
		parent.set(child.text, value)
	}
	_, err := p.token()
	return err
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
