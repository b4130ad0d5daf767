package trace

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
)

// maxPreamble is how many lines of titles may come before the header.
const maxPreamble = 100

// header says how a file's table is laid out.
type header struct {
	*fields
	separator rune
	// linesBefore is how many come before the first row. A table may have no header.
	linesBefore int
	absent      bool
}

// findHeader returns the first line that names the columns that are needed. It returns nil with the error that none does.
func findHeader(head string, o *Options) (*header, error) {
	var closest miss
	lines := strings.SplitN(head, "\n", maxPreamble+1)
	lines = lines[:min(len(lines), maxPreamble)]
	for i, line := range lines {
		if strings.Contains(line, "\x00") {
			return nil, fmt.Errorf("line %d is not text: unpack an archive, and save a workbook as CSV in UTF-8", i+1)
		}
		for _, separator := range ",;\t|" {
			h := &header{separator: separator, linesBefore: i + 1}
			names, _ := h.reader(strings.NewReader(line)).Read() // A title need not be well formed.
			if len(names) == 0 || len(names) > maxColumns {
				continue
			}
			if err := h.match(names, o); err != nil || len(h.lacks) == 0 {
				return h, atLine(i+1, err)
			} else if !isFiller(names) {
				closest.consider(i+1, h.fields)
			}
		}
	}
	if i := slices.IndexFunc(lines, textLine.MatchString); i >= 0 && closest.likeness <= maxColumns {
		return nil, atLine(i+1, askToConvert(lines[i]))
	}
	return nil, closest.explain()
}

// match fills in what names has of the columns.
func (h *header) match(names []string, o *Options) (err error) {
	for i, name := range names {
		names[i] = clean(name)
	}
	all := columnsOf(names)
	if h.fields, err = matchFields(all, formOf(all, nil), o); err != nil || len(h.lacks) > 0 || !startsWithDigit(h.time.name) {
		return err
	}
	for i := range all {
		all[i] = column{number: i + 1, name: fmt.Sprint("column ", i+1)}
	}
	h.absent, h.linesBefore = true, h.linesBefore-1
	h.fields, err = matchFields(all, form{}, o)
	return err
}

func startsWithDigit(text string) bool { return strings.IndexAny(text, digits) == 0 }

func (h *header) reader(r io.Reader) *csv.Reader {
	rows := csv.NewReader(r)
	rows.Comma, rows.FieldsPerRecord = h.separator, -1
	// Trimming would swallow a tab, and with it an empty cell.
	rows.TrimLeadingSpace = h.separator != '\t'
	// Writers of TSV seldom escape a quote.
	rows.LazyQuotes = h.separator == '\t'
	return rows
}

// open returns the rows below the header that hold data.
func (h *header) open(text *bufio.Reader) *table {
	for range h.linesBefore {
		_, _ = text.ReadString('\n') // An error is met again.
	}
	limited := &io.LimitedReader{R: text}
	rows := h.reader(limited)
	return &table{fields: h.fields, separator: h.separator, next: func() (row, error) {
		for limited.N = maxRecord; ; {
			cells, err := rows.Read()
			if syntax := (*csv.ParseError)(nil); errors.As(err, &syntax) {
				return row{}, atLine(h.linesBefore+syntax.StartLine, syntax.Err)
			} else if limited.N == 0 {
				return row{}, fmt.Errorf("no row ends within %d MiB: close any open quote, and delete the empty lines", maxRecord>>20)
			} else if err != nil {
				return row{}, err
			}
			if line, _ := rows.FieldPos(0); !isFiller(cells) && !h.repeatedBy(cells) {
				return row{h.linesBefore + line, maxRecord - int(limited.N), cells}, atLine(h.linesBefore+line, h.checkWidth(cells))
			}
		}
	}}
}

// repeatedBy reports whether a row is the header again, as in files that were joined.
func (h *header) repeatedBy(cells []string) bool {
	return !h.absent && slices.EqualFunc(cells, h.all, func(cell string, c column) bool { return clean(cell) == c.name })
}

func (h *header) checkWidth(cells []string) error {
	switch {
	case len(cells) < max(h.time.number, h.end.number, h.duration.number, h.date.number):
		return fmt.Errorf("the row has %d of the header's %d columns: %s", len(cells), len(h.all), display.Quote(strings.Join(cells, string(h.separator))))
	case len(cells) > len(h.all) && !isFiller(cells[len(h.all):]):
		return fmt.Errorf("the row has %d columns and the header %d: put quotes around a value that holds a %q", len(cells), len(h.all), h.separator)
	case h.separator == '\t' && slices.ContainsFunc(cells, func(c string) bool { return strings.Contains(c, "\n") && strings.Contains(c, "\t") }):
		return errors.New("a quote is not closed")
	}
	return nil
}
