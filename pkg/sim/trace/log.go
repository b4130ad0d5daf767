package trace

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"strings"
)

// record is one entry of a log.
type record struct {
	line int
	// stamp is the time before the line, if there is one.
	stamp, text string
}

// records returns the next one, or io.EOF.
type records func() (record, error)

// logLines returns a record for each line that is not blank.
func logLines(text *bufio.Reader) records {
	line := 0
	return func() (record, error) {
		for {
			content, err := text.ReadString('\n')
			if line++; err != nil && (content == "" || !errors.Is(err, io.EOF)) {
				return record{}, err
			}
			// Joining files leaves their byte-order marks at the start of lines.
			if content = strings.TrimSpace(strings.TrimPrefix(content, "\ufeff")); content != "" {
				return withoutPrefixes(line, content), nil
			}
		}
	}
}

// withoutPrefixes takes off whatever kubectl or the container runtime put first.
func withoutPrefixes(line int, text string) record {
	var stamp string
	if word, rest, ok := strings.Cut(text, " "); ok && strings.HasPrefix(word, "[pod/") {
		text = rest
	}
	if word, rest, ok := strings.Cut(text, " "); ok && strings.IndexByte(word, 'T') == len("2006-01-02") && startsWithDigit(word) {
		stamp, text = word, rest
	}
	return record{line, stamp, strings.TrimPrefix(strings.TrimPrefix(text, "stdout F "), "stderr F ")}
}

// visit passes on each of the record's values. Text of no known form has none.
func (r record) visit(take func(name []byte, value string)) (err error) {
	var names, cells []string
	if strings.HasPrefix(r.text, "{") {
		err = visitJSON(r.text, take)
	} else if names, cells = textCells(r.text); names == nil {
		return nil
	}
	for i, name := range names {
		take([]byte(name), cells[i])
	}
	if r.stamp != "" {
		take([]byte(stampField), r.stamp)
	}
	return err
}

// findFields takes them from the first record of a known form, or else from the first that has all that is needed.
// It returns errNothing if no record has a field.
func findFields(head records, o *Options) (best *fields, fault error) {
	var closest miss
	for best == nil || best.form.name == "" {
		r, err := head()
		if err != nil && closest.best == nil && !errors.Is(err, io.EOF) {
			return nil, err
		} else if err != nil {
			break // The head may end anywhere, and a true error is met again.
		}
		var names, cells []string
		err = r.visit(func(name []byte, value string) { names, cells = append(names, string(name)), append(cells, value) })
		if err != nil {
			return nil, atLine(r.line, err)
		} else if names == nil {
			continue
		}
		all := columnsOf(names[:min(len(names), maxColumns)])
		f, err := matchFields(all, formOf(all, cells), o)
		if closest.consider(r.line, f); len(f.lacks) == 0 && (best == nil || f.form.name != "") {
			best, fault = f, atLine(r.line, err)
		}
	}
	if best == nil {
		return nil, closest.explain()
	}
	return best, fault
}

// openLog makes rows of the records that are of a request.
func openLog(head, all records, o *Options) (*table, error) {
	f, err := findFields(head, o)
	if err != nil {
		return nil, err
	}
	numbers := map[string]int{}
	for _, c := range f.all {
		numbers[c.name] = c.number
	}
	needed := slices.Concat(columns{f.time, f.end, f.duration}, f.all.named(f.form.duration), f.all.named(f.form.request)).where(column.found)
	s := &table{fields: f}
	s.next = func() (row, error) {
		cells := make([]string, len(f.all)+1) // The first takes the values that have no column.
		for ; ; s.skipped++ {
			r, err := all()
			if err != nil {
				return row{}, err
			}
			err = r.visit(func(name []byte, value string) { cells[numbers[string(name)]] = value })
			if err != nil || !slices.ContainsFunc(needed, func(c column) bool { return cells[c.number] == "" || cells[c.number] == "-" }) {
				return row{r.line, len(r.text), cells[1:]}, atLine(r.line, err)
			}
			clear(cells)
		}
	}
	return s, nil
}
