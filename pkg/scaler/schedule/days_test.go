package schedule

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

func except(t fataler, s Schedule, texts ...string) Schedule {
	var all []Days
	for _, text := range texts {
		days, err := ParseDays(text)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, days)
	}
	return Repeating(s.cron.Except(all), s.length)
}

func TestLastDaysAndExceptions(t *testing.T) {
	for _, tc := range []struct {
		cron, zone string
		except     []string
		want       string
	}{
		{"0 8 L * *", "", nil, "2027-12-31 2028-01-31 2028-02-29 2028-03-31 2028-04-30"},
		{"0 8 l FEB ?", "", nil, "2028-02-29 2029-02-28"},
		{"0 8 15, L * *", "", nil, "2027-12-31 2028-01-15 2028-01-31"},
		{"0 8 L,30 2 *", "", nil, "2028-02-29 2029-02-28"},
		{"0 8 L * SUN", "", nil, "2027-12-26 2027-12-31 2028-01-02"},
		{"30 6 * * MON-FRI", "Europe/Prague", []string{"2027-12-24", " 2027-12-28 .. 2028-1-3 "}, "2027-12-23 2027-12-27 2028-01-04"},
		// In UTC, these openings are on the day before and the day after.
		{"0 0 * * *", "Pacific/Auckland", []string{"2027-12-24T00:00:00Z"}, "2027-12-25"},
		{"59 23 * * *", "America/Denver", []string{"2027-12-22…2027-12-23"}, "2027-12-24"},
		{"0 8 L * *", "", []string{"2028-01-01..2090-12-30", "2027-01-01..2028-06-01"}, "2090-12-31"},
	} {
		s, now := except(t, repeating(t, tc.cron, tc.zone, time.Minute), tc.except...), at(t, "2027-12-23T00:00:00Z")
		var got []string
		for range strings.Fields(tc.want) {
			o, _ := s.Next(now)
			now, got = o.Start, append(got, o.Start.Format(time.DateOnly))
		}
		if diff := cmp.Diff(strings.Fields(tc.want), got); diff != "" {
			t.Errorf("%s except %v: %s", tc.cron, tc.except, diff)
		}
	}
}

func TestAnOpeningRunsOnIntoAnException(t *testing.T) {
	s := except(t, repeating(t, "0 22 * * *", "", 24*time.Hour), "2027-12-24")
	if closes, _ := s.Closes(at(t, "2027-12-20T12:00:00Z")); !closes.Equal(at(t, "2027-12-24T22:00:00Z")) {
		t.Errorf("it closes at %v", closes)
	}
}

func TestLastDaysAndExceptionsAgreeWithTheCalendar(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		today := time.Unix(0, 0).UTC().AddDate(50, 0, rapid.IntRange(0, 3000).Draw(t, "today"))
		first := today.AddDate(0, 0, rapid.IntRange(-5, 40).Draw(t, "first"))
		last := first.AddDate(0, 0, rapid.IntRange(0, 70).Draw(t, "days"))
		want := today
		for want.AddDate(0, 0, 1).Month() == want.Month() || !want.Before(first) && !want.After(last) {
			want = want.AddDate(0, 0, 1)
		}
		s := except(t, repeating(t, "* 23 L * *", "", time.Minute), first.Format(time.DateOnly)+".."+last.Format(time.DateOnly))
		if got, _ := s.Next(today); !got.Start.Equal(want.Add(23 * time.Hour)) {
			t.Fatalf("got %v, want %v", got.Start, want)
		}
	})
}

func TestOtherDialectsAreRefusedInPlainWords(t *testing.T) {
	for spec, want := range map[string]string{
		"0 8 * * FRI#3": "nth weekday", "0 8 15W * *": "nearest weekday", "0 8 LW * *": "nearest weekday", "0 8 ? * 6L": "last such weekday",
		"0 8 L-2 * *": "counting back", "H/15 * * * *": "hashed", "cron(0 8 * * ? *)": "brackets", "0 0 8 * * ? 2030": "leave out the seconds",
		"0 8 * * L": `its day of the week, "L"`, "0 25 L * *": `its hour, "25"`, "0 8 L * MONDAY": `its day of the week, "MONDAY"`,
	} {
		if _, err := ParseCron(spec, time.UTC); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("ParseCron(%q) = %v, want %q", spec, err, want)
		}
	}
	for _, text := range []string{"", "12-24", "2027-02-30", "01/02/2028", "2027-12-24..", "2028-01-02..2027-12-31", "2027-12-24T06:00:00Z"} {
		if _, err := ParseDays(text); err == nil {
			t.Errorf("ParseDays(%q) worked", text)
		}
	}
}
