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
	column  column
	pattern *regexp.Regexp
	negated bool
	seen    values
}

// filters keeps the rows that all of its members keep.
type filters struct {
	all     []filter
	dropped int
}

func parseFilters(all columns, texts ...string) (fs filters, _ error) {
	for _, text := range texts {
		field, value, ok := strings.Cut(text, "=")
		field, negated := strings.CutSuffix(field, "!")
		if !ok || strings.TrimSpace(field) == "" {
			return fs, fmt.Errorf("--where %.80q: use FIELD=VALUE or FIELD!=VALUE, as in 'authority=shop.*'", text)
		}
		c := all.chosen(field).first()
		if !c.found() {
			return fs, fmt.Errorf("no column is %.80q (--where); the columns are %s", field, all)
		}
		fs.all = append(fs.all, filter{column: c, pattern: glob(strings.TrimSpace(strings.TrimPrefix(value, "="))), negated: negated})
	}
	return fs, nil
}

// glob matches the whole of a text, with * for any part of it.
func glob(text string) *regexp.Regexp {
	return regexp.MustCompile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(text, "\ufffd")), `\*`, ".*") + "$")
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

// key tells apart the rows that are kept, by the fields that were asked for.
func (fs *filters) key(cells []string) (key string) {
	for _, w := range fs.all {
		if !w.negated {
			key += w.column.of(cells) + "\n"
		}
	}
	return key
}

// explain says why no row is left, by the last filter that any row came to.
func (fs *filters) explain() (err error) {
	for _, w := range fs.all {
		if w.seen != nil {
			err = fmt.Errorf("--where leaves no row: %s is %s", w.column, w.seen)
		}
	}
	return err
}

// values is the first few that a column has.
type values []string

func (v *values) add(value string) {
	if len(*v) < 6 && !slices.Contains(*v, value) {
		*v = append(*v, value)
	}
}

func (v values) String() string {
	shown := slices.Clone(v)
	for i, value := range v {
		shown[i] = fmt.Sprintf(`"%.200s"`, display.Printable(value))
	}
	if len(v) > 5 {
		shown[5] = "..."
	}
	return strings.Join(shown, ", ")
}
