package manifest

import (
	"bytes"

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
