package trace

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// table gathers the rows of a source.
type table struct {
	*source
	options        Options
	arrivals, ends arrivals
	durations      numbers
	// requests hold the time column until finish, and endTimes any end column; lines holds where each was.
	requests, endTimes []Request
	lines              []int32

	wholeSeconds bool
	// services is the values of serviceColumn.
	serviceColumn column
	services      values
	warnings      []string
}

func newTable(s *source, o Options) (*table, error) {
	arrivalUnit, err1 := flagUnit("--arrival-unit", o.ArrivalUnit)
	durationUnit, err2 := flagUnit("--duration-unit", o.DurationUnit)
	decimal, err3 := flagChoice("--decimal", o.Decimal, "point", "comma")
	order, err4 := flagChoice("--date-order", o.DateOrder, "dmy", "mdy")
	if err := cmp.Or(err1, err2, err3, err4); err != nil {
		return nil, err
	}
	column := numbers{mark: [...]byte{0, '.', ','}[decimal], semicolons: s.separator == ';'}
	if s.separator == 0 {
		column.mark = cmp.Or(column.mark, '.')
	}
	t := &table{source: s, options: o, arrivals: arrivals{numbers: column, order: dateOrder(order)}, durations: column, wholeSeconds: true}
	t.ends, t.serviceColumn = t.arrivals, s.service()
	t.arrivals.unit, t.ends.unit = cmp.Or(arrivalUnit, s.time.unit), cmp.Or(arrivalUnit, s.end.unit, s.time.unit)
	t.durations.unit = cmp.Or(durationUnit, s.duration.unit)
	return t, nil
}

func flagUnit(flag, text string) (time.Duration, error) {
	unit := unitNamed(text)
	if slices.Contains([]string{"d", "day", "days"}, strings.ToLower(text)) {
		unit = day
	}
	if unit == 0 && text != "" {
		return 0, fmt.Errorf("%s %q: use s, ms, us, ns or d", flag, text)
	}
	return unit, nil
}

// flagChoice returns the position of text among choices, from 1; 0 if it is empty.
func flagChoice(flag, text string, choices ...string) (int, error) {
	i := slices.Index(choices, strings.ToLower(text))
	if i < 0 && text != "" {
		return 0, fmt.Errorf("%s %q: use %s", flag, text, strings.Join(choices, " or "))
	}
	return i + 1, nil
}

func (t *table) read() (*Trace, error) {
	sample, next := lookAhead(t.nextKept, sampledRows)
	if len(sample) > 0 && t.takeUnits(t.timeText(t.time, sample[0].cells), t.duration.of(sample[0].cells)) {
		sample = sample[1:]
		_, _ = next() // It is the first of the sample.
	}
	switch series, err := t.isSeries(sample); {
	case err != nil:
		return nil, err
	case series:
		return t.readSeries(next)
	case !t.duration.found() && !t.end.found() && t.options.Duration == 0:
		return nil, fmt.Errorf("%s; the columns are %s", durationRole.lack(""), t.list())
	}
	if err := cmp.Or(each(next, t.addRequest), t.check()); err != nil {
		return nil, err
	}
	return t.finish()
}

func (t *table) addRequest(r row) (err error) {
	duration := t.options.Duration
	if t.duration.found() {
		text := t.duration.of(r.cells)
		if duration, err = t.durations.parseDuration(r.line, text); err != nil {
			return cmp.Or(t.addTime(r, 0), t.duration.refuse(text, err))
		}
	}
	if t.end.found() {
		text := t.timeText(t.end, r.cells)
		end, err := t.ends.parse(r.line, text, t.endTimes)
		if t.endTimes = append(t.endTimes, Request{Arrival: end}); err != nil {
			return t.end.refuse(text, err)
		}
	}
	return t.addTime(r, duration)
}

func (t *table) addTime(r row, duration time.Duration) error {
	if len(t.requests) == MaxRequests {
		return fmt.Errorf("a trace holds at most %d requests: simulate a part of it", MaxRequests)
	}
	text := t.timeText(t.time, r.cells)
	at, err := t.arrivals.parse(r.line, text, t.requests)
	if err != nil {
		return t.time.refuse(text, err)
	}
	t.wholeSeconds = t.wholeSeconds && at%time.Second == 0
	if name := t.serviceColumn.of(r.cells); name != "" {
		t.services.add(name)
	}
	t.requests, t.lines = append(t.requests, Request{at, duration}), append(t.lines, int32(r.line)) //nolint:gosec // Only for a message.
	return nil
}

// takeUnits reports whether a row gives the columns' units, and applies them.
func (t *table) takeUnits(arrival, duration string) bool {
	unit := unitNamed(duration)
	if unit == 0 || strings.ContainsAny(arrival, digits) {
		return false
	}
	t.durations.unit = cmp.Or(t.durations.unit, unit)
	t.arrivals.unit = cmp.Or(t.arrivals.unit, unitNamed(arrival))
	return true
}

// check refuses what only the whole table shows to be wrong.
func (t *table) check() error {
	switch {
	case len(t.requests) == 0 && t.where.dropped > 0:
		return t.where.explain()
	case len(t.requests) == 0:
		return atLine(t.headerLine, errors.New("there is no request below the header"))
	}
	if err := cmp.Or(t.arrivals.check(), t.ends.check(), t.durations.check()); err != nil {
		return err
	}
	first, last := 0, 0
	for i, r := range t.requests {
		if r.Arrival < t.requests[first].Arrival {
			first = i
		}
		if r.Arrival > t.requests[last].Arrival {
			last = i
		}
	}
	if days := (float64(t.requests[last].Arrival) - float64(t.requests[first].Arrival)) / float64(day); days > MaxLength.Hours()/24 {
		return fmt.Errorf("line %d and line %d are %.0f days apart, and a trace spans at most %.0f: mend the stray time, or set --arrival-unit",
			t.lines[first], t.lines[last], days, MaxLength.Hours()/24)
	}
	return nil
}

func (t *table) finish() (*Trace, error) {
	for i := range t.requests {
		r := &t.requests[i]
		if t.ended {
			r.Arrival -= r.Duration
		} else if t.end.found() {
			if r.Duration = t.endTimes[i].Arrival - r.Arrival; r.Duration < 0 || r.Duration > MaxLength {
				return nil, fmt.Errorf("line %d: %s is before %s, or over %.0f days after it", t.lines[i], t.end.label, t.time.label, MaxLength.Hours()/24)
			}
		}
	}
	read := &Trace{Requests: t.requests}
	origin := read.startAtZero()
	if start, dated := t.arrivals.clock(origin); dated {
		read.Start = start
	}
	t.doubtArrivals(read, origin)

	form, what := t.format, "arrival"
	if t.form != nil {
		form = t.form.name
	}
	if t.ended {
		what = "end"
	}
	t.describe(read, form, t.time.describe(what, t.arrivals.unitText()), t.end.describe("end", t.ends.unitText()), t.durationText("duration"))
	read.checkPlausible()
	return read, nil
}
