package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strconv"
)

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
