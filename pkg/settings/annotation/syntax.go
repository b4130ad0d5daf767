package annotation

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"knative.dev/serving/pkg/apis/autoscaling"

	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

const (
	// maxAmount bounds a count of pods or a percentage. It is far above any
	// real use, and low enough to catch a key held down.
	maxAmount = 1_000_000
	// maxRules bounds the work of one decision.
	maxRules = 8
	// maxLoad bounds a target or a burst capacity.
	maxLoad = 1e9
)

// ParseBuffer reads the syntax of scale-buffer, wherever it was written. An
// error names a form that works.
func ParseBuffer(text string) (rules.Buffer, error) {
	buffer, err := parseBounded(text, parseBuffer)
	if err != nil {
		return buffer, fmt.Errorf("%s is not valid: %w. Write, for example, %s", display.Quote(text), err, keyBuffer.example)
	}
	return buffer, nil
}

func parseBuffer(text string) (rules.Buffer, error) {
	if text, _ = cutCall(tidy(text), "max"); text == "" {
		return rules.Buffer{}, errEmpty
	}
	var buffer rules.Buffer
	seen := map[bool]bool{}
	for term := range strings.SplitSeq(text, ",") {
		n, percent, err := parseAmount(term, 0)
		switch {
		case err != nil:
			return rules.Buffer{}, err
		case seen[percent]:
			return rules.Buffer{}, errors.New("it takes at most one count and one percentage")
		case percent:
			buffer.Percent = n
		default:
			buffer.Pods = n
		}
		seen[percent] = true
	}
	return buffer, nil
}

// parseAmount reads "4", "4 pods" or "10%".
func parseAmount(text string, least int32) (n int32, percent bool, err error) {
	text, percent = cutSuffix(strings.TrimSpace(text), "%")
	if !percent {
		text, _ = cutSuffix(text, "pods", "pod")
	}
	n, err = whole(least, maxAmount)(text)
	return n, percent, err
}

func parseIdleTimeout(text string) (time.Duration, error) {
	if tidy(text) == "never" {
		return 0, nil
	}
	// Zero could mean "at once" as well as "never", so it is refused.
	return duration(time.Second, 30*day)(text)
}

var rangeSeparator = regexp.MustCompile(`-|\.\.|to`)

// parseRange leaves Aim at the middle.
func parseRange(text string) (rules.Range, error) {
	edges := rangeSeparator.Split(tidy(text), -1)
	if len(edges) != 2 {
		return rules.Range{}, errors.New("it takes two percentages, the low edge and the high edge")
	}
	low, err := percentage(0, 100)(edges[0])
	if err != nil {
		return rules.Range{}, err
	}
	high, err := percentage(0, 100)(edges[1])
	switch {
	case err != nil:
		return rules.Range{}, err
	case low >= high:
		return rules.Range{}, errors.New("the first edge must be below the second")
	case high <= 1:
		return rules.Range{}, errors.New("the edges are percentages, not fractions")
	}
	return rules.Range{Low: low / 100, High: high / 100, Aim: (low + high) / 200}, nil
}

var fromPeak = regexp.MustCompile(`[\s,]*from[\s_-]*(the\s+)?peak$`)

func parseVelocity(text string) (rules.Velocity, error) {
	var v rules.Velocity
	switch text = tidy(text); text {
	case "":
		return v, errEmpty
	case "disabled":
		return rules.Velocity{Disabled: true}, nil
	}
	if at := fromPeak.FindStringIndex(text); at != nil {
		text, v.FromPeak = text[:at[0]], true
	}
	if strings.Contains(text, "peak") {
		return rules.Velocity{}, errors.New(`"from peak" goes once, at the very end, and holds for every rule`)
	}
	if text, v.Smallest = cutCall(text, "min"); !v.Smallest {
		text, _ = cutCall(text, "max")
	}
	for term := range strings.SplitSeq(text, ",") {
		rule, err := parseRule(term)
		if err != nil {
			return rules.Velocity{}, err
		}
		v.Rules = append(v.Rules, rule)
	}
	if len(v.Rules) > maxRules {
		return rules.Velocity{}, fmt.Errorf("it takes at most %d rules", maxRules)
	}
	return v, nil
}

// parseRule reads "4/15s", "10% per 1m" or "4/min".
func parseRule(text string) (rule rules.Rule, err error) {
	amount, period, ok := strings.Cut(strings.Replace(text, " per ", "/", 1), "/")
	if !ok {
		return rule, errors.New("each rule is an amount, a slash and a period")
	}
	if rule.Amount, rule.Percent, err = parseAmount(amount, 1); err != nil {
		return rule, err
	}
	if period = strings.TrimSpace(period); units[period] != 0 {
		period = "1" + period
	}
	rule.Period, err = duration(time.Second, day)(period)
	return rule, err
}

func parseMetric(text string) (observe.Metric, error) {
	switch tidy(text) {
	case "", autoscaling.Concurrency:
		return observe.Concurrency, nil
	case autoscaling.RPS:
		return observe.RPS, nil
	case autoscaling.CPU:
		return observe.CPU, nil
	}
	return 0, errors.New("this class has no such metric")
}

func parseBurstCapacity(text string) (float64, error) {
	n, err := number(-1, maxLoad)(text)
	if err == nil && n < 0 && n != -1 {
		return 0, errors.New("the only negative value is -1")
	}
	return n, err
}
