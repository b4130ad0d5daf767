package trace

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
)

// The orders of 01/02/2024.
const dayFirst, monthFirst = "dmy", "mdy"

// The ways to give a time. Two kinds in one column cannot be compared.
const kindNumber, kindClock, kindLocal, kindZoned = "a number", "a time of day", "a date with no time zone", "a date with a time zone"

var errTime = errors.New("is not a time such as 2024-01-31T15:04:05Z, 2024-01-31 15:04:05.25, 1706713445.25 or 12.5")

// times reads a column of them, each as a duration since some origin.
type times struct {
	numbers
	all       []time.Duration
	kind      string
	firstLine int
	// layout read the previous date, so it is tried first.
	layout layout

	order string
	// firstDay and otherDayLine follow dates that fit either order. The order matters only once there are two such days.
	firstDay     string
	otherDayLine int
}

func (a *times) add(line int, text string) error {
	t, kind, err := a.parse(line, text)
	switch {
	case text == "":
		return errEmpty
	case err != nil:
		return err
	case a.kind == "":
		a.kind, a.firstLine = kind, line
	case kind != a.kind:
		return fmt.Errorf("is %s, but line %d has %s: give every time in one way", kind, a.firstLine, a.kind)
	case kind == kindClock && a.all[len(a.all)-1]-t > 12*time.Hour:
		return errors.New("is ambiguous: it may be on the next day; add the date")
	}
	a.all = append(a.all, t)
	return nil
}

func (a *times) parse(line int, text string) (_ time.Duration, kind string, _ error) {
	if kind = kindNumber; isTimeOfDay(text) {
		kind = kindClock
	} else if strings.Contains(text, ":") {
		return a.parseDate(line, strings.ToUpper(strings.Trim(text, "[]")))
	}
	t, ok, err := a.numbers.parse(line, text, epochUnit)
	if !ok {
		return 0, "", errTime
	}
	return t, kind, err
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

// layout is one way to write a date. swapped is the same with the month first, for a layout that could be either.
type layout struct{ text, swapped, kind string }

var layouts = func() []layout {
	all := []layout{
		{text: "02/Jan/2006:15:04:05 -0700", kind: kindZoned},
		{text: "02/Jan/2006:15:04:05", kind: kindLocal},
		{text: time.RFC1123, kind: kindZoned},
	}
	for _, clock := range []string{"15:04:05", "3:04:05 PM", "15:04", "3:04 PM"} {
		for _, date := range []string{"2006-01-02T", "2006-1-2 ", "2006/1/2 ", "2.1.2006 ", "2 Jan 2006 ", "2-Jan-2006 ", "Jan 2, 2006 ", "Jan 2, 2006 @ "} {
			all = append(all, layout{text: date + clock, kind: kindLocal})
			for _, zone := range []string{"Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " UTC", " GMT", " -0700 MST"} {
				all = append(all, layout{text: date + clock + zone, kind: kindZoned})
			}
		}
		for _, gap := range []string{" ", "T", ", "} {
			all = append(all, layout{text: "2/1/2006" + gap + clock, swapped: "1/2/2006" + gap + clock, kind: kindLocal})
		}
	}
	return all
}()

func (a *times) parseDate(line int, text string) (time.Duration, string, error) {
	t, err := a.parseLayout(line, text)
	for i := 0; errors.Is(err, errTime) && i < len(layouts); i++ {
		a.layout = layouts[i]
		t, err = a.parseLayout(line, text)
	}
	if err == nil && (t.Year() < 1700 || t.Year() > 2250) {
		err = fmt.Errorf("is in the year %d", t.Year())
	}
	return time.Duration(t.UnixNano()), a.layout.kind, err
}

func (a *times) parseLayout(line int, text string) (time.Time, error) {
	t, err := time.ParseInLocation(a.layout.text, text, time.UTC)
	if err == nil && a.layout.swapped == "" {
		return t, nil
	}
	swapped, swappedErr := time.ParseInLocation(a.layout.swapped, text, time.UTC)
	if err != nil && swappedErr != nil {
		return t, errTime
	}
	a.learnOrder(line, text[:strings.IndexAny(text, " T")], err == nil, swappedErr == nil)
	if a.order == monthFirst {
		t, err = swapped, swappedErr
	}
	if err != nil {
		return t, errors.New("has its day and month in another order than the other dates, or than --date-order")
	}
	return t, nil
}

// learnOrder takes in one date. Until the order is known, dates are read day first.
func (a *times) learnOrder(line int, date string, fitsDayFirst, fitsMonthFirst bool) {
	switch a.firstDay = cmp.Or(a.firstDay, date); {
	case a.order != "":
	case !fitsMonthFirst:
		a.order = dayFirst
	case !fitsDayFirst:
		a.order = monthFirst
		for i, at := range a.all {
			t := time.Unix(0, int64(at)).UTC()
			a.all[i] = time.Duration(time.Date(t.Year(), time.Month(t.Day()), int(t.Month()), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), time.UTC).UnixNano())
		}
	case date != a.firstDay:
		a.otherDayLine = cmp.Or(a.otherDayLine, line)
	}
}

// A spreadsheet counts days: these are its numbers for 1970, 2000 and 2100.
const unixSerialDay, firstSerialDay, lastSerialDay = 25569, 36526, 73050

// clock returns a time of the column as one since the Unix epoch, and whether it is that. A number before 1990 has another origin.
func (a *times) clock(t time.Duration) (_ time.Duration, dated bool) {
	if a.kind == kindNumber && a.unit == day {
		return t - unixSerialDay*day, t >= firstSerialDay*day
	}
	return t, a.kind != kindClock && (a.kind != kindNumber || t >= 20*365*day)
}

func (a *times) check() error {
	if a.order == "" && a.otherDayLine != 0 {
		return fmt.Errorf("line %d: dates such as %s are ambiguous: set --date-order dmy or --date-order mdy", a.otherDayLine, a.firstDay)
	}
	return a.numbers.check()
}
