package trace

import (
	"strings"
	"testing"
	"time"
)

func TestTracesOfOneOccasionKeepTheirDistance(t *testing.T) {
	for name, c := range map[string]struct {
		first, second string
		offset        time.Duration
		start         string
	}{
		"dates":              {"2026-01-31T10:05:00Z", "2026-01-31T11:00:00+01:00", 5 * time.Minute, "10:00"},
		"seconds":            {"300", "60", 4 * time.Minute, "00:00"},
		"different days":     {"2026-02-01T10:05:00Z", "2026-01-31T10:00:00Z", 0, "10:05"},
		"a date and seconds": {"2026-01-31T10:05:00Z", "60", 0, "10:05"},
	} {
		var traces []*Trace
		for _, arrival := range []string{c.first, c.second} {
			read, err := Read(strings.NewReader("arrival,duration\n"+arrival+",1\n"), Options{})
			if err != nil {
				t.Fatal(name, err)
			}
			traces = append(traces, read)
		}
		start, together := Align(traces)
		if got := traces[0].Requests[0].Arrival; got != c.offset || traces[1].Requests[0].Arrival != 0 || traces[0].Span() != 0 ||
			together != (c.offset > 0) || start.Format("15:04") != c.start {
			t.Errorf("%s: the first begins %v after %v", name, got, start)
		}
	}
}
