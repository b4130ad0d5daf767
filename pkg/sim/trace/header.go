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
	// firstRow is set for a table with no header: the line read in its place.
	firstRow    string
	linesBefore int
}

// openTable reads up to the first line that names the columns that are needed.
func openTable(text *bufio.Reader, o Options) (*source, error) {
	var closest miss
	for number := 1; number <= maxPreamble; number++ {
		line, err := text.ReadString('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		if strings.ContainsFunc(line, func(c rune) bool { return c == 0 }) {
			return nil, fmt.Errorf("line %d is not text: unpack an archive, and save a workbook as CSV in UTF-8", number)
		}
		for _, separator := range ",;\t|" {
			h := &header{separator: separator, linesBefore: number}
			if err := h.match(line, o); err != nil {
				return nil, atLine(number, err)
			}
			if len(h.lacks) == 0 {
				s := &source{fields: h.fields, format: "CSV", separator: separator, headerLine: number, next: h.rows(text)}
				return s, s.filterBy(o.Where)
			}
			closest.consider(number, h.fields)
		}
		if err != nil {
			break
		}
	}
	return nil, closest.explain()
}

// match fills in what line has of the columns.
func (h *header) match(line string, o Options) (err error) {
	names, _ := h.reader(strings.NewReader(line)).Read() // A title need not be well formed.
	for i, name := range names {
		names[i] = clean(name)
	}
	if h.fields, err = matchFields(names, formOf(tableForms, names), o); err != nil || len(h.lacks) > 0 {
		return err
	}
	if slices.ContainsFunc(h.columns(), func(c *column) bool { return !startsWithDigit(names[c.index]) }) {
		return nil
	}
	h.firstRow, h.linesBefore = line, h.linesBefore-1
	for _, c := range h.columns() {
		*c = column{index: c.index, label: fmt.Sprint("column ", c.index+1)}
	}
	return nil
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

// rows returns the rows below the header that hold data.
func (h *header) rows(rest io.Reader) func() (row, error) {
	rows := h.reader(io.MultiReader(strings.NewReader(h.firstRow), rest))
	return func() (row, error) {
		for {
			cells, err := rows.Read()
			if syntax := (*csv.ParseError)(nil); errors.As(err, &syntax) {
				return row{}, atLine(h.linesBefore+syntax.StartLine, syntax.Err)
			} else if err != nil {
				return row{}, err
			}
			if line, _ := rows.FieldPos(0); !isFiller(cells) && !h.repeatedBy(cells) {
				return row{h.linesBefore + line, cells}, atLine(h.linesBefore+line, h.checkWidth(cells))
			}
		}
	}
}

// repeatedBy reports whether a row is the header again, as in files that were joined.
func (h *header) repeatedBy(cells []string) bool {
	return h.firstRow == "" && slices.EqualFunc(cells, h.names, func(cell, name string) bool { return clean(cell) == name })
}

func (h *header) checkWidth(cells []string) error {
	switch {
	case len(cells) <= max(h.time.index, h.end.index, h.duration.index, h.date.index):
		return fmt.Errorf("the row has %d of the header's %d columns: %s", len(cells), len(h.names), display.Quote(strings.Join(cells, string(h.separator))))
	case len(cells) > len(h.names) && !isFiller(cells[len(h.names):]):
		return fmt.Errorf("the row has %d columns and the header %d: put quotes around a value that holds a %q", len(cells), len(h.names), h.separator)
	case h.separator == '\t' && slices.ContainsFunc(cells, func(c string) bool { return strings.Contains(c, "\n") && strings.Contains(c, "\t") }):
		return errors.New("a quote is not closed")
	}
	return nil
}
