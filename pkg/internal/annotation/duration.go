package annotation

import "time"

// ParseDuration reads a time from low to high as an annotation's value is read,
// wherever it was written.
func ParseDuration(text string, low, high time.Duration) (time.Duration, error) {
	return parseBounded(text, duration(low, high))
}

// FormatDuration writes a time as people do: 1h, not 1h0m0s.
func FormatDuration(d time.Duration) string { return short(d) }
