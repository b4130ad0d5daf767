package trace

import (
	"slices"
	"strings"
	"time"
	"unicode"
)

// unitNames has the name that is shown first.
var unitNames = map[time.Duration][]string{
	time.Nanosecond:  {"ns", "nsec", "nanos", "nanosecond", "nanoseconds"},
	time.Microsecond: {"\u00b5s", "\u03bcs", "us", "usec", "micros", "microsecond", "microseconds"},
	time.Millisecond: {"ms", "msec", "msecs", "millis", "millisecond", "milliseconds"},
	time.Second:      {"s", "sec", "secs", "second", "seconds"},
	time.Minute:      {"minutes", "m", "min", "mins", "minute"},
	time.Hour:        {"hours", "h", "hr", "hour"},
	day:              {"days", "d", "day"},
}

// UnitNamed is the unit that text names, in brackets or not; 0 if none.
func UnitNamed(text string) time.Duration {
	if text = strings.ToLower(strings.Trim(text, " ()[]")); text != "" {
		for unit, names := range unitNames {
			if slices.Contains(names, text) {
				return unit
			}
		}
	}
	return 0
}

// splitUnit takes the unit off the end of a column's name.
func splitUnit(name string) (stem string, unit time.Duration) {
	parts := words(name)
	if last := len(parts) - 1; last > 0 {
		// "Start day" is a date.
		if unit = UnitNamed(parts[last]) % day; unit != 0 || parts[last] == "utc" {
			parts = parts[:last]
		}
	}
	if last := len(parts) - 1; last > 0 && parts[last] == "in" {
		parts = parts[:last]
	}
	stem = strings.Join(parts, "")
	if bare, ok := strings.CutSuffix(stem, "ms"); ok && unit == 0 {
		return bare, time.Millisecond
	}
	return stem, unit
}

// words splits "Duration (ms)", "duration_ms" and "durationMs" alike.
func words(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, c := range name {
		if unicode.IsUpper(c) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(c))
		previous = c
	}
	return strings.FieldsFunc(spaced.String(), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
}
