package trace

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/tidwall/gjson"
)

// part matches a quantile, and a bucket that leaves out the slower requests.
var part = regexp.MustCompile(`[{ ](le|quantile)="[^+]`)

// isReply goes by the head of a text, in which the keys may be in any order.
func isReply(head []byte) bool {
	has := func(path string) bool { return gjson.GetBytes(head, path).Exists() }
	return has("data.resultType") || has("data.result.0.metric") || has("errorType") && gjson.GetBytes(head, "status").Str == "error"
}

// CheckWhole refuses a reply of Prometheus's query API that may lack some of what was asked for.
func CheckWhole(reply []byte) error {
	// "PromQL info" is a remark on the query.
	if warning := gjson.GetBytes(reply, `warnings.#(!%"PromQL info*")`); warning.Exists() {
		return fmt.Errorf("the reply may be partial, as it warns: %.500q", warning.Str)
	} else if gjson.GetBytes(reply, "isPartial").Bool() {
		return errors.New("the reply says that it is partial")
	}
	return nil
}

// decodeReply returns the series whose labels --where keeps, each as a column and its samples.
func decodeReply(r io.Reader, where []string) (all columns, samples [][]sample, _ error) {
	text, err := io.ReadAll(io.LimitReader(r, MaxReply))
	if err = cmp.Or(err, json.Unmarshal(text, &struct{}{})); err != nil {
		return nil, nil, fmt.Errorf("the reply is not one JSON value of up to %d MiB: %w", MaxReply>>20, err)
	}
	parts := gjson.GetManyBytes(text, "error", "data.resultType", "data.result.#", "data.result", "data.result.#.metric.@keys|@flatten")
	switch count := parts[2].Int(); {
	case parts[0].Str != "":
		return nil, nil, fmt.Errorf("the reply is an error: %.500q", parts[0].Str)
	case parts[1].Str != "matrix":
		return nil, nil, fmt.Errorf("the reply has the resultType %.40q, and no history: use /api/v1/query_range", parts[1].Str)
	case count == 0 || count > maxColumns:
		return nil, nil, fmt.Errorf("the reply has %d series, and must have from 1 to %d", count, maxColumns)
	}
	var matrix []model.SampleStream
	var labels []string
	_ = json.Unmarshal([]byte(parts[4].Raw), &labels) // They are keys.
	labels = slices.Compact(slices.Sorted(slices.Values(labels)))
	fs, err := parseFilters(columnsOf(labels), where...)
	if err = cmp.Or(CheckWhole(text), err, json.Unmarshal([]byte(parts[3].Raw), &matrix)); err != nil {
		return nil, nil, err
	}
	cells := make([]string, len(labels))
	for _, s := range matrix {
		for _, w := range fs.all {
			cells[w.column.number-1] = string(s.Metric[model.LabelName(w.column.name)])
		}
		if fs.keep(cells) {
			_, unit := splitUnit(string(s.Metric[model.MetricNameLabel]))
			own := make([]sample, len(s.Values))
			for i, v := range s.Values {
				own[i] = sample{time.Duration(v.Timestamp.UnixNano()), float64(v.Value)}
			}
			all, samples = append(all, column{number: len(all) + 1, name: s.Metric.String(), unit: unit}), append(samples, own)
		}
	}
	if all == nil {
		return nil, nil, fs.explain()
	}
	return all, samples, nil
}

// readReply goes by the flags, and by a label whose value is "latency" or "concurrency". A lone result of a formula is a rate.
func readReply(text io.Reader, o *Options) (*Trace, error) {
	all, samples, err := decodeReply(text, o.Where)
	if err != nil {
		return nil, err
	}
	f := fields{all: all}
	latencies := f.choose(latencyRole, o.DurationColumn, all.chosen(`*="latency"*`))
	rest := f.chooseLoads(all.without(latencies...), o)
	if f.lacks != nil {
		return nil, fmt.Errorf("%s; the series are %s", f.lacks[0], all)
	}
	t, flagged := &Trace{Form: "a Prometheus range reply", Heeded: map[string]bool{"--where": true}}, f.loads != nil
	rest = f.addLoads(rest, concurrencyRole, rest.chosen(`*="concurrency"*`))
	if lone := rest.first(); !flagged && len(rest) == 1 && lone.name[0] == '{' && !(track{samples: samples[lone.number-1]}).onlyRises() {
		f.loads, rest = append(f.loads, track{column: lone, role: rateRole, note: " (assumed)"}), nil
		if !slices.ContainsFunc(samples[lone.number-1], func(v sample) bool { return v.value != math.Trunc(v.value) }) {
			t.warn("the rate has only whole numbers. If it is requests in flight, give %s", paste(concurrencyRole.flag, lone.name))
		}
	}
	var questions []question
	if len(rest) > 0 && !flagged || slices.ContainsFunc(f.loads, func(k track) bool { return part.MatchString(k.name) }) {
		questions = append(questions, askOfSeries(all, all.without(latencies...)))
	} else if len(rest) > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("Left out series %s.", rest))
	}
	if o.Duration == 0 {
		f.addLoads(nil, latencyRole, latencies)
	}
	for i := range f.loads {
		k := &f.loads[i]
		if k.samples = samples[k.number-1]; k.role == latencyRole {
			questions = append(questions, k.toSeconds(t, o)...)
		}
	}
	if err := ask(questions...); err != nil {
		return nil, err
	}
	return t, (&Series{Dated: true}).generateFrom(f.loads, t, o)
}

// toSeconds takes Prometheus's own unit for granted only of a series that its label calls a latency, and that is not very long in it.
func (k *track) toSeconds(t *Trace, o *Options) []question {
	unit, longest := cmp.Or(o.DurationUnit, k.unit, time.Second), 0.0
	for i, v := range k.samples {
		if k.samples[i].value *= unit.Seconds(); !math.IsNaN(v.value) {
			longest = max(longest, v.value)
		}
	}
	k.note, t.Heeded["--duration-unit"] = " in "+unitNames[unit][0], true
	switch {
	case o.DurationUnit != 0 || k.unit != 0:
	case longest >= 60 || o.DurationColumn != "":
		return []question{askUnit("--duration-unit", k.column, fmt.Sprintf("%.4g", longest))}
	case longest >= 1:
		t.warn("%s has no unit, and was read as seconds, up to %.4g. %s", k.column, longest, giveUnit)
	}
	return nil
}

// askOfSeries offers the first metric's series or, of a histogram, those that count every request.
func askOfSeries(all, open columns) question {
	name, _, _ := strings.Cut(open[0].name, "{")
	if whole := `*le="+Inf"*`; len(open.chosen(whole)) > 0 {
		name = whole
	}
	name = cmp.Or(name, "{*}")
	return question{
		fmt.Sprintf("What does each series measure? They are %s.\nThose that a flag names or numbers are added up, and the others left out. "+
			"One that only rises is a running total. Of a histogram, only the bucket +Inf counts all requests.", all),
		append(loadAnswers(name), answer{paste(latencyRole.flag, name), "a mean latency"}),
	}
}
