// Package trace reads recorded traffic, as people export it: one row for each
// request, with its arrival and its duration.
package trace

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"time"
)

const (
	// MaxRequests bounds the memory of a trace, and MaxLength the time to simulate it.
	MaxRequests = 20_000_000
	MaxLength   = 62 * 24 * time.Hour
)

// Request is one request.
type Request struct {
	// Arrival is since the first request of the trace.
	Arrival time.Duration
	// Duration is how long it holds a slot, waiting left out.
	Duration time.Duration
}

// Length is when the last request would end if none waited.
func Length(requests []Request) time.Duration {
	var end time.Duration
	for _, r := range requests {
		end = max(end, r.Arrival+r.Duration)
	}
	return end
}

// Options settle what a file leaves open. Each is a flag's text, and may be empty.
type Options struct {
	// ArrivalColumn and DurationColumn are a name, or a position from 1.
	ArrivalColumn, DurationColumn string
	// ArrivalUnit and DurationUnit are the unit of a bare number, such as "ms".
	ArrivalUnit, DurationUnit string
	// Decimal is "point" or "comma".
	Decimal string
	// DateOrder is "dmy" or "mdy".
	DateOrder string
}

// ReadFile is Read for the file at path. An error names the file.
func ReadFile(path string, o Options) ([]Request, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	requests, err := Read(file, o)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return requests, nil
}

// Read returns the requests of a file, plain or gzipped, in order of arrival.
// An error names the line and the cause; no row with data is ever skipped.
func Read(r io.Reader, o Options) ([]Request, error) {
	text, err := openText(r)
	if err != nil {
		return nil, err
	}
	h, err := findHeader(text, o)
	if err != nil {
		return nil, err
	}
	t, err := newTable(h, o)
	if err != nil {
		return nil, err
	}
	rows := h.rows(text)
	for {
		cells, err := rows.Read()
		var syntax *csv.ParseError
		switch {
		case err == io.EOF:
			return t.finish()
		case errors.As(err, &syntax):
			return nil, fmt.Errorf("line %d: %w", h.linesBefore+syntax.StartLine, syntax.Err)
		case err != nil:
			return nil, err
		}
		line, _ := rows.FieldPos(0)
		if err := t.add(h.linesBefore+line, cells); err != nil {
			return nil, fmt.Errorf("line %d: %w", h.linesBefore+line, err)
		}
	}
}
