package trace

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/headroom-autoscaler/headroom/pkg/internal/display"
)

// column is where one of a request's two values stands.
type column struct {
	index int
	label string
	// unit is the one that the column's name gives, or 0.
	unit time.Duration
}

// role is one of those values, and the names that it goes by.
type role struct {
	what, flag string
	// names are in tiers, the most telling first. A name is in lower case,
	// without its unit and with only its letters and digits.
	names [][]string
}

var (
	arrivalRole = role{what: "arrival time", flag: "--arrival-column", names: [][]string{
		{"arrival", "arrivaltime", "arrivaltimestamp", "arrived", "arrivedat", "start", "starttime", "starttimestamp", "started",
			"startedat", "begin", "received", "receivedat", "requeststart", "requesttimestamp"},
		{"timestamp", "ts", "datetime", "epoch", "epochtime", "unixtime", "unixtimestamp", "eventtime", "createdat", "timelocal", "timeiso8601"},
		{"time", "t", "offset", "relativetime"},
		{"date"},
	}}
	durationRole = role{what: "duration", flag: "--duration-column", names: [][]string{
		{"duration", "dur", "requestduration", "servicetime", "processingtime", "executiontime", "exectime"},
		{"latency", "requestlatency", "httprequestlatency", "elapsed", "elapsedtime", "responsetime", "requesttime", "timetaken", "took", "runtime"},
	}}
)

// find returns the columns that fit best: those that chosen names, if it is set.
func (r *role) find(names []string, chosen string) []column {
	chosen = strings.TrimSpace(chosen)
	if chosen != "" {
		if exact := columnsWhere(names, func(_ int, name string) bool { return strings.EqualFold(name, chosen) }); len(exact) > 0 {
			return exact
		}
		position, _ := strconv.Atoi(chosen)
		return columnsWhere(names, func(i int, name string) bool {
			return i+1 == position || position == 0 && name != "" && slices.Equal(words(name), words(chosen))
		})
	}
	for _, tier := range r.names {
		found := columnsWhere(names, func(_ int, name string) bool {
			stem, _ := splitUnit(name)
			return slices.Contains(tier, stem)
		})
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

func columnsWhere(names []string, fits func(int, string) bool) []column {
	var found []column
	for i, name := range names {
		if fits(i, name) {
			_, unit := splitUnit(name)
			found = append(found, column{index: i, label: display.Bare(name), unit: unit})
		}
	}
	return found
}

func (r *role) onlyOne(found []column) error {
	if len(found) == 1 {
		return nil
	}
	return fmt.Errorf("the %s is ambiguous: it could be column %d (%s) or column %d (%s); choose with %s",
		r.what, found[0].index+1, found[0].label, found[1].index+1, found[1].label, r.flag)
}

func (r *role) lack(chosen string) string {
	if chosen != "" {
		return fmt.Sprintf("no column is %s (%s)", display.Quote(chosen), r.flag)
	}
	return fmt.Sprintf("no column looks like the %s (give its name or number with %s)", r.what, r.flag)
}

// words splits "Duration (ms)", "duration_ms" and "durationMs" alike.
func words(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, c := range name {
		if unicode.IsUpper(c) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(c))
		previous = c
	}
	return strings.FieldsFunc(spaced.String(), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
}
