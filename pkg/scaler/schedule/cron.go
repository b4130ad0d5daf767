package schedule

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// Cron is a set of readings of one zone's wall clock.
type Cron struct {
	// readings runs in UTC, which stands for a wall clock that never jumps.
	readings cron.Schedule
	zone     *time.Location
	except   []Days
}

var (
	spacedList = regexp.MustCompile(`\s*([,-])\s*`)
	toSunday   = regexp.MustCompile(`(?i)^([1-6]|mon|tue|wed|thu|fri|sat)-(7|sun)$`)
)

// ParseCron reads five fields, or a name such as @daily.
func ParseCron(text string, zone *time.Location) (*Cron, error) {
	text = spacedList.ReplaceAllString(strings.ReplaceAll(strings.ToLower(text), "–", "-"), "$1")
	fields := strings.Fields(text)
	switch {
	case strings.Contains(text, "tz="):
		return nil, errors.New("the zone belongs in timeZone")
	case strings.Contains(text, "@every"):
		return nil, errors.New("@every has no fixed start")
	case strings.Contains(text, "("):
		return nil, errors.New("it has brackets: give the five fields alone")
	case len(fields) == 5:
		fields[weekdayField] = sundayAsZero(fields[weekdayField])
	case len(fields) == 6 || len(fields) == 7:
		return nil, fmt.Errorf("it has %d fields, not 5: leave out the seconds and the year", len(fields))
	case len(fields) != 1 || fields[0][0] != '@':
		return nil, fmt.Errorf("it has %d fields, not 5", len(fields))
	}
	readings, err := parseFields(fields)
	if err != nil {
		return nil, whyNot(fields)
	}
	// The search looks five years ahead, which takes in a leap day.
	if readings.Next(time.Unix(0, 0)).IsZero() {
		return nil, errors.New("no such day ever comes")
	}
	return &Cron{readings: readings, zone: zone}, nil
}

func parseFields(fields []string) (cron.Schedule, error) {
	if len(fields) > dayField && slices.Contains(strings.Split(fields[dayField], ","), lastDay) {
		return parseWithLastDay(fields)
	}
	return cron.ParseStandard("TZ=UTC " + strings.Join(fields, " "))
}

// sundayAsZero rewrites the ways in which crontabs put Sunday last: 7, 5-7 and SAT-SUN.
func sundayAsZero(days string) string {
	parts := strings.Split(days, ",")
	for i, part := range parts {
		switch part {
		case "7":
			parts[i] = "0"
		case "0-7":
			parts[i] = "0-6"
		default:
			parts[i] = toSunday.ReplaceAllString(part, "$1-6,0")
		}
	}
	return strings.Join(parts, ",")
}

// next returns the first start after t.
func (c *Cron) next(t time.Time) (time.Time, bool) {
	_, offset := t.In(c.zone).Zone()
	reading := t.UTC().Add(time.Duration(offset) * time.Second)
	// This repeats only for an exception, and in a repeated hour, whose readings have had their turn.
	for {
		if reading = c.readings.Next(reading); reading.IsZero() {
			return time.Time{}, false
		}
		if i := slices.IndexFunc(c.except, func(d Days) bool { return d.hold(reading) }); i >= 0 {
			reading = c.except[i].end.Add(-time.Second)
		} else if start := reached(reading, c.zone); start.After(t) {
			return start, true
		}
	}
}
