package trace

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

const digits = "0123456789"

// openText undoes gzip, and reads UTF-8, or UTF-16 with a byte-order mark.
func openText(r io.Reader) (*bufio.Reader, error) {
	in := bufio.NewReader(r)
	r = in
	// A failed Peek is met again by the first read.
	if magic, _ := in.Peek(2); string(magic) == "\x1f\x8b" {
		packed := &io.LimitedReader{R: in, N: math.MaxInt64}
		unpacked, err := gzip.NewReader(packed)
		if err != nil {
			return nil, fmt.Errorf("the gzip header is damaged: %w", err)
		}
		r = &expansion{text: unpacked, packed: packed}
	}
	return bufio.NewReaderSize(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxLine), nil
}

// expansion refuses gzip that unpacks to far more than any log does.
type expansion struct {
	text     io.Reader
	packed   *io.LimitedReader
	unpacked int64
}

func (e *expansion) Read(p []byte) (int, error) {
	n, err := e.text.Read(p)
	if e.unpacked += int64(n); e.unpacked > 16*maxLine+maxExpansion*(math.MaxInt64-e.packed.N) {
		return 0, fmt.Errorf("the file unpacks to over %d times its size: if it is a trace, unpack it first", maxExpansion)
	}
	return n, err
}

func byLine(text io.Reader) *bufio.Reader { return bufio.NewReaderSize(&lineEnds{in: text}, 64<<10) }

var cr, lf, crlf = []byte("\r"), []byte("\n"), []byte("\r\n")

// lineEnds turns CR and CRLF into LF, and refuses a line that never ends.
type lineEnds struct {
	in           io.Reader
	afterCR      bool
	line, length int
}

func (l *lineEnds) Read(p []byte) (int, error) {
	n, err := l.in.Read(p)
	out := p[:n]
	if l.afterCR && n > 0 {
		out, l.afterCR = bytes.TrimPrefix(out, lf), false
	}
	if bytes.Contains(out, cr) {
		l.afterCR = bytes.HasSuffix(out, cr)
		out = bytes.ReplaceAll(bytes.ReplaceAll(out, crlf, lf), cr, lf)
	}
	if last := bytes.LastIndexByte(out, '\n'); last >= 0 {
		l.line, l.length = l.line+bytes.Count(out, lf), -last-1
	}
	l.length += len(out)
	switch {
	case l.length > maxLine:
		err = fmt.Errorf("line %d is longer than 1 MiB: a trace has a line for each request", l.line+1)
	case l.line > maxLines:
		err = fmt.Errorf("the file has over %d lines: simulate a part of it", maxLines)
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = fmt.Errorf("line %d: the gzip file is cut short", l.line+1)
	case err != nil && !errors.Is(err, io.EOF):
		err = fmt.Errorf("line %d: %w", l.line+1, err)
	}
	return copy(p, out), err
}

// clean trims a cell, and makes full-width digits and no-break spaces plain ones.
func clean(cell string) string {
	if strings.ContainsFunc(cell, func(c rune) bool { return c >= utf8.RuneSelf }) {
		cell = strings.ReplaceAll(norm.NFKC.String(cell), "\ufeff", "")
	}
	return strings.TrimSpace(cell)
}

// isFiller reports whether a row is empty, a code fence or a comment.
func isFiller(cells []string) bool {
	first := strings.TrimSpace(cells[0])
	if strings.HasPrefix(first, "```") || strings.HasPrefix(first, "# ") || len(cells) == 1 && strings.HasPrefix(first, "#") {
		return true
	}
	return !slices.ContainsFunc(cells, func(cell string) bool { return clean(cell) != "" })
}
