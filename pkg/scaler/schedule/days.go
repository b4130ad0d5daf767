package schedule

import (
	"errors"
	"regexp"
	"strings"
	"time"
)

const day = 24 * time.Hour

// Days is a run of whole days on a wall clock.
type Days struct{ start, end time.Time }

// An editor makes "…" of three dots.
var rangeMark = regexp.MustCompile(`\.{2,3}|…`)

// ParseDays reads a date, 2027-12-24, or a range with both its ends, 2027-12-31..2028-01-02.
func ParseDays(text string) (Days, error) {
	ends := rangeMark.Split(text, 2)
	first, err := parseDate(ends[0])
	if err != nil {
		return Days{}, err
	}
	last, err := parseDate(ends[len(ends)-1])
	if err != nil {
		return Days{}, err
	}
	if last.Before(first) {
		return Days{}, errors.New("the range ends before it begins")
	}
	return Days{first, last.Add(day)}, nil
}

func parseDate(text string) (time.Time, error) {
	// Some YAML tools rewrite an unquoted date as a timestamp.
	text = strings.TrimSuffix(strings.TrimSpace(strings.ReplaceAll(text, "–", "-")), "T00:00:00Z")
	date, err := time.Parse("2006-1-2", text)
	if err != nil {
		return date, errors.New("it is not a date of the calendar, as year-month-day")
	}
	return date, nil
}

func (d Days) hold(reading time.Time) bool { return !reading.Before(d.start) && reading.Before(d.end) }

// Except returns c without its times on these days.
func (c *Cron) Except(days []Days) *Cron {
	return &Cron{readings: c.readings, zone: c.zone, except: days}
}
