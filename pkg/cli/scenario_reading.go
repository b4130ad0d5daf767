package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/headroom-autoscaler/headroom/pkg/sim/trace"
)

// readingFlags say how recorded traffic is read.
type readingFlags struct {
	options trace.Options
	set     *pflag.FlagSet
}

func (f *readingFlags) addTo(all *pflag.FlagSet) {
	flags, o := pflag.NewFlagSet("reading", pflag.ContinueOnError), &f.options
	flags.SortFlags = false
	flags.StringVar(&o.ArrivalColumn, "arrival-column", "", "Name, dotted path or number of the trace's column of arrival times (default: found by name)")
	flags.StringVar(&o.EndColumn, "end-column", "", "The trace's column of end times, in place of arrivals or of durations")
	flags.StringVar(&o.DurationColumn, "duration-column", "", "The trace's column of durations, or a series' mean latency (default: found by name)")
	flags.StringArrayVar(&o.RateColumns, "rate-column", nil, "A series' column of requests a second; repeat it, or use *, to add up several (default: found by name)")
	flags.StringArrayVar(&o.CountColumns, "count-column", nil, "A series' column of the requests in each step, likewise")
	flags.StringArrayVar(&o.CounterColumns, "counter-column", nil, "A series' running total of requests, likewise")
	flags.StringArrayVar(&o.ConcurrencyColumns, "concurrency-column", nil, "A series' column of requests in flight, likewise (default: found by name)")
	flags.Var((*typedDuration)(&o.Duration), "duration", "Length of every request, for traffic that gives none")
	flags.StringArrayVar(&o.Where, "where", nil, "Keep the rows with FIELD=VALUE or FIELD!=VALUE, in which * is any text; repeat it to need several")
	flags.Func("arrival-unit", "The `unit` of a time that is a bare number: s, ms, us, ns, or d for a spreadsheet's dates", setUnit(&o.ArrivalUnit))
	flags.Func("duration-unit", "The `unit` of a duration that is a bare number (default: from the form or the column's name)", setUnit(&o.DurationUnit))
	flags.Func("decimal", "Decimal `mark`, where the trace leaves it open: point or comma", setChoice(&o.Decimal, map[string]byte{"point": '.', "comma": ','}))
	flags.Func("date-order", "The `order` of dates such as 01/02/2024: dmy or mdy", setChoice(&o.DateOrder, map[string]string{"dmy": "dmy", "mdy": "mdy"}))
	flags.Uint64Var(&o.Seed, "seed", 1, "Seed of the arrivals that are generated from a series")
	f.set = flags
	all.AddFlagSet(flags)
}

func setUnit(unit *time.Duration) func(string) error {
	return func(text string) error {
		if *unit = trace.UnitNamed(text); *unit == 0 {
			return errors.New("use s, ms, us, ns or d")
		}
		return nil
	}
}

func setChoice[T comparable](value *T, choices map[string]T) func(string) error {
	return func(text string) error {
		var known bool
		if *value, known = choices[strings.ToLower(text)]; !known {
			return fmt.Errorf("use %s", strings.Join(slices.Sorted(maps.Keys(choices)), " or "))
		}
		return nil
	}
}

// checkHeeded refuses a flag that had a say in reading none of the traces, which are nil for a run that has none.
func (f *readingFlags) checkHeeded(traces []*trace.Trace) (err error) {
	f.set.VisitAll(func(flag *pflag.Flag) {
		name := "--" + flag.Name
		switch {
		case !flag.Changed || err != nil:
		case traces[0] == nil:
			err = fmt.Errorf("%s needs a --trace", name)
		case !slices.ContainsFunc(traces, func(t *trace.Trace) bool { return t.Heeded[name] }):
			err = fmt.Errorf("%s has no effect on %s that is read in this way: leave it out", name, traces[0].Form)
		}
	})
	return err
}
