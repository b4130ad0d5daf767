package cli

import (
	"testing"
	"time"
)

func TestATimeOfDayIsTheLatestThatHasPassed(t *testing.T) {
	now := time.Date(2027, 3, 2, 9, 0, 0, 0, time.FixedZone("", 2*3600))
	for text, want := range map[string]time.Duration{
		"90m": 90 * time.Minute, " 2h ago ": 2 * time.Hour, "08:30": 30 * time.Minute, "8:30": 30 * time.Minute, "23:00": 10 * time.Hour,
		"2027-03-01 09:00": 24 * time.Hour, "2027-03-02T06:00:00Z": time.Hour,
		"2027-03-02T10:00": 0, "2027-01-01T10:00": 0, "9:99": 0, "yesterday": 0,
	} {
		if got, err := secondsAgo("since", text, time.Second, now); time.Duration(got)*time.Second != want || (err != nil) != (want == 0) {
			t.Errorf("%q: %d s, %v; want %v", text, got, err, want)
		}
	}
}
