package trace

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// fields says which cells of a row are read, and as what.
type fields struct {
	all  columns
	form form
	// time is the arrival or, if ended is set, the end of a request.
	time  column
	ended bool
	// A request lasts for duration, or until end, or for Options.Duration.
	duration, end column
	// date holds the day of each time of day.
	date column
	// loads make a series of the rows.
	loads []track

	// lacks says what the names do not have. It is empty for a header.
	lacks []string
}

// matchFields finds what it can. An error means that the columns are those of a trace, but cannot be read.
func matchFields(all columns, known form, o *Options) (*fields, error) {
	f := &fields{all: all, form: known, date: all.chosen("date").first()}
	arrivals, ends, durations := arrivalRole.find(all), endRole.find(all), durationRole.find(all)
	if known.name != "" {
		arrivals, ends, durations = all.named(slices.Concat(known.arrival, known.either)...), all.named(known.end...), all.named(known.duration)
	}
	arrivals, ends = f.choose(arrivalRole, o.ArrivalColumn, arrivals), f.choose(endRole, o.EndColumn, ends)
	durations = f.choose(durationRole, o.DurationColumn, durations.without(arrivals...))
	if o.ArrivalColumn == "" && o.EndColumn != "" {
		arrivals = arrivals.without(ends...)
	}
	// A log of ends needs its own durations to tell the arrivals, even where --duration replaces them.
	if o.Duration > 0 && (known.end == nil || len(arrivals) > 0) || o.ArrivalColumn != "" && o.EndColumn != "" {
		durations = nil
	}

	// Two of the arrival, the end and the duration give the third.
	timed, timeRole := len(durations) > 0 || o.Duration > 0, arrivalRole
	if len(arrivals) == 0 || timed && o.EndColumn != "" {
		arrivals, ends, f.ended, timeRole = ends, nil, true, endRole
	} else if timed {
		ends = nil
	}
	f.time, f.end, f.duration = arrivals.first(), ends.first(), durations.first()
	f.chooseLoads(all.without(f.time, f.duration), o)

	switch {
	case known.untimed != "" && !f.time.found() && o.ArrivalColumn+o.EndColumn == "", known.unmeasured != "" && o.Duration == 0:
		return f, fmt.Errorf("this is %s, and %s", known.name, known.untimed+known.unmeasured)
	case !f.time.found() && o.ArrivalColumn+o.EndColumn == "":
		f.lacks = append(f.lacks, "no column looks like the time (give its name or number with --arrival-column or --end-column)")
	}
	if !timed && !f.end.found() && f.loads == nil && rateRole.find(all) == nil && o.DurationColumn == "" {
		f.lacks = append(f.lacks, noDuration)
	}
	if len(f.lacks) > 0 {
		return f, nil
	}
	return f, cmp.Or(timeRole.onlyOne(arrivals), endRole.onlyOne(ends), durationRole.onlyOne(durations))
}

const noDuration = "no column looks like the duration (give its name or number with --duration-column, or one for every request with --duration)"

// choose returns the columns that a flag names, if it is set.
func (f *fields) choose(r *role, flag string, otherwise columns) columns {
	if flag == "" {
		return otherwise
	}
	found := f.all.chosen(flag)
	if len(found) == 0 {
		f.lacks = append(f.lacks, fmt.Sprintf("no column is %.80q (%s)", flag, r.flag))
	}
	return found
}

// chooseLoads takes those of free that flags name, each once, and returns the rest.
func (f *fields) chooseLoads(free columns, o *Options) columns {
	chosen := map[*role][]string{rateRole: o.RateColumns, countRole: o.CountColumns, counterRole: o.CounterColumns, concurrencyRole: o.ConcurrencyColumns}
	for _, r := range []*role{concurrencyRole, counterRole, countRole, rateRole} {
		for _, flag := range chosen[r] {
			free = f.addLoads(free, r, f.choose(r, flag, nil).where(func(c column) bool { return slices.Contains(free, c) }))
		}
	}
	return free
}

func (f *fields) addLoads(free columns, r *role, found columns) columns {
	for _, c := range found {
		f.loads = append(f.loads, track{column: c, role: r})
	}
	return free.without(found...)
}

// others are the columns that have a name, and are no time or duration.
func (f *fields) others() columns {
	return f.all.without(f.time, f.end, f.duration, f.date).where(func(c column) bool { return c.name != "" })
}

var errNothing = errors.New("the file is empty, or has no request in its first MiB")

// miss is the line that looks most like a header, for the message that none is. One with a time or a duration is liker than any other.
type miss struct {
	best           *fields
	line, likeness int
}

func (m *miss) consider(line int, f *fields) {
	if likeness := len(f.all) + maxColumns*min(1, f.time.number+f.duration.number); likeness > m.likeness {
		*m = miss{f, line, likeness}
	}
}

func (m *miss) explain() error {
	if m.best == nil {
		return errNothing
	}
	return fmt.Errorf("line %d: %s; its columns are %s", m.line, strings.Join(m.best.lacks, ", and "), m.best.all)
}
