package trace

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
)

const (
	// sampledRows is how many rows decide whether a table is a series.
	sampledRows = 50
	// grafanaTime is the name of the first column in Grafana's exports.
	grafanaTime = "Time"
)

var (
	// quantity is a number as Grafana formats it: 250, 1.25K req/s or 40 reqpm.
	quantity      = regexp.MustCompile(`^(-?[\d.,' ]*\d(?:[eE][-+]?\d+)?) ?([Kk]|M(?:il)?)? ?(?:(?:req|ops|c)?/(s|sec|m|min)|(?:r|q|req|o)p(s|m))?$`)
	multiples     = map[string]float64{"": 1, "K": 1e3, "k": 1e3, "M": 1e6, "Mil": 1e6}
	seriesLatency = regexp.MustCompile(`(?i)latency|duration|response.?time`)
	percentile    = regexp.MustCompile(`(?i)p[1-9]\d|\d(th|%)|quantile|max`)
	// seriesValue is the names that monitoring tools give to a column, whatever it holds.
	seriesValue = regexp.MustCompile(`(?i)^(requests|count|hits|value( #.*)?)$|rate\(`)
)

// isSeries tells a row for each step of time from a row for each request. It
// refuses a table that seems to be a series, but does not say of what.
func (t *table) isSeries(sample []row) (bool, error) {
	if t.options.RateColumn+t.options.ConcurrencyColumn != "" {
		return true, nil
	}
	if stem, _ := splitUnit(t.names[t.time.index]); t.form != nil || t.ended || slices.Contains(arrivalRole.names[0], stem) {
		return false, nil
	}
	step, dated := t.evenStep(sample)
	switch {
	case step == 0 && t.rate.found() && t.time.label == grafanaTime && t.options.ArrivalColumn == "":
		return false, fmt.Errorf("%q looks like a request rate, but the times are not whole steps apart: check --arrival-unit, "+
			"and give --rate-column for a series, or --arrival-column if each row is one request", t.rate.label)
	case step == 0 && t.rate.found():
		t.warn("%q looks like a request rate, but the times are uneven, so each row was read as one request. For a series, give --rate-column", t.rate.label)
	case step == 0:
	case t.rate.found() || t.concurrency.found() && dated:
		return true, nil
	case !dated || len(sample) < 3 || t.options.ArrivalColumn != "":
	case t.time.label == grafanaTime || slices.ContainsFunc(t.names, seriesValue.MatchString):
		return false, fmt.Errorf("there is a row every %v, so this looks like a series: name its requests a second with --rate-column, "+
			"or give --arrival-column if each row is one request; its columns are %s", step, t.list())
	default:
		t.warn("there is a row every %v, and each was read as one request. For a series, give --rate-column", step)
	}
	return false, nil
}

// evenStep returns the time between rows if it is a second or more, and four in five are that far apart.
func (t *table) evenStep(sample []row) (step time.Duration, dated bool) {
	scratch := t.arrivals
	var times []Request
	for _, r := range sample {
		if at, err := scratch.parse(r.line, t.timeText(t.time, r.cells), times); err == nil {
			times = append(times, Request{Arrival: at})
		}
	}
	if len(times) < 2 {
		return 0, false
	}
	_, dated = scratch.clock(times[0].Arrival)
	slices.SortFunc(times, func(a, b Request) int { return cmp.Compare(a.Arrival, b.Arrival) })
	var gaps []time.Duration
	for i := 1; i < len(times); i++ {
		gaps = append(gaps, times[i].Arrival-times[i-1].Arrival)
	}
	slices.Sort(gaps)
	step = gaps[(len(gaps)-1)/2]
	even := slices.DeleteFunc(slices.Clone(gaps), func(gap time.Duration) bool { return (gap - step).Abs() > step/20 })
	if step < 950*time.Millisecond || 5*len(even) < 4*len(gaps)-1 {
		return 0, dated
	}
	return step, dated
}

// readSeries reads rows of a time and two of rate, latency and concurrency.
func (t *table) readSeries(next func() (row, error)) (*Trace, error) {
	if err := t.findLatency(); err != nil {
		return nil, err
	}
	var s Series
	counts := t.durations // Its decimal mark may be given.
	err := each(next, func(r row) (err error) {
		p := NewPoint(0)
		if p.Rate, err = counts.parseCount(r, t.rate); err != nil {
			return err
		}
		if p.Concurrency, err = counts.parseCount(r, t.concurrency); err != nil {
			return err
		}
		if text := t.duration.of(r.cells); !isMissing(text) {
			d, err := t.durations.parseDuration(r.line, text)
			if p.Latency = d.Seconds(); err != nil {
				return t.duration.refuse(text, err)
			}
		}
		s.Points = append(s.Points, p)
		return t.addTime(r, 0)
	})
	if err := cmp.Or(err, t.check(), counts.check()); err != nil {
		return nil, err
	}
	for i, r := range t.requests {
		s.Points[i].At = r.Arrival
	}
	if start, dated := t.arrivals.clock(s.Points[0].At); dated {
		shift := time.Duration(start.UnixNano()) - s.Points[0].At
		for i := range s.Points {
			s.Points[i].At += shift
		}
		s.Dated = true
	}
	trace := &Trace{}
	t.describe(trace, "a series in "+t.format, t.time.describe("time", t.arrivals.unitText()), t.rate.describe("rate", ""),
		t.concurrency.describe("concurrency", ""), t.durationText("latency"))
	return trace, s.Generate(trace, t.options)
}

// findLatency takes any name with the word in it, since a series' names are free text.
func (t *table) findLatency() error {
	if !t.duration.found() && t.options.Duration == 0 && (!t.rate.found() || !t.concurrency.found()) {
		found := columnsWhere(t.names, func(i int, name string) bool {
			return i != t.rate.index && i != t.concurrency.index && seriesLatency.MatchString(name)
		})
		if err := durationRole.onlyOne(found); err != nil {
			return err
		}
		t.duration = first(found)
		t.durations.unit = cmp.Or(t.durations.unit, t.duration.unit)
	}
	if percentile.MatchString(t.duration.label) {
		t.warn("%q was taken for the mean latency. A high percentile overstates the load", t.duration.label)
	}
	return nil
}

func isMissing(text string) bool {
	return slices.Contains([]string{"", "-", "nan", "null", "undefined"}, strings.ToLower(text))
}

// parseCount reads a rate, as a second's, or a concurrency. It is NaN where the row has none.
func (n *numbers) parseCount(r row, c column) (float64, error) {
	text := c.of(r.cells)
	if isMissing(text) {
		return math.NaN(), nil
	}
	if parts := quantity.FindStringSubmatch(text); parts != nil {
		plain, _ := n.plain(r.line, parts[1])
		per := cmp.Or(unitNamed(parts[3]+parts[4]), c.unit, time.Second)
		if value, err := strconv.ParseFloat(plain, 64); err == nil && value >= 0 {
			return value * multiples[parts[2]] / per.Seconds(), nil
		}
	}
	return 0, c.refuse(text, errors.New("is not a number such as 250 or 1.2K req/s"))
}

func (c column) refuse(text string, why error) error {
	return fmt.Errorf("%s %s %w", c.label, display.Quote(text), why)
}
