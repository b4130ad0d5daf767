package schedule

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

type fataler interface{ Fatal(args ...any) }

func at(t fataler, text string) time.Time {
	parsed, err := time.Parse(time.RFC3339, text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func repeating(t fataler, spec, zoneName string, length time.Duration) Schedule {
	zone, err := LoadZone(zoneName)
	if err != nil {
		t.Fatal(err)
	}
	c, err := ParseCron(spec, zone)
	if err != nil {
		t.Fatal(err)
	}
	return Repeating(c, length)
}

func TestNextOpenings(t *testing.T) {
	for _, tc := range []struct {
		name, cron, zone, from string
		want                   []string
	}{
		{"half-hour offset", "0 6 * * *", "Asia/Kolkata", "2026-05-01T00:00:00Z", []string{"2026-05-01T00:30:00Z", "2026-05-02T00:30:00Z"}},
		{"skipped hour opens at the jump", "30 2 * * *", "Europe/Prague", "2026-03-28T12:00:00Z", []string{"2026-03-29T01:00:00Z", "2026-03-30T00:30:00Z"}},
		{"repeated hour opens once", "30 2 * * *", "Europe/Prague", "2026-10-24T12:00:00Z", []string{"2026-10-25T00:30:00Z", "2026-10-26T01:30:00Z"}},
		{"asked inside the repeat", "30 2 * * *", "Europe/Prague", "2026-10-25T01:10:00Z", []string{"2026-10-26T01:30:00Z"}},
		{"skipped midnight", "@daily", "America/Santiago", "2026-09-05T12:00:00Z", []string{"2026-09-06T04:00:00Z", "2026-09-07T03:00:00Z"}},
		{"skipped day", "0 12 30 12 *", "Pacific/Apia", "2011-12-01T00:00:00Z", []string{"2011-12-30T10:00:00Z"}},
		{"end of a far leap year", "0 12 * * *", "Europe/Prague", "2040-12-30T12:00:00Z", []string{"2040-12-31T11:00:00Z", "2041-01-01T11:00:00Z", "2041-01-02T11:00:00Z"}},
		{"leap day", "0 0 29 2 *", "", "2026-01-01T00:00:00Z", []string{"2028-02-29T00:00:00Z"}},
		{"Sunday as 7", "0 0 * * 7", "utc", "2026-05-01T00:00:00Z", []string{"2026-05-03T00:00:00Z"}},
		{"as typed", " 0  0 * * Sat – SUN ", "america/new york", "2026-05-01T00:00:00Z", []string{"2026-05-02T04:00:00Z", "2026-05-03T04:00:00Z", "2026-05-09T04:00:00Z"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s, now := repeating(t, tc.cron, tc.zone, time.Minute), at(t, tc.from)
			var got []string
			for range tc.want {
				o, _ := s.Next(now)
				now = o.Start
				got = append(got, now.UTC().Format(time.RFC3339))
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestOpenAndCloses(t *testing.T) {
	noon := at(t, "2026-05-01T12:00:00Z")
	for _, tc := range []struct {
		name   string
		s      Schedule
		open   bool
		closes time.Duration
	}{
		{"always", Schedule{}, true, 0},
		{"not yet", Once(noon.Add(1), time.Hour), false, 0},
		{"at its start", Once(noon, time.Hour), true, time.Hour},
		{"at its end", Once(noon.Add(-time.Hour), time.Hour), false, 0},
		{"with no end", Once(noon.Add(-time.Hour), 0), true, 0},
		{"openings that touch", repeating(t, "0 9-14 * * *", "", time.Hour), true, 3 * time.Hour},
		{"openings that never part", repeating(t, "@hourly", "", 2*time.Hour), true, 0},
	} {
		_, open := tc.s.Open(noon)
		var closes time.Duration
		if end, ok := tc.s.Closes(noon); ok {
			closes = end.Sub(noon)
		}
		if open != tc.open || closes != tc.closes {
			t.Errorf("%s: open %v, closes in %v; want %v, %v", tc.name, open, closes, tc.open, tc.closes)
		}
	}
}

func TestRefusals(t *testing.T) {
	for spec, want := range map[string]string{
		"": "0 fields", "0 0 6 * * *": "6 fields", "61 * * * *": `its minute, "61", is not valid: use 0-59`, "0 0 30 2 *": "ever comes",
		"@every 1h": "no fixed start", "CRON_TZ=UTC 0 6 * * *": "timeZone", "TZ=": "timeZone", "@often": "@often",
	} {
		if _, err := ParseCron(spec, time.UTC); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("ParseCron(%q) = %v, want %q", spec, err, want)
		}
	}
	for _, name := range []string{"Europe/Berln", "Local", "local", "../etc/passwd"} {
		if _, err := LoadZone(name); err == nil {
			t.Errorf("LoadZone(%q) worked", name)
		}
	}
}

func TestParseStart(t *testing.T) {
	prague, _ := LoadZone("Europe/Prague")
	want := at(t, "2026-06-11T17:00:00Z")
	for _, text := range []string{"2026-06-11T17:00:00Z", "2026-06-11t13:00-04:00", " 2026-06-11 19:00 ", "2026-06-11T19:00:00.000"} {
		if got, err := ParseStart(text, prague); err != nil || !got.Equal(want) {
			t.Errorf("ParseStart(%q) = %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"2026-06-11 19:00", "11/06/2026", ""} {
		if _, err := ParseStart(text, nil); err == nil {
			t.Errorf("ParseStart(%q) worked with no zone", text)
		}
	}
}

// watch finds the starts as a person would who looks at the wall clock each
// minute and never acts twice on one reading.
func watch(zone *time.Location, from, to time.Time, matches func(reading time.Time) bool) (starts []time.Time) {
	read := func(t time.Time) time.Time {
		t = t.In(zone)
		return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), 0, 0, time.UTC)
	}
	seen := read(from)
	for t := from; t.Before(to); t = t.Add(time.Minute) {
		opens := false
		for seen.Before(read(t)) {
			seen = seen.Add(time.Minute)
			opens = opens || matches(seen)
		}
		if opens {
			starts = append(starts, t)
		}
	}
	return starts
}

func TestAgreesWithWatchingTheClockAcrossItsChanges(t *testing.T) {
	// Changes of an hour, half an hour and two hours; at midnight; in both hemispheres.
	zones := []string{"Europe/Prague", "America/New_York", "Australia/Lord_Howe", "America/Santiago", "America/Havana", "Antarctica/Troll", "Pacific/Chatham", "Africa/Casablanca"}
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.SampledFrom(zones).Draw(t, "zone")
		zone, _ := LoadZone(name)
		_, change := time.Date(rapid.IntRange(2024, 2035).Draw(t, "year"), time.Month(rapid.IntRange(1, 9).Draw(t, "month")), 1, 0, 0, 0, 0, zone).ZoneBounds()
		if change.IsZero() {
			t.Skip("the zone has stopped changing")
		}
		minute, every := rapid.IntRange(0, 59).Draw(t, "minute"), rapid.SampledFrom([]int{7, 20, 60}).Draw(t, "every")
		hour, hours := rapid.IntRange(0, 4).Draw(t, "hour"), rapid.SampledFrom([]int{1, 2, 23, 24}).Draw(t, "hours")
		length := time.Duration(rapid.IntRange(1, 26*60).Draw(t, "minutes")) * time.Minute
		s := repeating(t, fmt.Sprintf("%d-59/%d %d-23/%d * * *", minute, every, hour, hours), name, length)
		starts := watch(zone, change.Add(-60*time.Hour), change.Add(60*time.Hour), func(r time.Time) bool {
			return r.Minute() >= minute && (r.Minute()-minute)%every == 0 && r.Hour() >= hour && (r.Hour()-hour)%hours == 0
		})

		for now := change.Add(-4 * time.Hour); now.Before(change.Add(28 * time.Hour)); now = now.Add(450 * time.Second) {
			var wantOpen bool
			var wantNext time.Time
			for _, start := range starts {
				if start.After(now) {
					wantNext = start
					break
				}
				wantOpen = now.Sub(start) < length
			}
			_, open := s.Open(now)
			if next, _ := s.Next(now); open != wantOpen || !next.Start.Equal(wantNext) {
				t.Fatalf("at %v: open %v, next %v; want %v, %v", now, open, next.Start, wantOpen, wantNext)
			}
		}
	})
}

func TestParseCronTakesAnyText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`([0-9*?/,@=-]{0,4}|sun|TZ)( ([0-9*/,-]{1,3}|\*|mon)){0,5}`).Draw(t, "text")
		if c, err := ParseCron(text, time.UTC); err == nil {
			if _, ok := c.next(time.Unix(1.8e9, 0)); !ok {
				t.Fatalf("%q was accepted but never opens", text)
			}
		}
	})
}
