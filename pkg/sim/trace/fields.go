package trace

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
)

// fields says which cells of a row are read, and as what.
type fields struct {
	names []string
	// form is nil unless the names are those of a known form.
	form *form
	// time is the arrival or, if ended is set, the end of a request.
	time  column
	ended bool
	// A request lasts for duration, or until end, or for Options.Duration.
	duration, end column
	// date holds the day of each time of day.
	date column
	// rate and concurrency make a series of the rows.
	rate, concurrency column

	// lacks says what the names do not have. It is empty for a header.
	lacks []string
}

// matchFields finds what it can. An error means that names has all that is needed, and some of it twice.
func matchFields(names []string, known *form, o Options) (*fields, error) {
	f := &fields{names: names, form: known}
	find := func(r *role, chosen string) []column {
		found := r.find(names, chosen)
		if chosen != "" && len(found) == 0 {
			f.lacks = append(f.lacks, r.lack(chosen))
		}
		return found
	}
	arrivals, ends, durations := find(&arrivalRole, o.ArrivalColumn), find(&endRole, o.EndColumn), find(&durationRole, o.DurationColumn)
	rates, concurrencies := find(&rateRole, o.RateColumn), find(&concurrencyRole, o.ConcurrencyColumn)
	if known != nil {
		arrivals, ends, durations = known.choose(names, o, arrivals, ends, durations)
	}
	durations = slices.DeleteFunc(durations, func(c column) bool { return len(arrivals) == 1 && c.index == arrivals[0].index })
	if o.Duration > 0 || o.ArrivalColumn != "" && o.EndColumn != "" {
		durations = nil
	}

	// Two of the arrival, the end and the duration give the third.
	timed, timeRole := len(durations) > 0 || o.Duration > 0, &arrivalRole
	if len(arrivals) == 0 || timed && o.EndColumn != "" {
		arrivals, ends, f.ended, timeRole = ends, nil, true, &endRole
	} else if timed {
		ends = nil
	}
	f.time, f.end, f.duration, f.rate, f.concurrency = first(arrivals), first(ends), first(durations), first(rates), first(concurrencies)
	f.date = first(columnsWhere(names, func(_ int, name string) bool { return strings.EqualFold(name, "date") }))

	if !f.time.found() && o.ArrivalColumn+o.EndColumn == "" {
		f.lacks = append(f.lacks, arrivalRole.lack(""))
	}
	if !timed && !f.end.found() && !f.rate.found() && o.DurationColumn == "" {
		f.lacks = append(f.lacks, durationRole.lack(""))
	}
	if len(f.lacks) > 0 {
		return f, nil
	}
	return f, cmp.Or(timeRole.onlyOne(arrivals), endRole.onlyOne(ends), durationRole.onlyOne(durations), rateRole.onlyOne(rates))
}

func (f *fields) columns() []*column {
	all := []*column{&f.time, &f.end, &f.duration, &f.date, &f.rate, &f.concurrency}
	return slices.DeleteFunc(all, func(c *column) bool { return !c.found() })
}

// named finds a column by its exact name.
func (f *fields) named(name string) column {
	return first(columnsWhere(f.names, func(_ int, own string) bool { return name != "" && own == name }))
}

// service is the column that tells one Service's rows from another's, if the form has one.
func (f *fields) service() column {
	if f.form == nil {
		return first(nil)
	}
	return f.named(f.form.service)
}

// timeText is a row's time, joined to its day if that has a column of its own.
func (f *fields) timeText(c column, cells []string) string {
	text := c.of(cells)
	if f.date.found() && isTimeOfDay(text) {
		return f.date.of(cells) + " " + text
	}
	return text
}

// miss is the line that looks most like a header, for the message that none is.
type miss struct {
	best *fields
	line int
}

func (m *miss) consider(line int, f *fields) {
	likeness := func(f *fields) int {
		if f.time.found() || f.duration.found() {
			return len(f.names) + maxLine
		}
		return len(f.names)
	}
	if len(f.names) > 0 && !isFiller(f.names) && (m.best == nil || likeness(f) > likeness(m.best)) {
		m.best, m.line = f, line
	}
}

func (m *miss) explain() error {
	if m.best == nil {
		return errNothing
	}
	return fmt.Errorf("line %d: %s; its columns are %s", m.line, strings.Join(m.best.lacks, ", and "), m.best.list())
}

func (f *fields) list() string {
	const most = 40
	var names []string
	for i, name := range f.names[:min(most, len(f.names))] {
		names = append(names, strconv.Itoa(i+1)+" "+display.Quote(name))
	}
	return strings.Join(names, ", ")
}
