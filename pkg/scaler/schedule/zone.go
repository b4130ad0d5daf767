package schedule

import (
	"errors"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // An image may have no zone files.
)

var word = regexp.MustCompile(`[a-z]+`)

// LoadZone finds an IANA time zone by name. No name is UTC.
func LoadZone(name string) (*time.Location, error) {
	name = strings.ReplaceAll(strings.TrimSpace(name), " ", "_")
	titled := word.ReplaceAllStringFunc(strings.ToLower(name), func(w string) string {
		return strings.ToUpper(w[:1]) + w[1:]
	})
	// These would mean one thing to the command line and another to the controller.
	if titled == "Local" || titled == "Localtime" {
		return nil, errors.New("it differs from machine to machine")
	}
	for _, spelling := range []string{name, titled, strings.ToUpper(name)} {
		if zone, err := time.LoadLocation(spelling); err == nil {
			return zone, nil
		}
	}
	return nil, errors.New("no such time zone")
}

// ParseStart reads an RFC 3339 time. The seconds may be left out, and with no
// offset it is a reading of zone's wall clock; zone is then required.
func ParseStart(text string, zone *time.Location) (time.Time, error) {
	text = strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1)
	for _, layout := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if t, err := time.Parse(layout+"Z07:00", text); err == nil {
			return t, nil
		}
		if reading, err := time.Parse(layout, text); err == nil {
			if zone == nil {
				return time.Time{}, errors.New("it has no offset, and no time zone is set")
			}
			return reached(reading, zone), nil
		}
	}
	return time.Time{}, errors.New("not an RFC 3339 time")
}

// reached returns the first instant at which zone's wall clock shows reading
// (given in UTC) or later. So a reading in a skipped hour is reached when the
// clock jumps, and one in a repeated hour is reached once.
func reached(reading time.Time, zone *time.Location) time.Time {
	// No zone is a whole day ahead of UTC.
	from := reading.Add(-24 * time.Hour).In(zone)
	for {
		_, offset := from.Zone()
		t := reading.Add(-time.Duration(offset) * time.Second).In(zone)
		if t.Before(from) {
			return from
		}
		_, end := from.ZoneBounds()
		if !end.IsZero() && !end.After(from) {
			// On the last day of a leap year ZoneBounds can give an end that has passed.
			end = from.Add(time.Hour)
		}
		if end.IsZero() || t.Before(end) {
			return t
		}
		from = end
	}
}
