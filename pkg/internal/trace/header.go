package trace

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/headroom-autoscaler/headroom/pkg/internal/display"
)

// maxPreamble is how many lines of titles may come before the header.
const maxPreamble = 100

// header says how a file's table is laid out.
type header struct {
	separator         rune
	names             []string
	arrival, duration column
	// date is the column that holds the day of each arrival, or -1.
	date int
	// firstRow is set for a table with no header: the line read in its place.
	firstRow    string
	linesBefore int
}

// findHeader reads up to the first line that has both columns.
func findHeader(text *bufio.Reader, o Options) (*header, error) {
	var closest miss
	for number := 1; number <= maxPreamble; number++ {
		line, err := text.ReadString('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		if strings.ContainsRune(line, 0) {
			return nil, fmt.Errorf("line %d is not text: save the trace as CSV in UTF-8", number)
		}
		for _, separator := range ",;\t|" {
			h := &header{separator: separator, linesBefore: number}
			found, err := h.match(line, o)
			if err != nil {
				return nil, fmt.Errorf("line %d: %w", number, err)
			}
			if found {
				return h, nil
			}
			closest.consider(h)
		}
		if err != nil {
			break
		}
	}
	return nil, closest.explain(o)
}

// match fills in what line has of the two columns, and reports whether that is both.
func (h *header) match(line string, o Options) (bool, error) {
	h.arrival.index, h.duration.index = -1, -1
	cells, _ := h.reader(strings.NewReader(line)).Read() // A title need not be well formed.
	for _, cell := range cells {
		h.names = append(h.names, clean(cell))
	}
	arrivals, durations := arrivalRole.find(h.names, o.ArrivalColumn), durationRole.find(h.names, o.DurationColumn)
	durations = slices.DeleteFunc(durations, func(c column) bool { return len(arrivals) == 1 && c.index == arrivals[0].index })
	if len(arrivals) > 0 {
		h.arrival = arrivals[0]
	}
	if len(durations) > 0 {
		h.duration = durations[0]
	}
	if len(arrivals) == 0 || len(durations) == 0 {
		return false, nil
	}
	if err := cmp.Or(arrivalRole.onlyOne(arrivals), durationRole.onlyOne(durations)); err != nil {
		return false, err
	}
	h.date = slices.IndexFunc(h.names, func(name string) bool { return strings.EqualFold(name, "date") })
	if startsWithDigit(h.names[h.arrival.index]) && startsWithDigit(h.names[h.duration.index]) {
		h.firstRow, h.linesBefore = line, h.linesBefore-1
		h.arrival, h.duration = column{index: h.arrival.index, label: "arrival"}, column{index: h.duration.index, label: "duration"}
	}
	return true, nil
}

func startsWithDigit(text string) bool { return strings.IndexAny(text, digits) == 0 }

func (h *header) reader(r io.Reader) *csv.Reader {
	rows := csv.NewReader(r)
	rows.Comma, rows.FieldsPerRecord, rows.ReuseRecord = h.separator, -1, true
	// Trimming would swallow a tab, and with it an empty cell.
	rows.TrimLeadingSpace = h.separator != '\t'
	// Writers of TSV seldom escape a quote.
	rows.LazyQuotes = h.separator == '\t'
	return rows
}

func (h *header) rows(rest io.Reader) *csv.Reader {
	return h.reader(io.MultiReader(strings.NewReader(h.firstRow), rest))
}

// repeatedBy reports whether a row is the header again, as in files that were joined.
func (h *header) repeatedBy(cells []string) bool {
	return h.firstRow == "" && slices.EqualFunc(cells, h.names, func(cell, name string) bool { return clean(cell) == name })
}

func (h *header) checkWidth(cells []string) error {
	switch {
	case len(cells) <= max(h.arrival.index, h.duration.index, h.date):
		return fmt.Errorf("the row has %d of the header's %d columns: %s", len(cells), len(h.names), display.Quote(strings.Join(cells, string(h.separator))))
	case len(cells) > len(h.names) && !isFiller(cells[len(h.names):]):
		return fmt.Errorf("the row has %d columns and the header %d: put quotes around a value that holds a %q", len(cells), len(h.names), h.separator)
	case h.separator == '\t' && slices.ContainsFunc(cells, func(c string) bool { return strings.Contains(c, "\n") && strings.Contains(c, "\t") }):
		return errors.New("a quote is not closed")
	}
	return nil
}

// arrivalText is a row's arrival, joined to its day if that has a column of its own.
func (h *header) arrivalText(cells []string) string {
	text := clean(cells[h.arrival.index])
	if h.date >= 0 && isTimeOfDay(text) {
		return clean(cells[h.date]) + " " + text
	}
	return text
}

// miss is the line that looks most like a header, for the message that none is.
type miss struct{ best *header }

func (m *miss) consider(h *header) {
	likeness := func(h *header) int {
		if h.arrival.index >= 0 || h.duration.index >= 0 {
			return len(h.names) + maxLine
		}
		return len(h.names)
	}
	if len(h.names) > 0 && !isFiller(h.names) && (m.best == nil || likeness(h) > likeness(m.best)) {
		m.best = h
	}
}

func (m *miss) explain(o Options) error {
	h := m.best
	if h == nil {
		return errors.New("the file is empty")
	}
	var lacks []string
	if h.arrival.index < 0 {
		lacks = append(lacks, arrivalRole.lack(o.ArrivalColumn))
	}
	if h.duration.index < 0 {
		lacks = append(lacks, durationRole.lack(o.DurationColumn))
	}
	const most = 20
	var names []string
	for i, name := range h.names[:min(most, len(h.names))] {
		names = append(names, strconv.Itoa(i+1)+" "+display.Quote(name))
	}
	return fmt.Errorf("line %d: %s; its columns are %s", h.linesBefore, strings.Join(lacks, ", and "), strings.Join(names, ", "))
}
