package trace

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

const (
	maxLine = 1 << 20
	digits  = "0123456789"
)

// openText undoes gzip, byte-order marks, UTF-16 and every kind of line end.
func openText(r io.Reader) (*bufio.Reader, error) {
	in := bufio.NewReader(r)
	// A failed Peek is met again by the first read.
	magic, _ := in.Peek(4)
	r = in
	switch {
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		unzipped, err := gzip.NewReader(in)
		if err != nil {
			return nil, fmt.Errorf("the gzip header is damaged: %w", err)
		}
		r = unzipped
	case bytes.Equal(magic, []byte("PK\x03\x04")):
		return nil, errors.New("this is a zip archive or a workbook: unpack it, or save it as CSV")
	}
	return bufio.NewReader(&lineEnds{in: transform.NewReader(r, unicode.BOMOverride(transform.Nop))}), nil
}

// lineEnds turns CR and CRLF into LF, and refuses a line that never ends.
type lineEnds struct {
	in           io.Reader
	afterCR      bool
	line, length int
}

func (l *lineEnds) Read(p []byte) (int, error) {
	n, err := l.in.Read(p)
	out := p[:0]
	for _, c := range p[:n] {
		skip := c == '\n' && l.afterCR
		if l.afterCR = c == '\r'; skip {
			continue
		}
		if l.length++; c == '\r' || c == '\n' {
			c, l.line, l.length = '\n', l.line+1, 0
		}
		out = append(out, c)
	}
	switch {
	case l.length > maxLine:
		err = fmt.Errorf("line %d is longer than 1 MiB: a trace is a table with a row for each request", l.line+1)
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = fmt.Errorf("line %d: the gzip file is cut short", l.line+1)
	case err != nil && !errors.Is(err, io.EOF):
		err = fmt.Errorf("line %d: %w", l.line+1, err)
	}
	return len(out), err
}

// clean trims a cell, and makes full-width digits and no-break spaces plain ones.
func clean(cell string) string {
	for i := range len(cell) {
		if cell[i] >= utf8.RuneSelf {
			cell = strings.ReplaceAll(norm.NFKC.String(cell), "\ufeff", "")
			break
		}
	}
	return strings.TrimSpace(cell)
}

// isFiller reports whether a row is empty, a code fence or a comment.
func isFiller(cells []string) bool {
	first := strings.TrimSpace(cells[0])
	if strings.HasPrefix(first, "```") || strings.HasPrefix(first, "# ") || len(cells) == 1 && strings.HasPrefix(first, "#") {
		return true
	}
	for _, cell := range cells {
		if clean(cell) != "" {
			return false
		}
	}
	return true
}
