package gauge

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

const (
	// maxParsed bounds the lines that go to the parser, which allocates many times their size.
	maxParsed = 64 << 10
	// maxValue keeps a sum over any number of pods finite.
	maxValue = 1e18
)

// These end the sentence "The gauge X cannot be read: ...". None names a pod or a
// live figure, as they go into a condition.
var (
	errTooLarge      = errors.New("the reply is too large")
	errTooManySeries = fmt.Errorf("the gauges' series take more than %d KiB", maxParsed>>10)
	errMalformed     = errors.New("the reply is not in Prometheus' text format")
	errAbsent        = errors.New("the reply does not have it")
	errUnmatched     = errors.New("none of its series has such labels")
)

// reply is those metric families of a pod's reply that are named like a wanted gauge.
type reply map[string]*dto.MetricFamily

// readReply reads at most limit bytes. It parses only the lines about the
// selectors' names: the rest, mostly histograms, is nearly all of a reply.
func readReply(body io.Reader, limit int64, selectors []Selector) (reply, error) {
	var wanted bytes.Buffer
	limited := &io.LimitedReader{R: body, N: limit + 1}
	lines := bufio.NewScanner(limited)
	lines.Buffer(nil, int(limit)+2)
	for lines.Scan() {
		if !concerns(lines.Bytes(), selectors) {
			continue
		}
		if wanted.Len()+len(lines.Bytes()) > maxParsed {
			return nil, errTooManySeries
		}
		wanted.Write(bytes.TrimSpace(lines.Bytes()))
		wanted.WriteByte('\n')
	}
	if limited.N == 0 {
		return nil, errTooLarge
	}
	if err := lines.Err(); err != nil {
		return nil, describe(err)
	}
	return parse(&wanted)
}

func parse(text io.Reader) (r reply, err error) {
	// The text is a tenant's, and a panic in the parser would end every tenant's scaling.
	defer func() {
		if recover() != nil {
			r, err = nil, errMalformed
		}
	}()
	parser := expfmt.NewTextParser(model.LegacyValidation)
	if r, err = parser.TextToMetricFamilies(text); err != nil {
		return nil, errMalformed
	}
	return r, nil
}

// concerns reports whether a line is a sample or the type of a metric with the stem of a selector's name.
func concerns(line []byte, selectors []Selector) bool {
	name := bytes.TrimPrefix(bytes.TrimLeft(line, " \t"), []byte("# TYPE "))
	for i := range selectors {
		wanted := stem(selectors[i].Name)
		if len(name) > len(wanted) && string(name[:len(wanted)]) == wanted {
			if end := bytes.IndexAny(name, "{ \t"); end >= 0 && stem(string(name[:end])) == wanted {
				return true
			}
		}
	}
	return false
}

// stem is a name without the suffix that a counter, a histogram or a summary gives its series.
func stem(name string) string {
	for _, suffix := range [...]string{"_total", "_count", "_sum", "_bucket"} {
		if before, ok := strings.CutSuffix(name, suffix); ok {
			return before
		}
	}
	return name
}

// value sums the series that s picks.
func (r reply) value(s Selector) (float64, error) {
	family, err := r.gauge(s.Name)
	if err != nil {
		return 0, err
	}
	picked := slices.DeleteFunc(slices.Clone(family.GetMetric()), func(m *dto.Metric) bool { return !s.picks(m.GetLabel()) })
	if len(picked) == 0 {
		return 0, errUnmatched
	}
	var sum float64
	for _, series := range picked {
		// A series is of one type, and the other reads as 0.
		value := series.GetGauge().GetValue() + series.GetUntyped().GetValue()
		switch {
		case math.IsNaN(value):
			return 0, errors.New("it is NaN")
		case value < 0:
			return 0, errors.New("it is negative")
		case value > maxValue:
			return 0, errors.New("it is infinite, or nearly")
		}
		sum += value
	}
	return sum, nil
}

// gauge returns the family of a name. One with no type counts as a gauge, unless it is named as counters are.
func (r reply) gauge(name string) (*dto.MetricFamily, error) {
	for _, related := range []string{name, stem(name), name + "_total"} {
		family, found := r[related]
		if !found {
			continue
		}
		kind := family.GetType()
		if kind == dto.MetricType_UNTYPED && strings.HasSuffix(related, "_total") {
			kind = dto.MetricType_COUNTER
		}
		if kind != dto.MetricType_GAUGE && kind != dto.MetricType_UNTYPED {
			return nil, fmt.Errorf("it is a %s, not a gauge", strings.ToLower(kind.String()))
		}
		if related == name {
			return family, nil
		}
	}
	return nil, errAbsent
}
