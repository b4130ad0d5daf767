package annotation

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
)

const day = 24 * time.Hour

var (
	durationTerm = regexp.MustCompile(`^(\d+\.?\d*|\.\d+) *(\pL+) *`)
	units        = map[string]time.Duration{
		"ns": time.Nanosecond, "us": time.Microsecond, "µs": time.Microsecond, "μs": time.Microsecond, "ms": time.Millisecond,
		"s": time.Second, "sec": time.Second, "secs": time.Second, "second": time.Second, "seconds": time.Second,
		"m": time.Minute, "min": time.Minute, "mins": time.Minute, "minute": time.Minute, "minutes": time.Minute,
		"h": time.Hour, "hr": time.Hour, "hrs": time.Hour, "hour": time.Hour, "hours": time.Hour,
		"d": day, "day": day, "days": day,
	}
)

// ParseDuration reads a time from low to high as an annotation's value is read,
// wherever it was written.
func ParseDuration(text string, low, high time.Duration) (time.Duration, error) {
	return parseBounded(text, duration(low, high))
}

// ParseDurationOrSeconds is ParseDuration for a command line, where a bare number is seconds.
func ParseDurationOrSeconds(text string, low, high time.Duration) (time.Duration, error) {
	if number := tidy(text); number != "" && strings.Trim(number, "0123456789.") == "" {
		text = number + "s"
	}
	return ParseDuration(text, low, high)
}

// duration returns a parser of times from low to high: Go's forms, and
// spelt-out ones such as "1 hour 30 min".
func duration(low, high time.Duration) func(string) (time.Duration, error) {
	return func(text string) (time.Duration, error) {
		nanos, err := nanoseconds(tidy(text))
		if err != nil {
			return 0, err
		}
		if nanos < float64(low) || nanos > float64(high) {
			return 0, fmt.Errorf("the time must be from %s to %s", FormatDuration(low), FormatDuration(high))
		}
		return time.Duration(nanos), nil
	}
}

// nanoseconds sums in floating point, which cannot wrap around and is exact
// up to 104 days.
func nanoseconds(text string) (float64, error) {
	if text == "" {
		return 0, errors.New("a time is missing")
	}
	rest, negative := strings.CutPrefix(strings.TrimPrefix(text, "+"), "-")
	if rest == "0" {
		return 0, nil
	}
	var sum float64
	for first := true; first || rest != ""; first = false {
		term := durationTerm.FindStringSubmatch(rest)
		if term == nil || units[term[2]] == 0 {
			return 0, fmt.Errorf("%s is not a time with a unit (s, m or h)", display.Quote(text))
		}
		n, _ := strconv.ParseFloat(term[1], 64) // The pattern admits only numbers; too large a one is +Inf.
		sum += math.Round(n * float64(units[term[2]]))
		rest = rest[len(term[0]):]
	}
	if negative {
		return -sum, nil
	}
	return sum, nil
}

// FormatDuration writes a time as people do: 1h, not 1h0m0s.
func FormatDuration(d time.Duration) string {
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}
