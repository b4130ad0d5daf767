package schedule

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

const (
	dayField, weekdayField = 2, 4
	// lastDay is L, in the lower case that ParseCron works in.
	lastDay = "l"
)

// parseWithLastDay reads five fields, of which the day of the month lists L.
func parseWithLastDay(fields []string) (cron.Schedule, error) {
	with := func(days, weekdays string) (cron.Schedule, error) {
		return parseFields([]string{fields[0], fields[1], days, fields[3], weekdays})
	}
	late, err := with("28-31", "*")
	if err != nil {
		return nil, err
	}
	others := slices.DeleteFunc(strings.Split(fields[dayField], ","), func(day string) bool { return day == lastDay })
	if len(others) == 0 {
		if fields[weekdayField] == "*" || fields[weekdayField] == "?" {
			return monthEnds{late}, nil
		}
		others = []string{"*"}
	}
	// As in any crontab, a day of the month and a day of the week each open it.
	rest, err := with(strings.Join(others, ","), fields[weekdayField])
	return either{monthEnds{late}, rest}, err
}

// monthEnds keeps those of a schedule's times that are on the last day of a month.
type monthEnds struct{ cron.Schedule }

func (m monthEnds) Next(t time.Time) time.Time {
	for {
		if t = m.Schedule.Next(t); t.IsZero() || t.AddDate(0, 0, 1).Day() == 1 {
			return t
		}
		t = t.Truncate(day).Add(day - time.Second)
	}
}

// either has the times of two schedules, of which the first never ends.
type either [2]cron.Schedule

func (e either) Next(t time.Time) time.Time {
	first, second := e[0].Next(t), e[1].Next(t)
	if !second.IsZero() && second.Before(first) {
		return second
	}
	return first
}

var fieldForms = [5]struct{ name, values string }{
	{"minute", "0-59"}, {"hour", "0-23"}, {"day of the month", "1-31 or L"}, {"month", "1-12 or JAN-DEC"}, {"day of the week", "0-7 or MON-SUN"},
}

// otherDialects are what Quartz, Spring, EventBridge and Jenkins add to cron.
var otherDialects = []struct {
	syntax  *regexp.Regexp
	meaning string
}{
	{regexp.MustCompile(`#`), "# for the nth weekday of a month"},
	{regexp.MustCompile(`[\dl]w\b`), "W for the nearest weekday"},
	{regexp.MustCompile(`(\d|mon|tue|wed|thu|fri|sat|sun)l\b`), "L for the last such weekday of a month"},
	{regexp.MustCompile(`\bl-\d`), "counting back from L"},
	{regexp.MustCompile(`\bh\b`), "H for a hashed time"},
}

// whyNot says which of the fields the parser refuses, since its own words are for programmers.
func whyNot(fields []string) error {
	if len(fields) == 1 {
		return fmt.Errorf("%.40q is none of @hourly, @daily, @weekly, @monthly and @yearly", fields[0])
	}
	at := 0
	for ; at < weekdayField; at++ {
		alone := []string{"*", "*", "*", "*", "*"}
		alone[at] = fields[at]
		if _, err := parseFields(alone); err != nil {
			break
		}
	}
	for _, dialect := range otherDialects {
		if dialect.syntax.MatchString(fields[at]) {
			return fmt.Errorf("%s is from another dialect of cron, and is not supported", dialect.meaning)
		}
	}
	return fmt.Errorf("its %s, %.40q, is not valid: use %s, in lists, rising ranges or steps", fieldForms[at].name, strings.ToUpper(fields[at]), fieldForms[at].values)
}
