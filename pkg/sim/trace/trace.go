// Package trace reads recorded traffic, as people export it: tables and logs with
// a row for each request, and series of load, from which it generates requests.
package trace

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"time"
)

const (
	// MaxRequests bounds the memory of a trace, and MaxLength the time to simulate it.
	MaxRequests = 20_000_000
	MaxLength   = 62 * 24 * time.Hour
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
	RateColumn, ConcurrencyColumn            string
	// Duration is that of every request.
	Duration time.Duration
	// Where keeps the rows for which each FIELD=VALUE or FIELD!=VALUE holds.
	Where []string
	// Seed picks the arrivals that are generated from a series.
	Seed uint64
	// ArrivalUnit and DurationUnit are the unit of a bare number, such as "ms".
	ArrivalUnit, DurationUnit string
	// Decimal is "point" or "comma".
	Decimal string
	// DateOrder is "dmy" or "mdy".
	DateOrder string
}

// Read reads a file of any form, plain or gzipped. An error names the line and
// the cause. No row of a table is skipped, and a log's other lines are counted.
func Read(r io.Reader, o Options) (*Trace, error) {
	text, err := openText(r)
	if err != nil {
		return nil, err
	}
	head, _ := text.Peek(maxLine) // The decoder keeps an error for the next read.
	var s *source
	switch {
	case prometheusReply.Match(head):
		return readReply(text, o)
	case jsonDocument.Match(head):
		s, err = openLog(jsonValues(text, bytes.TrimSpace(head)[0] == '['), o)
	case !isTable(head, o) && logLine.Match(head):
		s, err = openLog(logLines(byLine(text)), o)
	default:
		s, err = openTable(byLine(text), o)
	}
	if err != nil {
		return nil, err
	}
	t, err := newTable(s, o)
	if err != nil {
		return nil, err
	}
	return t.read()
}

func isTable(head []byte, o Options) bool {
	s, _ := openTable(byLine(bytes.NewReader(head)), o)
	return s != nil
}
