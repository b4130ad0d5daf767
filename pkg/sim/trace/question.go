package trace

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
)

// question is a doubt, with the flags that settle it in each way.
type question struct {
	text    string
	answers []answer
}

type answer struct{ flags, meaning string }

// ask returns one error for all the questions, or nil if there are none.
func ask(questions ...question) error {
	if len(questions) == 0 {
		return nil
	}
	var text strings.Builder
	text.WriteString("this can be read in more than one way. Add the flags that fit.")
	for _, q := range questions {
		text.WriteString("\n" + q.text)
		for _, a := range q.answers {
			fmt.Fprintf(&text, "\n    %-32s  # %s", a.flags, a.meaning)
		}
	}
	return errors.New(text.String())
}

var shellWord = regexp.MustCompile(`^[\w@.:/=-]+$`)

// paste is a flag as a shell takes it.
func paste(flag, value string) string {
	if !shellWord.MatchString(value) {
		value = "'" + strings.ReplaceAll(display.Printable(value), "'", `'\''`) + "'"
	}
	return flag + " " + value
}

func askUnit(flag string, c column, example string, more ...answer) question {
	units := []answer{{flag + " s", "seconds"}, {flag + " ms", "milliseconds"}, {flag + " us", "microseconds"}, {flag + " ns", "nanoseconds"}}
	return question{fmt.Sprintf("What is the unit of %s, as in %s?", c, display.Quote(example)), append(units, more...)}
}

func loadAnswers(name string) []answer {
	return []answer{
		{paste(rateRole.flag, name), "requests a second"},
		{paste(countRole.flag, name), "requests in each step"},
		{paste(counterRole.flag, name), "a running total of requests"},
		{paste(concurrencyRole.flag, name), "requests in flight"},
	}
}

func (t *table) requestAnswers() []answer {
	return []answer{
		{paste(endRole.flag, t.time.name), "a row is a request that ended then, as in most logs"},
		{paste(arrivalRole.flag, t.time.name), "a row is a request that arrived then"},
	}
}

// askOfRows offers the column that is likeliest to be the load, with any that share its unit.
func (t *table) askOfRows(sample []row) question {
	numeric := t.others().where(func(c column) bool {
		return slices.ContainsFunc(sample, func(r row) bool { return quantity.MatchString(c.of(r.cells)) })
	})
	likely := slices.Concat(rateRole.find(numeric), countRole.find(numeric), numeric).first()
	var answers []answer
	if likely.found() {
		answers = loadAnswers(likely.name)
	}
	for _, c := range numeric.without(likely).where(func(c column) bool { return c.unit != 0 && c.unit == likely.unit }) {
		answers[0].flags += " " + paste(rateRole.flag, c.name)
	}
	return question{
		fmt.Sprintf("Is a row a step of a series, or one request? Repeat a flag to add up several columns. They are %s.", t.all),
		append(answers, t.requestAnswers()...),
	}
}

// askOfRepeats offers each column of text as the one that tells apart the rows of one time.
func (t *table) askOfRepeats(first row) error {
	q := question{text: "A series has one row at a time, and this has several. Choose by the column that tells them apart, with --where."}
	for _, c := range t.others().where(func(c column) bool { return c.of(first.cells) != "" && !quantity.MatchString(c.of(first.cells)) }) {
		q.answers = append(q.answers, answer{paste("--where", c.name+"=*"), "all of them, added up"}, answer{paste("--where", c.name+"="+c.of(first.cells)), "only these"})
	}
	return ask(q)
}
