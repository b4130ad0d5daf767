package trace

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
)

// column is where one of a row's values stands.
type column struct {
	index int
	label string
	// unit is the one that the column's name gives, or 0.
	unit time.Duration
}

func (c column) found() bool { return c.index >= 0 }

// first is a column that was not found, if there are none.
func first(columns []column) column {
	if len(columns) == 0 {
		return column{index: -1}
	}
	return columns[0]
}

// of returns the column's cell, or "" if the row has none.
func (c column) of(cells []string) string {
	if !c.found() || c.index >= len(cells) {
		return ""
	}
	return clean(cells[c.index])
}

// role is one of those values, and the names that it goes by.
type role struct {
	what, flag string
	// names are in tiers, the most telling first. A name is in lower case,
	// without its unit and with only its letters and digits.
	names [][]string
	// perUnit are names that fit only with a unit, as "Requests/s" does.
	perUnit []string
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
	endRole = role{what: "end time", flag: "--end-column", names: [][]string{
		{"end", "endtime", "endtimestamp", "ended", "endedat", "finish", "finishtime", "finished", "finishedat", "completed", "completedat", "completiontime"},
		{"kubectltimestamp"},
	}}
	rateRole = role{what: "request rate", flag: "--rate-column", names: [][]string{
		{"rps", "qps", "requestrate", "requestsrate", "reqrate", "reqps"},
		{"rate", "throughput"},
	}, perUnit: []string{"requests", "request", "req", "reqs", "requestsper", "reqper", "reqsper"}}
	concurrencyRole = role{what: "concurrency", flag: "--concurrency-column", names: [][]string{
		{"concurrency", "concurrentrequests", "requestconcurrency", "inflight", "inflightrequests", "requestsinflight", "activerequests"},
	}}
	whereRole = role{flag: "--where"}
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
			stem, unit := splitUnit(name)
			return slices.Contains(tier, stem) || unit != 0 && slices.Contains(r.perUnit, stem)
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
	if len(found) <= 1 {
		return nil
	}
	return fmt.Errorf("the %s is ambiguous: it could be column %d (%s) or column %d (%s); choose with %s",
		r.what, found[0].index+1, found[0].label, found[1].index+1, found[1].label, r.flag)
}

func (r *role) lack(chosen string) string {
	if chosen != "" {
		return fmt.Sprintf("no column is %s (%s)", display.Quote(chosen), r.flag)
	}
	otherwise := ""
	if r == &durationRole {
		otherwise = ", or one for every request with --duration"
	}
	return fmt.Sprintf("no column looks like the %s (give its name or number with %s%s)", r.what, r.flag, otherwise)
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
