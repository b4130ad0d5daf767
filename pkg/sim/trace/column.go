package trace

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
)

// column is where one of a row's values stands. The zero column is one that was not found.
type column struct {
	// number counts from 1.
	number int
	name   string
	// stem is the name in lower case, with only its letters and digits, and without unit, which is 0 if it gives none.
	stem string
	unit time.Duration
}

func (c column) found() bool    { return c.number > 0 }
func (c column) String() string { return display.Quote(c.name) }

// of returns the column's cell, or "" if the row has none.
func (c column) of(cells []string) string {
	if !c.found() || c.number > len(cells) {
		return ""
	}
	return clean(cells[c.number-1])
}

func (c column) refuse(text string, why error) error {
	if why == nil {
		return nil
	}
	return fmt.Errorf("%s %s %w", display.Bare(c.name), display.Quote(text), why)
}

type columns []column

func columnsOf(names []string) columns {
	all := make(columns, len(names))
	for i, name := range names {
		all[i] = column{number: i + 1, name: name}
		all[i].stem, all[i].unit = splitUnit(name)
	}
	return all
}

func (all columns) where(fits func(column) bool) (found columns) {
	for _, c := range all {
		if fits(c) {
			found = append(found, c)
		}
	}
	return found
}

func (all columns) without(taken ...column) columns {
	return all.where(func(c column) bool { return !slices.Contains(taken, c) })
}

func (all columns) first() column {
	if len(all) == 0 {
		return column{}
	}
	return all[0]
}

// named finds the first of names that a column has, to the letter.
func (all columns) named(names ...string) columns {
	for _, name := range names {
		if i := slices.IndexFunc(all, func(c column) bool { return c.name == name }); i >= 0 && name != "" {
			return columns{all[i]}
		}
	}
	return nil
}

// chosen finds what a flag names: by name, by number, by a pattern, or the series of one metric.
func (all columns) chosen(text string) columns {
	text = strings.TrimSpace(text)
	if exact := all.where(func(c column) bool { return strings.EqualFold(c.name, text) || strings.HasPrefix(c.name, text+"{") }); len(exact) > 0 {
		return exact
	}
	if strings.Contains(text, "*") {
		pattern := glob(text)
		return all.where(func(c column) bool { return pattern.MatchString(c.name) })
	}
	number, _ := strconv.Atoi(text)
	return all.where(func(c column) bool {
		return c.number == number || number == 0 && c.stem != "" && slices.Equal(words(c.name), words(text))
	})
}

func (all columns) String() string {
	var names []string
	for _, c := range all[:min(40, len(all))] {
		names = append(names, fmt.Sprint(c.number, " ", c))
	}
	return strings.Join(names, ", ")
}

// role is what a column may be, and the names that it then goes by.
type role struct {
	what, flag string
	// stems are in tiers, the most telling first.
	stems [][]string
	// perUnit are stems that fit only with a unit, as "Requests/s" does.
	perUnit []string
}

var (
	// Only the first tier says which end of a request a time is.
	arrivalRole = &role{what: "arrival time", flag: "--arrival-column", stems: [][]string{
		{"arrival", "arrivaltime", "arrivaltimestamp", "arrived", "arrivedat", "start", "starttime", "starttimestamp", "started",
			"startedat", "begin", "received", "receivedat", "requeststart", "requesttimestamp"},
		{"timestamp", "ts", "datetime", "epoch", "epochtime", "unixtime", "unixtimestamp", "eventtime", "createdat", "timelocal", "timeiso8601"},
		{"time", "t", "offset", "relativetime"},
		{"date"},
	}}
	durationRole = &role{what: "duration", flag: "--duration-column", stems: [][]string{
		{"duration", "dur", "requestduration", "servicetime", "processingtime", "executiontime", "exectime"},
		{"latency", "requestlatency", "httprequestlatency", "elapsed", "elapsedtime", "responsetime", "requesttime", "timetaken", "took", "runtime"},
		{"meanlatency", "avglatency", "averagelatency", "meanduration", "avgduration", "averageduration"},
	}}
	endRole = &role{what: "end time", flag: "--end-column", stems: [][]string{
		{"end", "endtime", "endtimestamp", "ended", "endedat", "finish", "finishtime", "finished", "finishedat", "completed", "completedat", "completiontime"},
		{"kubectltimestamp"},
	}}

	rateRole = &role{what: "rate", flag: "--rate-column", stems: [][]string{{"rps", "qps", "requestrate", "requestsrate", "reqrate", "reqps"}},
		perUnit: []string{"requests", "request", "req", "reqs", "requestsper", "reqper", "reqsper"}}
	// Monitoring tools give these names to a column whatever it holds, so they only raise a question.
	countRole       = &role{what: "requests in a step", flag: "--count-column", stems: [][]string{{"requests", "count", "requestcount", "hits", "value", "valuea", "sum"}}}
	counterRole     = &role{what: "running total", flag: "--counter-column"}
	concurrencyRole = &role{what: "concurrency", flag: "--concurrency-column", stems: [][]string{
		{"concurrency", "concurrentrequests", "requestconcurrency", "inflight", "inflightrequests", "requestsinflight", "activerequests"},
	}}
	latencyRole = &role{what: "latency", flag: durationRole.flag}
)

// find returns the columns whose names fit best.
func (r *role) find(all columns) columns {
	for _, tier := range r.stems {
		fits := func(c column) bool {
			return slices.Contains(tier, c.stem) || c.unit != 0 && slices.Contains(r.perUnit, c.stem)
		}
		if found := all.where(fits); found != nil {
			return found
		}
	}
	return nil
}

// names reports whether a column's name leaves no doubt that it has the role.
func (r *role) names(c column) bool { return slices.Contains(r.stems[0], c.stem) }

func (r *role) onlyOne(found columns) error {
	if len(found) <= 1 {
		return nil
	}
	return fmt.Errorf("the %s is ambiguous: it could be column %s or %s; choose with %s", r.what, found[:1], found[1:2], r.flag)
}
