package trace

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// dateOrder says how to read 01/02/2024.
type dateOrder int

const (
	eitherOrder dateOrder = iota
	dayFirst
	monthFirst
)

// timeKind is a way to give a time. Two kinds in one column cannot be compared.
type timeKind string

const (
	kindNumber timeKind = "a number"
	kindClock  timeKind = "a time of day"
	kindLocal  timeKind = "a date with no time zone"
	kindZoned  timeKind = "a date with a time zone"
)

const (
	day = 24 * time.Hour
	// leastEpochTime is in 1990. A lower number is taken to count from some other origin.
	leastEpochTime = 20 * 365 * day
)

// serialEpoch is day 0 of a spreadsheet's dates.
var serialEpoch = time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)

var errTime = errors.New("is not a time such as 2024-01-31T15:04:05Z, 2024-01-31 15:04:05.25, 1706713445.25 or 12.5")

// arrivals reads the column of arrival times, each as a duration since some origin.
type arrivals struct {
	numbers
	kind      timeKind
	firstLine int
	// layout read the previous date, so it is tried first.
	layout layout

	order dateOrder
	// firstDay and otherDayLine follow dates that fit either order. The order
	// matters only once there are two such days.
	firstDay     string
	otherDayLine int
}

// parse may rewrite earlier, the requests so far, once it learns their date order.
func (a *arrivals) parse(line int, text string, earlier []Request) (time.Duration, error) {
	if text == "" {
		return 0, errEmpty
	}
	t, kind, err := a.parseAny(line, text, earlier)
	switch {
	case err != nil:
		return 0, err
	case a.kind == "":
		a.kind, a.firstLine = kind, line
	case kind != a.kind:
		return 0, fmt.Errorf("is %s, but line %d has %s: give every time in one way", kind, a.firstLine, a.kind)
	case kind == kindClock && earlier[len(earlier)-1].Arrival-t > 12*time.Hour:
		return 0, errors.New("is ambiguous: it may be on the next day; add the date")
	}
	return t, nil
}

func (a *arrivals) parseAny(line int, text string, earlier []Request) (time.Duration, timeKind, error) {
	if isTimeOfDay(text) {
		if t, ok := parseClock(text); ok {
			return t, kindClock, nil
		}
		return 0, "", errTime
	}
	if strings.Contains(text, ":") {
		t, kind, err := a.parseDate(line, strings.ToUpper(strings.Trim(text, "[]")), earlier)
		if err == nil && (t.Year() < 1700 || t.Year() > 2250) {
			err = fmt.Errorf("is in the year %d", t.Year())
		}
		return time.Duration(t.UnixNano()), kind, err
	}
	t, ok, err := a.numbers.parse(line, text, epochUnit)
	if !ok {
		return 0, "", errTime
	}
	return t, kindNumber, err
}

func isTimeOfDay(text string) bool {
	colon := strings.IndexByte(text, ':')
	return colon == 1 || colon == 2
}

// epochUnit tells the unit of a bare number by its size: in any smaller unit,
// it would be a time after the year 5000.
func epochUnit(value float64) time.Duration {
	unit := time.Second
	for limit := 1e11; value >= limit && unit > 1; limit *= 1000 {
		unit /= 1000
	}
	return unit
}

// layout is one way to write a date. swapped is the same with the month first,
// for a layout that could be either.
type layout struct {
	text, swapped string
	kind          timeKind
}

var layouts = func() []layout {
	all := []layout{
		{text: "02/Jan/2006:15:04:05 -0700", kind: kindZoned},
		{text: time.RFC1123, kind: kindZoned},
	}
	for _, date := range []string{"2006-01-02T", "2006-1-2 ", "2006/1/2 ", "2.1.2006 ", "2 Jan 2006 ", "2-Jan-2006 ", "Jan 2, 2006 ", "Jan 2, 2006 @ "} {
		all = append(all, layout{text: date + "15:04:05", kind: kindLocal}, layout{text: date + "3:04:05 PM", kind: kindLocal})
		for _, zone := range []string{"Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " UTC", " GMT", " -0700 MST"} {
			all = append(all, layout{text: date + "15:04:05" + zone, kind: kindZoned})
		}
	}
	for _, clock := range []string{" 15:04:05", "T15:04:05", " 3:04:05 PM", ", 3:04:05 PM"} {
		all = append(all, layout{text: "2/1/2006" + clock, swapped: "1/2/2006" + clock, kind: kindLocal})
	}
	return all
}()

func (a *arrivals) parseDate(line int, text string, earlier []Request) (time.Time, timeKind, error) {
	t, err := a.parseLayout(line, text, earlier)
	for i := 0; errors.Is(err, errTime) && i < len(layouts); i++ {
		a.layout = layouts[i]
		t, err = a.parseLayout(line, text, earlier)
	}
	return t, a.layout.kind, err
}

func (a *arrivals) parseLayout(line int, text string, earlier []Request) (time.Time, error) {
	t, err := time.ParseInLocation(a.layout.text, text, time.UTC)
	if a.layout.swapped == "" {
		if err != nil {
			return t, errTime
		}
		return t, nil
	}
	swapped, swappedErr := time.ParseInLocation(a.layout.swapped, text, time.UTC)
	if err != nil && swappedErr != nil {
		return t, errTime
	}
	if a.order == eitherOrder {
		a.learnOrder(line, text, err == nil, swappedErr == nil, earlier)
	}
	if a.order == monthFirst {
		t, err = swapped, swappedErr
	}
	if err != nil {
		return t, errors.New("has its day and month in another order than the other dates, or than --date-order")
	}
	return t, nil
}

// learnOrder takes in one date. Until the order is known, dates are read day first.
func (a *arrivals) learnOrder(line int, text string, fitsDayFirst, fitsMonthFirst bool, earlier []Request) {
	date := text[:strings.IndexAny(text, " T")]
	switch {
	case !fitsMonthFirst:
		a.order = dayFirst
	case !fitsDayFirst:
		a.order = monthFirst
		for i, r := range earlier {
			t := time.Unix(0, int64(r.Arrival)).UTC()
			t = time.Date(t.Year(), time.Month(t.Day()), int(t.Month()), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), time.UTC)
			earlier[i].Arrival = time.Duration(t.UnixNano())
		}
	case a.firstDay == "":
		a.firstDay = date
	case date != a.firstDay && a.otherDayLine == 0:
		a.otherDayLine = line
	}
}

// clock returns the wall clock at a time that parse gave, if the column has one.
func (a *arrivals) clock(t time.Duration) (time.Time, bool) {
	switch {
	case a.kind == kindNumber && a.unit == day:
		return serialEpoch.Add(t), t >= firstSerialDay*day
	case a.kind == kindNumber:
		return time.Unix(0, int64(t)).UTC(), t >= leastEpochTime
	}
	return time.Unix(0, int64(t)).UTC(), a.kind != kindClock
}

func (a *arrivals) check() error {
	if a.order == eitherOrder && a.otherDayLine != 0 {
		return fmt.Errorf("line %d: dates such as %s are ambiguous: set --date-order dmy or --date-order mdy", a.otherDayLine, a.firstDay)
	}
	return a.numbers.check()
}
