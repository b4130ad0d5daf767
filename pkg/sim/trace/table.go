package trace

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// row is the cells of one line or record, in the order of the columns, and about the bytes that it keeps in memory.
type row struct {
	line, size int
	cells      []string
}

// table is a file of any form but a reply of Prometheus's, as rows.
type table struct {
	*fields
	// separator is 0 for a log.
	separator rune
	// next returns io.EOF after the last row.
	next func() (row, error)
	// only is the form's own filter, and where the user's. skipped counts the other lines that are not of a request.
	only, where filters
	skipped     int

	options        *Options
	arrivals, ends times
	durations      numbers
	// lines holds where each row was, and services the values of the form's column for that.
	lines    []int
	services values
	trace    *Trace
}

func (t *table) read(o *Options) (_ *Trace, err error) {
	if t.where, err = parseFilters(t.all, o.Where...); err != nil {
		return nil, err
	}
	t.only, _ = parseFilters(t.all, strings.Fields(t.form.only)...) // The form has the field.
	t.options, t.trace, t.durations = o, &Trace{}, numbers{mark: o.Decimal, semicolons: t.separator == ';'}
	if t.separator == 0 {
		t.durations.mark = cmp.Or(o.Decimal, '.')
	}
	t.arrivals = times{numbers: t.durations, order: o.DateOrder}
	t.ends = t.arrivals
	t.arrivals.unit, t.ends.unit = cmp.Or(o.ArrivalUnit, t.time.unit), cmp.Or(o.ArrivalUnit, t.end.unit, t.time.unit)
	t.durations.unit = cmp.Or(o.DurationUnit, t.duration.unit, t.form.unit)

	sample := t.sample()
	switch err := t.settle(sample); {
	case err != nil:
		return nil, err
	case t.loads != nil:
		return t.trace, t.readSeries(sample)
	case !t.duration.found() && !t.end.found() && o.Duration == 0:
		return nil, fmt.Errorf("%s; the columns are %s", noDuration, t.all)
	}
	return t.trace, t.readRequests(sample)
}

func (t *table) nextKept() (row, error) {
	for {
		if r, err := t.next(); err != nil || t.only.keep(r.cells) && t.where.keep(r.cells) {
			return r, err
		}
	}
}

// sample takes the first rows, and applies a row of units. An error is met again after them.
func (t *table) sample() (rows []row) {
	const mostRows, mostBytes = 1000, 8 << 20
	for size := 0; len(rows) < mostRows && size < mostBytes; {
		r, err := t.nextKept()
		if err != nil {
			t.next = func() (row, error) { return row{}, err }
			break
		}
		size += r.size + 16*len(r.cells)
		if at, unit := t.time.of(r.cells), UnitNamed(t.duration.of(r.cells)); rows == nil && unit != 0 && !strings.ContainsAny(at, digits) {
			t.durations.unit, t.arrivals.unit = cmp.Or(t.durations.unit, unit), cmp.Or(t.arrivals.unit, UnitNamed(at))
		} else {
			rows = append(rows, r)
		}
	}
	return rows
}

// each reads the time of every row, those of the sample first, and passes the row to add.
func (t *table) each(sample []row, add func(row) error) error {
	service := t.all.named(t.form.service...).first()
	for {
		r, err := row{}, error(nil)
		if len(t.lines) < len(sample) {
			r = sample[len(t.lines)]
		} else if r, err = t.nextKept(); errors.Is(err, io.EOF) {
			return t.check()
		} else if err != nil {
			return err
		}
		if t.lines = append(t.lines, r.line); len(t.lines) > MaxRequests {
			return fmt.Errorf("a trace holds at most %d requests: simulate a part of it", MaxRequests)
		}
		if err := cmp.Or(t.addTime(&t.arrivals, t.time, r), add(r)); err != nil {
			return atLine(r.line, err)
		}
		t.services.add(service.of(r.cells))
	}
}

// addTime joins a time of day to its date, if that has a column of its own.
func (t *table) addTime(to *times, c column, r row) error {
	text := c.of(r.cells)
	if t.date.found() && isTimeOfDay(text) {
		text = t.date.of(r.cells) + " " + text
	}
	return c.refuse(text, to.add(r.line, text))
}

// check refuses what only the whole table shows to be wrong.
func (t *table) check() error {
	all := t.arrivals.all
	switch {
	case all == nil && t.where.dropped > 0:
		return t.where.explain()
	case all == nil:
		return errors.New("there is no request below the header")
	}
	if err := cmp.Or(t.arrivals.check(), t.ends.check(), t.durations.check()); err != nil {
		return err
	}
	first, last := slices.Index(all, slices.Min(all)), slices.Index(all, slices.Max(all))
	if days := (float64(all[last]) - float64(all[first])) / float64(day); days > maxDays {
		return fmt.Errorf("line %d and line %d are %.0f days apart, and a trace spans at most %d: mend the stray time, or set --arrival-unit",
			t.lines[first], t.lines[last], days, maxDays)
	}
	return nil
}

func (t *table) readRequests(sample []row) error {
	read := t.trace
	err := t.each(sample, func(r row) (err error) {
		duration, text := t.options.Duration, t.duration.of(r.cells)
		if t.duration.found() {
			duration, err = t.durations.parseDuration(r.line, text)
		}
		if read.Requests = append(read.Requests, Request{Duration: duration}); t.end.found() {
			return t.addTime(&t.ends, t.end, r)
		}
		return t.duration.refuse(text, err)
	})
	if err != nil {
		return err
	}
	for i, at := range t.arrivals.all {
		r := &read.Requests[i]
		if r.Arrival = at; t.ended {
			r.Arrival, r.Duration = at-r.Duration, cmp.Or(t.options.Duration, r.Duration)
		} else if t.end.found() {
			if r.Duration = t.ends.all[i] - at; r.Duration < 0 || r.Duration > MaxLength {
				return fmt.Errorf("line %d: %s is before %s, or over %d days after it", t.lines[i], t.end, t.time, maxDays)
			}
		}
	}
	if start, dated := t.arrivals.clock(read.startAtZero()); dated {
		read.Start = time.Unix(0, int64(start)).UTC()
	}
	t.describeRequests()
	return nil
}

func atLine(line int, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("line %d: %w", line, err)
}
