package trace

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
)

const maxReply = 64 << 20

var (
	prometheusReply = regexp.MustCompile(`^\s*\{[^\[]*"(resultType|errorType)"\s*:`)
	counterName     = regexp.MustCompile(`_(total|count|sum|bucket)$`)
)

// DecodeReply returns the series of a reply to Prometheus's query_range.
func DecodeReply(r io.Reader) (model.Matrix, error) {
	var reply struct {
		Error string
		Data  struct {
			ResultType string
			Result     json.RawMessage
		}
	}
	if err := json.NewDecoder(io.LimitReader(r, maxReply)).Decode(&reply); err != nil {
		return nil, fmt.Errorf("the reply is not JSON of up to %d MiB: %w", maxReply>>20, err)
	}
	switch {
	case reply.Error != "":
		return nil, fmt.Errorf("the reply is an error: %.500s", reply.Error)
	case reply.Data.ResultType != "matrix":
		return nil, fmt.Errorf("the reply has the resultType %s, and no history: use /api/v1/query_range", display.Quote(reply.Data.ResultType))
	}
	var matrix model.Matrix
	if err := json.Unmarshal(reply.Data.Result, &matrix); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(matrix, func(s *model.SampleStream) bool { return s == nil }), nil
}

// measureOf goes by a label whose value is "latency" or "concurrency", or by the name. All else is a rate.
func measureOf(labels model.Metric) string {
	name := string(labels[model.MetricNameLabel])
	for _, measure := range []string{"latency", "concurrency"} {
		if slices.Contains(slices.Collect(maps.Values(labels)), model.LabelValue(measure)) || strings.Contains(name, measure) {
			return measure
		}
	}
	return "rate"
}

// readReply adds up the rates of a reply, and its concurrencies.
func readReply(r io.Reader, o Options) (*Trace, error) {
	matrix, err := DecodeReply(r)
	if err != nil {
		return nil, err
	}
	if matrix, err = filterSeries(matrix, o.Where); err != nil {
		return nil, err
	}
	unit, err := flagUnit("--duration-unit", o.DurationUnit)
	if err != nil {
		return nil, err
	}
	unit = cmp.Or(unit, time.Second)
	points, counts := map[model.Time]Point{}, map[string]int{}
	for _, series := range matrix {
		if name := series.Metric[model.MetricNameLabel]; counterName.MatchString(string(name)) {
			return nil, fmt.Errorf("%s is a counter: query its rate(), as in sum(rate(%[1]s[1m]))", display.Bare(string(name)))
		}
		measure := measureOf(series.Metric)
		counts[measure]++
		for _, sample := range series.Values {
			p, ok := points[sample.Timestamp]
			if !ok {
				p = NewPoint(time.Duration(sample.Timestamp.UnixNano()))
			}
			p.add(measure, float64(sample.Value), unit)
			points[sample.Timestamp] = p
		}
	}
	if counts["latency"] > 1 {
		return nil, errors.New("the reply has several series of latency, which cannot be added up: query one, or choose with --where")
	}
	t := &Trace{Form: "a Prometheus range reply"}
	for _, m := range [][2]string{{"rate", " a second"}, {"concurrency", ""}, {"latency", " in " + unitName(unit)}} {
		if counts[m[0]] > 0 {
			t.Fields = append(t.Fields, fmt.Sprintf("%s%s from %d series", m[0], m[1], counts[m[0]]))
		}
	}
	if o.Duration > 0 {
		t.Fields = append(t.Fields, "latency from --duration")
	}
	s := Series{Points: slices.Collect(maps.Values(points)), Dated: true}
	return t, s.Generate(t, o)
}

func (p *Point) add(measure string, value float64, latencyUnit time.Duration) {
	sum := &p.Rate
	switch {
	case math.IsNaN(value) || math.IsInf(value, 0):
		return
	case measure == "latency":
		sum, value = &p.Latency, value*latencyUnit.Seconds()
	case measure == "concurrency":
		sum = &p.Concurrency
	}
	if math.IsNaN(*sum) {
		*sum = 0
	}
	*sum += value
}

// filterSeries applies --where to labels.
func filterSeries(matrix model.Matrix, where []string) (model.Matrix, error) {
	fs, err := parseFilters(where)
	if err != nil {
		return nil, err
	}
	for i := range fs.all {
		fs.all[i].column = column{index: i, label: display.Bare(fs.all[i].field)}
	}
	matrix = slices.DeleteFunc(matrix, func(s *model.SampleStream) bool {
		var cells []string
		for _, w := range fs.all {
			cells = append(cells, string(s.Metric[model.LabelName(w.field)]))
		}
		return !fs.keep(cells)
	})
	switch {
	case len(matrix) > 0:
		return matrix, nil
	case fs.dropped > 0:
		return nil, fs.explain()
	}
	return nil, errors.New("the reply has no series")
}
