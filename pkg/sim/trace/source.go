package trace

import (
	"errors"
	"fmt"
	"io"
)

var errNothing = errors.New("the file is empty")

// row is the cells of one line or record, in the order of the fields' names.
type row struct {
	line  int
	cells []string
}

// source is a file of any form, as rows.
type source struct {
	*fields
	// format is "CSV" or "JSON".
	format string
	// separator is that of a table, and 0 for a log.
	separator  rune
	headerLine int
	where      filters
	// next returns io.EOF after the last row.
	next func() (row, error)
	// skipped counts the lines of a log that are not of a request.
	skipped int
}

func (s *source) filterBy(where []string) (err error) {
	if s.where, err = parseFilters(where); err != nil {
		return err
	}
	return s.where.bind(s.fields)
}

// nextKept is next for the rows that --where keeps.
func (s *source) nextKept() (row, error) {
	for {
		if r, err := s.next(); err != nil || s.where.keep(r.cells) {
			return r, err
		}
	}
}

func atLine(line int, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("line %d: %w", line, err)
}

// lookAhead returns up to n first values of a stream, and the stream from its start.
func lookAhead[T any](next func() (T, error), n int) (first []T, again func() (T, error)) {
	var end error
	for len(first) < n && end == nil {
		var value T
		if value, end = next(); end == nil {
			first = append(first, value)
		}
	}
	rest := first
	return first, func() (value T, err error) {
		switch {
		case len(rest) > 0:
			value, rest = rest[0], rest[1:]
			return value, nil
		case end != nil:
			return value, end
		}
		return next()
	}
}

// each calls add with every row that is left.
func each(next func() (row, error), add func(row) error) error {
	for {
		r, err := next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := add(r); err != nil {
			return atLine(r.line, err)
		}
	}
}
