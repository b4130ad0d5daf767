package annotation

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"knative.dev/serving/pkg/apis/autoscaling"

	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/source/gauge"
)

// ExtraMetricsKey lists the measures that a Revision scales on beside its metric.
const ExtraMetricsKey = Prefix + "extra-metrics"

const (
	maxMeasures = 4
	// maxMeasuresBytes leaves each measure room for a model's name in a matcher.
	maxMeasuresBytes = maxMeasures * maxValueBytes
	// maxTarget is a petabyte, for a gauge of bytes.
	minTarget, maxTarget = 1e-6, 1e15
)

var keyExtraMetrics = define(ours, `"cpu=70%", "memory=512Mi" or "memory=80%, vllm:num_requests_waiting=4"`, ExtraMetricsKey).
	withRoom(maxMeasuresBytes)

// extraMetrics leaves out cpu where that is the metric already.
func (r *reader) extraMetrics(metric observe.Metric) []observe.Measure {
	measures, _ := read(r, keyExtraMetrics, parseMeasures)
	return slices.DeleteFunc(measures, func(m observe.Measure) bool {
		twice := metric == observe.CPU && m.Name == observe.CPUName
		if twice {
			r.warn(keyExtraMetrics, "has no effect on cpu, which is the metric: %s sets its target", keyTarget.name)
		}
		return twice
	})
}

// typography undoes what documents do to quotes. Unlike tidy it keeps letter case, which counts in a gauge's name.
var typography = strings.NewReplacer("“", `"`, "”", `"`, "‘", "'", "’", "'")

// measureForm is a name, any matchers, and a target up to the next comma, semicolon or line.
var measureForm = regexp.MustCompile(`^([^{=,;\n]*(?:\{(?:"(?:[^"\\]|\\.)*"|'[^']*'|[^"'}])*\})?) *=([^,;\n]*)`)

func parseMeasures(text string) ([]observe.Measure, error) {
	var measures []observe.Measure
	text = typography.Replace(strings.Map(func(r rune) rune {
		if r == '\n' {
			return r
		}
		return plainRune(r)
	}, text))
	for {
		if text = strings.TrimLeft(text, ",; \n"); text == "" {
			break
		}
		parts := measureForm.FindStringSubmatch(text)
		if parts == nil {
			return nil, fmt.Errorf("%s is not a measure, an equals sign and a target", display.Quote(strings.TrimSpace(text)))
		}
		m, err := parseMeasure(strings.TrimSpace(parts[1]), tidy(parts[2]))
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(measures, func(other observe.Measure) bool { return other.Name == m.Name }) {
			return nil, fmt.Errorf("%s is there twice", display.Bare(m.Name))
		}
		measures, text = append(measures, m), text[len(parts[0]):]
	}
	switch {
	case len(measures) == 0:
		return nil, errEmpty
	case len(measures) > maxMeasures:
		return nil, fmt.Errorf("it has %d measures, and the most is %d", len(measures), maxMeasures)
	}
	return measures, nil
}

func parseMeasure(name, target string) (m observe.Measure, err error) {
	selector, err := gauge.ParseSelector(name)
	if err != nil {
		return m, err
	}
	switch m.Name = strings.ToLower(selector.Name); {
	case m.Name == autoscaling.Concurrency || m.Name == autoscaling.RPS:
		return m, fmt.Errorf("%s can only be the %s", m.Name, keyMetric.name)
	case m.Name != observe.CPUName && m.Name != observe.MemoryName:
		m.Name = selector.String()
		m.Target, err = parseGaugeTarget(target)
	case selector.String() != selector.Name:
		return m, fmt.Errorf("%s has no labels to match", m.Name)
	case m.Name == observe.CPUName:
		m.Unit, m.Target, err = parseCPUTarget(target)
	default:
		m.Unit, m.Target, err = parseMemoryTarget(target)
	}
	if err != nil {
		return m, fmt.Errorf("in the target of %s, %w", display.Bare(selector.Name), err)
	}
	return m, nil
}

// parseCPUTarget takes a bare number as a percentage, unless it could as well be cores.
func parseCPUTarget(text string) (observe.Unit, float64, error) {
	if amount, ok := cutSuffix(text, "m"); ok {
		millicores, err := number(1, 1e6)(amount)
		return observe.Millicores, millicores, err
	}
	if n, err := number(0.001, 9.999)(text); err == nil {
		return 0, 0, fmt.Errorf("%s could be cores or a percentage: write %.0fm, or a number with %%", plain(n), n*1000)
	}
	percent, err := percentage(1, maxPercentTarget)(text)
	return observe.Percent, percent, err
}

// parseMemoryTarget takes a bare number as a percentage, unless it could as well be the HPA class's mebibytes.
func parseMemoryTarget(text string) (observe.Unit, float64, error) {
	if amount, factor := cutSize(text); factor > 1 {
		n, err := number(minTarget, maxTarget)(amount)
		if err == nil && (n*factor < 1e6 || n*factor > maxTarget) {
			err = errors.New("the size must be from 1M to 1000T")
		}
		return observe.Bytes, n * factor, err
	}
	if n, err := number(observe.FullRequest+1, maxTarget)(text); err == nil {
		return 0, 0, fmt.Errorf("%s needs a unit, such as Mi or %%", plain(n))
	}
	percent, err := percentage(1, maxPercentTarget)(text)
	return observe.Percent, percent, err
}

// parseGaugeTarget allows only binary sizes: in a Kubernetes quantity, m is a thousandth.
func parseGaugeTarget(text string) (float64, error) {
	if amount, ok := cutSuffix(text, "%"); ok {
		if n, err := number(minTarget, maxTarget)(amount); err == nil {
			return 0, fmt.Errorf("a percentage is in doubt: write %.6g if the gauge runs to 1, and %s if it runs to 100", n/100, plain(n))
		}
	}
	amount, factor := cutSize(text)
	if !strings.Contains(text, "i") {
		amount, factor = text, 1
	}
	n, err := number(minTarget, maxTarget)(amount)
	return n * factor, err
}

var sizes = map[string]float64{
	"k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12,
	"ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30, "ti": 1 << 40,
}

// cutSize removes a unit of size from tidy text, and returns its bytes; 1 if there is none.
func cutSize(text string) (amount string, factor float64) {
	amount = strings.TrimRightFunc(text, unicode.IsLetter)
	if factor, ok := sizes[strings.TrimSuffix(text[len(amount):], "b")]; ok {
		return amount, factor
	}
	return text, 1
}
