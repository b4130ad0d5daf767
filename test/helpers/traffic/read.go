package traffic

import (
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"
)

// ReadFile reads a plain CSV with a header. Its first column is the arrival, in
// seconds or as in 2023-11-16 18:17:03.98, and its last is the duration in seconds.
func ReadFile(path string) (Trace, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	var requests []Request
	for i := 1; i < len(rows); i++ {
		arrival, arrivalErr := parseArrival(rows[i][0])
		duration, durationErr := strconv.ParseFloat(rows[i][len(rows[i])-1], 64)
		if err := errors.Join(arrivalErr, durationErr); err != nil {
			return nil, fmt.Errorf("%s: line %d: %w", path, i+1, err)
		}
		requests = append(requests, Request{arrival, seconds(duration)})
	}
	return Merge(requests), nil
}

func parseArrival(text string) (time.Duration, error) {
	if value, err := strconv.ParseFloat(text, 64); err == nil {
		return seconds(value), nil
	}
	at, err := time.Parse(time.DateTime, text)
	return time.Duration(at.UnixNano()), err
}

// Cut returns one request in every so many, of a part of the trace.
func (t Trace) Cut(from, length time.Duration, every int) Trace {
	part := slices.DeleteFunc(slices.Clone(t), func(r Request) bool { return r.Arrival < from || r.Arrival >= from+length })
	var kept []Request
	for group := range slices.Chunk(part, max(1, every)) {
		kept = append(kept, group[0])
	}
	return Merge(kept)
}
