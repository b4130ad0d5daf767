// Package trace reads recorded traffic, as people export it: tables and logs with
// a row for each request, and series of load, from which it generates requests.
package trace

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"time"
)

const (
	// MaxRequests bounds the memory of a trace, and MaxLength the time to simulate it.
	MaxRequests  = 20_000_000
	MaxLength    = maxDays * day
	maxDays, day = 62, 24 * time.Hour
	// MaxReply bounds a reply of Prometheus's, maxLine a line, and maxRecord a row or a JSON value of several lines.
	MaxReply, maxLine, maxRecord = 64 << 20, 1 << 20, 4 << 20
	// maxLines and maxExpansion, that of gzip, bound the time spent on what is no request.
	maxLines, maxExpansion = 100_000_000, 400
	// A JSON value is no column if its dotted path is longer than maxPath, which also bounds its depth.
	maxColumns, maxPath = 2000, 200
	// maxValues bounds the memory of a table's series.
	maxValues = 5_000_000
)

// Request is one request.
type Request struct {
	// Arrival is since the first request of the trace or, after Align, of any trace.
	Arrival time.Duration
	// Duration is how long it holds a slot, waiting left out.
	Duration time.Duration
}

// Trace is traffic, and an account of how it was read.
type Trace struct {
	// Requests are in order of arrival. There is at least one.
	Requests []Request
	// Start is the wall clock at the first arrival, or zero if the file has no dates.
	Start time.Time
	// Form and Fields are phrases, and Notes and Warnings sentences.
	Form                    string
	Fields, Notes, Warnings []string
	// Heeded is true for each flag, such as "--decimal", that has a say in reading this traffic.
	Heeded map[string]bool
	// origin is the first arrival as the file gives it.
	origin time.Duration
}

// startAtZero sorts the requests and counts their arrivals from the first, which it returns.
func (t *Trace) startAtZero() time.Duration {
	// The order is total, so that the order of the rows changes no result.
	slices.SortFunc(t.Requests, func(a, b Request) int {
		return cmp.Or(cmp.Compare(a.Arrival, b.Arrival), cmp.Compare(a.Duration, b.Duration))
	})
	t.origin = t.Requests[0].Arrival
	for i := range t.Requests {
		t.Requests[i].Arrival -= t.origin
	}
	return t.origin
}

// Length is when the last request would end if none waited.
func Length(requests []Request) time.Duration {
	var end time.Duration
	for _, r := range requests {
		end = max(end, r.Arrival+r.Duration)
	}
	return end
}

// Options settle what a file leaves open. Each is a flag's value, and may be empty.
type Options struct {
	// A column is a name, a dotted path into JSON, or a position from 1.
	ArrivalColumn, EndColumn, DurationColumn string
	// These make a series, in which the columns of each kind are added up. A name may have a * for any text.
	RateColumns, CountColumns, CounterColumns, ConcurrencyColumns []string
	// Duration is that of every request.
	Duration time.Duration
	// Where keeps the rows for which each FIELD=VALUE or FIELD!=VALUE holds.
	Where []string
	// Seed picks the arrivals that are generated from a series.
	Seed uint64
	// ArrivalUnit and DurationUnit are the unit of a bare number.
	ArrivalUnit, DurationUnit time.Duration
	// Decimal is the decimal mark, and DateOrder "dmy" or "mdy".
	Decimal   byte
	DateOrder string
}

// Read reads a file of any form, plain or gzipped. An error names the line and the cause, or
// asks for the flags that settle a doubt. No row of a table is skipped, and a log's other lines are counted.
func Read(r io.Reader, o Options) (*Trace, error) {
	text, err := openText(r)
	if err != nil {
		return nil, err
	}
	head, _ := text.Peek(maxLine) // The decoder keeps an error for the next read.
	if isReply(head) {
		return readReply(text, &o)
	}
	t, err := open(head, text, &o)
	if err != nil {
		return nil, err
	}
	return t.read(&o)
}

// open goes by the head of a text alone, so that no file takes long to be refused.
func open(head []byte, text io.Reader, o *Options) (*table, error) {
	if jsonDocument.Match(head) {
		isArray := bytes.TrimSpace(head)[0] == '['
		return openLog(jsonValues(bytes.NewReader(head), isArray), jsonValues(text, isArray), o)
	}
	lines, _ := io.ReadAll(byLine(bytes.NewReader(head))) // It is too short to fail.
	if len(head) == maxLine {
		lines = lines[:bytes.LastIndexByte(lines, '\n')+1]
	}
	h, notTable := findHeader(string(lines), o)
	if h != nil {
		return h.open(byLine(text)), notTable
	}
	s, err := openLog(logLines(byLine(bytes.NewReader(lines))), logLines(byLine(text)), o)
	if errors.Is(err, errNothing) {
		return nil, notTable
	}
	return s, err
}
