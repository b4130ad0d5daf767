package trace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/internal/display"
)

// table gathers the rows below a header.
type table struct {
	header    *header
	arrivals  arrivals
	durations numbers
	// requests hold absolute arrivals until finish; lines holds where each was.
	requests []Request
	lines    []int32
}

func newTable(h *header, o Options) (*table, error) {
	arrivalUnit, err1 := flagUnit("--arrival-unit", o.ArrivalUnit)
	durationUnit, err2 := flagUnit("--duration-unit", o.DurationUnit)
	decimal, err3 := flagChoice("--decimal", o.Decimal, "point", "comma")
	order, err4 := flagChoice("--date-order", o.DateOrder, "dmy", "mdy")
	if err := cmp.Or(err1, err2, err3, err4); err != nil {
		return nil, err
	}
	column := numbers{mark: [...]byte{0, '.', ','}[decimal], semicolons: h.separator == ';'}
	t := &table{header: h, arrivals: arrivals{numbers: column, order: dateOrder(order)}, durations: column}
	t.arrivals.unit = cmp.Or(arrivalUnit, h.arrival.unit)
	t.durations.unit = cmp.Or(durationUnit, h.duration.unit)
	return t, nil
}

func flagUnit(flag, text string) (time.Duration, error) {
	unit := unitNamed(text)
	if unit == 0 && text != "" {
		return 0, fmt.Errorf("%s %q: use s, ms, us or ns", flag, text)
	}
	return unit, nil
}

// flagChoice returns the position of text among choices, from 1; 0 if it is empty.
func flagChoice(flag, text string, choices ...string) (int, error) {
	i := slices.Index(choices, strings.ToLower(text))
	if i < 0 && text != "" {
		return 0, fmt.Errorf("%s %q: use %s", flag, text, strings.Join(choices, " or "))
	}
	return i + 1, nil
}

func (t *table) add(line int, cells []string) error {
	h := t.header
	if isFiller(cells) || h.repeatedBy(cells) {
		return nil
	}
	if err := h.checkWidth(cells); err != nil {
		return err
	}
	arrival, duration := h.arrivalText(cells), clean(cells[h.duration.index])
	if len(t.requests) == 0 && t.takeUnits(arrival, duration) {
		return nil
	}
	if len(t.requests) == MaxRequests {
		return fmt.Errorf("a trace holds at most %d requests: simulate a part of it", MaxRequests)
	}
	var r Request
	var err error
	if r.Arrival, err = t.arrivals.parse(line, arrival, t.requests); err != nil {
		return fmt.Errorf("%s %s %w", h.arrival.label, display.Quote(arrival), err)
	}
	if r.Duration, err = t.durations.parseDuration(line, duration); err != nil {
		return fmt.Errorf("%s %s %w", h.duration.label, display.Quote(duration), err)
	}
	t.requests, t.lines = append(t.requests, r), append(t.lines, int32(line)) //nolint:gosec // Only for a message.
	return nil
}

// takeUnits reports whether a row gives the columns' units, and applies them.
func (t *table) takeUnits(arrival, duration string) bool {
	unit := unitNamed(duration)
	if unit == 0 || strings.ContainsAny(arrival, digits) {
		return false
	}
	t.durations.unit = cmp.Or(t.durations.unit, unit)
	t.arrivals.unit = cmp.Or(t.arrivals.unit, unitNamed(arrival))
	return true
}

func (t *table) finish() ([]Request, error) {
	if len(t.requests) == 0 {
		return nil, fmt.Errorf("line %d: there is no request below the header", t.header.linesBefore)
	}
	if err := cmp.Or(t.arrivals.check(), t.durations.check()); err != nil {
		return nil, err
	}
	first, last := 0, 0
	for i, r := range t.requests {
		if r.Arrival < t.requests[first].Arrival {
			first = i
		}
		if r.Arrival > t.requests[last].Arrival {
			last = i
		}
	}
	origin := t.requests[first].Arrival
	if days := (float64(t.requests[last].Arrival) - float64(origin)) / float64(24*time.Hour); days > MaxLength.Hours()/24 {
		return nil, fmt.Errorf("line %d and line %d are %.0f days apart, and a trace spans at most %.0f: mend the stray time, or set --arrival-unit",
			t.lines[first], t.lines[last], days, MaxLength.Hours()/24)
	}
	for i := range t.requests {
		t.requests[i].Arrival -= origin
	}
	// The order is total, so that the order of the rows changes no result.
	slices.SortFunc(t.requests, func(a, b Request) int {
		return cmp.Or(cmp.Compare(a.Arrival, b.Arrival), cmp.Compare(a.Duration, b.Duration))
	})
	return t.requests, nil
}
