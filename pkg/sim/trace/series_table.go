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
)

var (
	// quantity is a number as Grafana formats it: 250, 1.25K req/s or 40 reqpm.
	quantity  = regexp.MustCompile(`^(-?[\d.,' ]*\d(?:[eE][-+]?\d+)?) ?([Kk]|M(?:il)?)? ?(?:(?:req|ops|c)?/(s|sec|m|min)|(?:r|q|req|o)p(s|m))?$`)
	multiples = map[string]float64{"": 1, "K": 1e3, "k": 1e3, "M": 1e6, "Mil": 1e6}
)

// readSeries makes a track of each column of load, for each value that a --where lets through.
func (t *table) readSeries(first []row) error {
	if t.duration.found() {
		t.loads = append(t.loads, track{column: t.duration, role: latencyRole})
	}
	var tracks []track
	firstOf, counts := map[string]int{}, t.durations // Its decimal mark may be given.
	err := t.each(first, func(r row) error {
		key := t.where.key(r.cells)
		if _, ok := firstOf[key]; !ok {
			firstOf[key], tracks = len(tracks), append(tracks, t.loads...)
		}
		if len(tracks) > maxColumns || len(t.lines)*len(t.loads) > maxValues {
			return fmt.Errorf("a file has at most %d series and %d values: export their sum, or longer steps", maxColumns, maxValues)
		}
		for i := range t.loads {
			k := &tracks[firstOf[key]+i]
			value, err := t.parseValue(&counts, r, k)
			// A time may change until the order of its date is known, so this has the row's index for now.
			if k.samples = append(k.samples, sample{time.Duration(len(t.lines) - 1), value}); err != nil {
				return k.refuse(k.of(r.cells), err)
			}
		}
		return nil
	})
	if err := cmp.Or(err, counts.check()); err != nil {
		return err
	}
	var s Series
	for n, k := range tracks {
		for i, v := range k.samples {
			k.samples[i].at, s.Dated = t.arrivals.clock(t.arrivals.all[v.at])
		}
		if k.role == latencyRole {
			tracks[n].note = t.durations.unitText()
		}
	}
	t.durations.marked = t.durations.marked || counts.marked
	t.describe("a series in ", "time")
	if err = s.generateFrom(tracks, t.trace, t.options); errors.Is(err, errTwice) {
		return t.askOfRepeats(first[0])
	}
	return err
}

// parseValue gives a rate as a second's, and NaN where the row has no value.
func (t *table) parseValue(counts *numbers, r row, k *track) (float64, error) {
	text := k.of(r.cells)
	if slices.Contains([]string{"", "-", "nan", "null", "undefined"}, strings.ToLower(text)) {
		return math.NaN(), nil
	} else if k.role == latencyRole {
		d, err := t.durations.parseDuration(r.line, text)
		return d.Seconds(), err
	}
	if parts := quantity.FindStringSubmatch(text); parts != nil {
		plain, _ := counts.plain(r.line, parts[1])
		per := time.Second
		if k.role == rateRole {
			per = cmp.Or(UnitNamed(parts[3]+parts[4]), max(k.unit, per))
		}
		if value, err := strconv.ParseFloat(plain, 64); err == nil && value >= 0 {
			return value * multiples[parts[2]] / per.Seconds(), nil
		}
	}
	return 0, errors.New("is not a number such as 250 or 1.2K req/s")
}
