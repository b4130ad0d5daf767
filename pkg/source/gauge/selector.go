// Package gauge reads an app's own Prometheus gauges and histograms from its pods.
package gauge

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/model"

	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
)

// maxPatternSize bounds the time that a regular expression takes for each byte of a label.
const maxPatternSize = 256

// Selector picks series of one gauge, as in PromQL: name{label="value", other=~"a|b"}.
type Selector struct {
	Name     string
	matchers []matcher
}

type matcher struct {
	label, operator, value string
	// pattern is nil unless the operator is =~ or !~.
	pattern *regexp.Regexp
}

// matcherForm takes a value in any of PromQL's quotes, or in none: a shell often eats them.
var matcherForm = regexp.MustCompile(`^\s*([a-zA-Z_]\w*)\s*(=~|!~|!=|==?)\s*` +
	`("(?:[^"\\]|\\.)*"|'[^']*'|` + "`[^`]*`" + `|[^\s,"'{}=~]+)\s*(?:,|$)`)

// ParseSelector reads a name with optional label matchers.
func ParseSelector(text string) (Selector, error) {
	name, rest, braced := strings.Cut(strings.TrimSpace(text), "{")
	s := Selector{Name: strings.TrimSpace(name)}
	if !model.LegacyValidation.IsValidMetricName(s.Name) {
		return s, fmt.Errorf("%s is not the name of a metric, which has only letters, digits, underscores and colons", display.Quote(s.Name))
	}
	rest, closed := strings.CutSuffix(rest, "}")
	if braced && !closed {
		return s, fmt.Errorf("the matchers of %s do not end with }", s.Name)
	}
	for strings.TrimSpace(rest) != "" {
		parts := matcherForm.FindStringSubmatch(rest)
		if parts == nil {
			return s, fmt.Errorf(`%s is not a matcher such as label="value"`, display.Quote(strings.TrimSpace(rest)))
		}
		m, err := newMatcher(parts[1], parts[2], parts[3])
		if err != nil {
			return s, fmt.Errorf("in the matcher of %s, %w", parts[1], err)
		}
		s.matchers, rest = append(s.matchers, m), rest[len(parts[0]):]
	}
	slices.SortStableFunc(s.matchers, func(a, b matcher) int { return strings.Compare(a.label, b.label) })
	return s, nil
}

func newMatcher(label, operator, value string) (m matcher, err error) {
	m = matcher{label: label, operator: strings.Replace(operator, "==", "=", 1), value: value}
	switch value[0] {
	case '"', '`':
		if m.value, err = strconv.Unquote(value); err != nil {
			return m, errors.New(`the value has a bad escape: write a backslash as \\`)
		}
	case '\'':
		m.value = value[1 : len(value)-1]
	}
	if strings.HasSuffix(operator, "~") {
		m.pattern, err = compile(m.value)
	}
	return m, err
}

// compile anchors a pattern at both ends, as Prometheus does.
func compile(pattern string) (*regexp.Regexp, error) {
	tree, err := syntax.Parse(pattern, syntax.Perl|syntax.DotNL)
	if err != nil {
		return nil, fmt.Errorf("%s is not a regular expression", display.Quote(pattern))
	}
	if program, err := syntax.Compile(tree.Simplify()); err != nil || len(program.Inst) > maxPatternSize {
		return nil, errors.New("the regular expression is too large")
	}
	return regexp.Compile("^(?:" + tree.String() + ")$")
}

// String is the same for every way of typing a Selector, and ParseSelector reads it.
func (s Selector) String() string {
	if len(s.matchers) == 0 {
		return s.Name
	}
	parts := make([]string, len(s.matchers))
	for i, m := range s.matchers {
		parts[i] = m.label + m.operator + strconv.Quote(m.value)
	}
	return s.Name + "{" + strings.Join(parts, ",") + "}"
}

func (s Selector) picks(labels []*dto.LabelPair) bool {
	return !slices.ContainsFunc(s.matchers, func(m matcher) bool { return !m.matches(labels) })
}

// matches takes an absent label to be empty, as Prometheus does.
func (m matcher) matches(labels []*dto.LabelPair) bool {
	var value string
	for _, pair := range labels {
		if pair.GetName() == m.label {
			value = pair.GetValue()
		}
	}
	same := value == m.value
	if m.pattern != nil {
		same = m.pattern.MatchString(value)
	}
	return same != strings.HasPrefix(m.operator, "!")
}
