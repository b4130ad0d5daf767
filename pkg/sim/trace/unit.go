package trace

import (
	"strings"
	"time"
)

// splitUnit takes the unit off the end of a column's name.
func splitUnit(name string) (stem string, unit time.Duration) {
	parts := words(name)
	if last := len(parts) - 1; last > 0 {
		if unit = units[parts[last]]; unit != 0 || parts[last] == "utc" {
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

// units has the length of each unit, by its names.
var units = func() map[string]time.Duration {
	units := map[string]time.Duration{}
	for unit, names := range map[time.Duration]string{
		time.Nanosecond:  "ns nsec nanos nanosecond nanoseconds",
		time.Microsecond: "us \u00b5s \u03bcs usec micros microsecond microseconds",
		time.Millisecond: "ms msec msecs millis millisecond milliseconds",
		time.Second:      "s sec secs second seconds",
		time.Minute:      "m min mins minute minutes",
		time.Hour:        "h hr hour hours",
	} {
		for name := range strings.FieldsSeq(names) {
			units[name] = unit
		}
	}
	return units
}()

// unitNamed is the unit that text names, in brackets or not; 0 if none.
func unitNamed(text string) time.Duration {
	return units[strings.ToLower(strings.Trim(text, " ()[]"))]
}
