package trace

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// glance reads a sample with copies of the readers. varied is set if the durations may differ. long is set if one is
// over 2 s: the autoscaler hardly sees a shorter shift, and few durations in milliseconds are all below 2.
func (t *table) glance(sample []row) (clock times, durations numbers, varied, long bool) {
	clock, durations = t.arrivals, t.durations
	for _, r := range sample {
		_ = t.addTime(&clock, t.time, r) // An error is met again.
		d, err := durations.parseDuration(r.line, t.duration.of(r.cells))
		long = long || d > 2*time.Second || err != nil && durations.assumed
		varied = varied || t.duration.found() && (len(sample) > 100 || t.duration.of(r.cells) != t.duration.of(sample[0].cells))
	}
	return clock, durations, varied, long
}

// settle sets loads if the rows are a series. It asks about each doubt that would change the answer, except in a plain table:
// one of times and durations alone, or whose times are no dates or are called "arrival", as no program's log has them.
func (t *table) settle(sample []row) error {
	clock, durations, varied, long := t.glance(sample)
	if clock.all == nil {
		return nil
	}
	_, dated := clock.clock(clock.all[0])
	step, others := evenStep(clock.all), t.others()
	t.addNamedLoads(step > 0 && (dated || rateRole.find(others) != nil))
	plain := t.separator != 0 && t.loads == nil && (len(others) == 0 || !dated || t.time.stem == "arrival")
	even := step > 0 && len(sample) > 2 && t.form.duration == "" && t.time.stem != "arrival"
	unmeasured, named := !t.duration.found() && !t.end.found(), t.namedLikeSeries(others)
	matters := !plain && (long || t.separator == 0 || t.loads != nil)

	var questions []question
	switch {
	case t.loads != nil:
	case cmp.Or(t.options.ArrivalColumn, t.options.EndColumn, t.form.duration) == "" &&
		(named || even && (!plain || unmeasured && len(others) > 0 || dated && t.time.name == "Time")):
		questions = append(questions, t.askOfRows(sample))
	case !t.endKnown() && matters && varied:
		questions = append(questions, question{fmt.Sprintf("Which end of a request is %s?", t.time), t.requestAnswers()})
	case even && dated && !arrivalRole.names(t.time):
		t.trace.warn("there is a row every %v, and each was read as one request. For a series, give --rate-column or --count-column", step)
	}
	if clock.assumed && !dated && (t.separator == 0 || (t.loads != nil || named && t.options.ArrivalColumn == "") && (step == 0 || step >= 1000*time.Second)) {
		questions = append(questions, askUnit("--arrival-unit", t.time, t.time.of(sample[0].cells), answer{"--arrival-unit d", "a spreadsheet's days"}))
	}
	if durations.assumed && matters {
		questions = append(questions, askUnit("--duration-unit", t.duration, t.duration.of(sample[0].cells)))
	}
	return ask(questions...)
}

func (t *table) namedLikeSeries(others columns) bool {
	return rateRole.find(others) != nil && !arrivalRole.names(t.time) || !t.duration.found() && !t.end.found() && countRole.find(others) != nil
}

// addNamedLoads takes a column whose name alone says what it measures, as far as the flags leave a need for it.
func (t *table) addNamedLoads(inSteps bool) {
	isSeries := t.loads != nil || inSteps && t.form.duration == "" && !t.ended && !arrivalRole.names(t.time)
	for _, r := range []*role{rateRole, concurrencyRole} {
		found := r.find(t.others())
		makesNeedless := func(k track) bool {
			return t.duration.found() || t.options.Duration > 0 || k.column == found[0] || (k.role == concurrencyRole) == (r == concurrencyRole)
		}
		if isSeries && len(found) == 1 && !slices.ContainsFunc(t.loads, makesNeedless) {
			t.addLoads(nil, r, found)
		}
	}
}

// endKnown reports whether a flag, the form or a name says which end of a request the time is.
func (t *table) endKnown() bool {
	return t.options.ArrivalColumn != "" || t.form.duration != "" || t.ended || t.end.found() || arrivalRole.names(t.time)
}

// evenStep returns the usual time between rows if it is a second or more, and four gaps in five are that long.
// Several rows at a time, and missing steps, are allowed only above a second, or any log of whole seconds would pass.
func evenStep(times []time.Duration) time.Duration {
	slices.Sort(times)
	all, gaps := len(times)-1, gapsOf(slices.Compact(times))
	if len(gaps) == 0 {
		return 0
	}
	step, even := gaps[(len(gaps)-1)/4], 0
	for _, gap := range gaps {
		if step >= 2*time.Second {
			gap, all = gap-gap.Round(step)+step, len(gaps)
		}
		if (gap - step).Abs() <= min(step/20, time.Second) {
			even++
		}
	}
	if step < 950*time.Millisecond || 5*even < 4*all {
		return 0
	}
	return step
}

// gapsOf returns those between times that are in order, the shortest first.
func gapsOf(times []time.Duration) (gaps []time.Duration) {
	for i := 1; i < len(times); i++ {
		gaps = append(gaps, times[i]-times[i-1])
	}
	slices.Sort(gaps)
	return gaps
}
