package trace

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// jsonDocument matches an array of objects, or objects that are spread over lines, as jq prints them.
var jsonDocument = regexp.MustCompile(`^\s*(\[\s*(\{|\]\s*$)|\{\s*\n)`)

// jsonValues returns a record for each item of an array, or for each value of a stream.
func jsonValues(text io.Reader, isArray bool) records {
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
		return record{line: line - bytes.Count(value, []byte("\n")), text: string(value)}, nil
	}
}

// unparsed is what a decoder has read, and not yet returned.
type unparsed struct{ bytes.Buffer }

func (u *unparsed) Write(p []byte) (int, error) {
	if u.Len() > maxRecord {
		return 0, fmt.Errorf("it is longer than %d MiB", maxRecord>>20)
	}
	return u.Buffer.Write(p)
}

// visitJSON passes on each value of an object, by its dotted path. A string comes as its text, and null as none.
func visitJSON(text string, take func(path []byte, value string)) error {
	// gjson is several times faster, but has no limit on depth and no message.
	if len(text) > 64<<10 || !gjson.Valid(text) {
		text = strings.ReplaceAll(text, `\'`, `\u0027`) // Serving's template writes this, which JSON does not have.
		if err := json.Unmarshal([]byte(text), &struct{}{}); err != nil {
			return fmt.Errorf("not valid JSON: %w", err)
		}
	}
	walk(make([]byte, 0, maxPath), gjson.Parse(text), take)
	return nil
}

func walk(prefix []byte, object gjson.Result, take func([]byte, string)) {
	object.ForEach(func(key, value gjson.Result) bool {
		switch path := append(prefix, key.Str...); { //nolint:gocritic // Each key reuses the prefix.
		case len(path) > maxPath:
		case value.IsObject():
			walk(append(path, '.'), value, take)
		case value.Type == gjson.String || value.Type == gjson.Null:
			take(path, value.Str)
		default:
			take(path, value.Raw)
		}
		return true
	})
}
