package trace

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
)

// filter is one --where.
type filter struct {
	field   string
	pattern *regexp.Regexp
	negated bool
	column  column
	seen    values
}

// filters keeps the rows that all of its members keep.
type filters struct {
	all     []filter
	dropped int
}

func parseFilters(texts []string) (filters, error) {
	var fs filters
	for _, text := range texts {
		field, value, ok := strings.Cut(text, "=")
		field, negated := strings.CutSuffix(field, "!")
		if field = strings.TrimSpace(field); !ok || field == "" {
			return fs, fmt.Errorf("--where %s: use FIELD=VALUE or FIELD!=VALUE, as in 'authority=shop.*'", display.Quote(text))
		}
		value = strings.ToValidUTF8(strings.TrimSpace(strings.TrimPrefix(value, "=")), "\ufffd")
		pattern := "(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(value), `\*`, ".*") + "$"
		fs.all = append(fs.all, filter{field: field, pattern: regexp.MustCompile(pattern), negated: negated})
	}
	return fs, nil
}

// bind finds each filter's column.
func (fs *filters) bind(f *fields) error {
	for i := range fs.all {
		w := &fs.all[i]
		if w.column = first(whereRole.find(f.names, w.field)); !w.column.found() {
			return fmt.Errorf("%s; the columns are %s", whereRole.lack(w.field), f.list())
		}
	}
	return nil
}

func (fs *filters) keep(cells []string) bool {
	for i := range fs.all {
		w := &fs.all[i]
		if value := w.column.of(cells); w.pattern.MatchString(value) == w.negated {
			w.seen.add(value)
			fs.dropped++
			return false
		}
	}
	return true
}

// explain says why no row is left.
func (fs *filters) explain() error {
	var found []string
	for _, w := range fs.all {
		if len(w.seen) > 0 {
			found = append(found, fmt.Sprintf("%s is %s", w.column.label, w.seen))
		}
	}
	return fmt.Errorf("--where leaves no row: %s", strings.Join(found, "; "))
}

// values is the first few that a column has.
type values []string

const mostValues = 5

func (v *values) add(value string) {
	if len(*v) <= mostValues && !slices.Contains(*v, value) {
		*v = append(*v, value)
	}
}

func (v values) String() string {
	var quoted []string
	for _, value := range v {
		quoted = append(quoted, display.Quote(value))
	}
	if len(v) > mostValues {
		quoted[mostValues] = "..."
	}
	return strings.Join(quoted, ", ")
}
