package trace

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// maxLogPreamble is how many records may come before a log's first request.
const maxLogPreamble = 5000

// logLine finds a line of JSON or of Envoy's text, after whatever kubectl or the container runtime put first.
var logLine = regexp.MustCompile(`(?m)^(\[pod/\S+\] )?(\d{4}-\S+ )?(std(out|err) F )?[ \t]*(\{\s*"|\[\d{4}-\S+\] ")`)

// record is one entry of a log.
type record struct {
	line int
	// stamp is the time before the line, if there is one.
	stamp string
	text  []byte
}

func (r *record) isJSON() bool { return bytes.HasPrefix(r.text, []byte("{")) }

// logLines returns a record for each line that is not blank.
func logLines(text *bufio.Reader) func() (record, error) {
	line := 0
	return func() (record, error) {
		for {
			content, err := text.ReadBytes('\n')
			if line++; err != nil && (len(content) == 0 || !errors.Is(err, io.EOF)) {
				return record{}, err
			}
			// Joining files leaves their byte-order marks at the start of lines.
			if content = bytes.TrimSpace(bytes.TrimPrefix(content, []byte("\ufeff"))); len(content) > 0 {
				return withoutPrefixes(line, content), nil
			}
		}
	}
}

func withoutPrefixes(line int, text []byte) record {
	r := record{line: line, text: text}
	if word, rest, ok := bytes.Cut(r.text, []byte(" ")); ok && bytes.HasPrefix(word, []byte("[pod/")) {
		r.text = rest
	}
	if word, rest, ok := bytes.Cut(r.text, []byte(" ")); ok && bytes.IndexByte(word, 'T') == len("2006-01-02") && startsWithDigit(string(word[:1])) {
		r.stamp, r.text = string(word), rest
	}
	r.text = bytes.TrimPrefix(bytes.TrimPrefix(r.text, []byte("stdout F ")), []byte("stderr F "))
	return r
}

// openLog takes the fields from the first record of a known form, or else from the first that has all that is needed.
func openLog(records func() (record, error), o Options) (*source, error) {
	head, records := lookAhead(records, maxLogPreamble)
	var (
		best    *fields
		paths   [][]string
		closest miss
		fault   error
	)
	for _, r := range head {
		own, err := r.paths()
		if err != nil {
			return nil, atLine(r.line, err)
		}
		names := make([]string, len(own))
		for i, path := range own {
			names[i] = strings.Join(path, ".")
		}
		f, err := matchFields(names, formOf(logForms, names), o)
		closest.consider(r.line, f)
		if f.form != nil && f.form.untimed != "" && !f.time.found() {
			return nil, fmt.Errorf("line %d: this is %s, and %s", r.line, f.form.name, f.form.untimed)
		}
		if len(f.lacks) == 0 && (best == nil || f.form != nil) {
			best, paths, fault = f, own, atLine(r.line, err)
		}
		if best != nil && best.form != nil {
			break
		}
	}
	if best == nil {
		if _, err := records(); len(head) == 0 && !errors.Is(err, io.EOF) {
			return nil, err
		}
		return nil, closest.explain()
	}
	if fault != nil {
		return nil, fault
	}
	return newLogSource(best, paths, records, o)
}

func newLogSource(f *fields, paths [][]string, records func() (record, error), o Options) (*source, error) {
	s := &source{fields: f, format: "JSON", headerLine: 1}
	if err := s.filterBy(o.Where); err != nil {
		return nil, err
	}
	// A record that lacks any of needed is not of a request.
	needed := []column{f.time, f.end, f.duration}
	if f.form != nil {
		needed = append(needed, f.named(f.form.duration), f.named(f.form.request))
	}
	needed = slices.DeleteFunc(needed, func(c column) bool { return !c.found() })
	wanted := append(slices.Clone(needed), f.date, f.rate, f.concurrency, f.service())
	for _, w := range s.where.all {
		wanted = append(wanted, w.column)
	}
	next := pickAll(records, paths, wanted)

	s.next = func() (row, error) {
		for {
			r, err := next()
			if err != nil || !slices.ContainsFunc(needed, func(c column) bool { return r.cells[c.index] == "" || r.cells[c.index] == "-" }) {
				return r, err
			}
			s.skipped++
		}
	}
	return s, nil
}

// pickAll makes rows of records. Decoding is most of the time that a large log takes, so it does a batch on every core.
func pickAll(records func() (record, error), paths [][]string, wanted []column) func() (row, error) {
	const batchBytes = 1 << 20
	pickers := make([]*picker, runtime.GOMAXPROCS(0))
	for i := range pickers {
		pickers[i] = newPicker(paths, wanted)
	}
	var rows []row
	var errs []error
	var end error
	return func() (row, error) {
		if len(rows) == 0 && end == nil {
			var batch []record
			batch, end = take(records, batchBytes)
			rows, errs = make([]row, len(batch)), make([]error, len(batch))
			var workers sync.WaitGroup
			for first, p := range pickers {
				workers.Go(func() {
					for i := first; i < len(batch); i += len(pickers) {
						cells, err := p.pick(&batch[i])
						rows[i], errs[i] = row{batch[i].line, cells}, atLine(batch[i].line, err)
					}
				})
			}
			workers.Wait()
		}
		if len(rows) == 0 {
			return row{}, end
		}
		r, err := rows[0], errs[0]
		rows, errs = rows[1:], errs[1:]
		return r, err
	}
}

// take returns records of about so many bytes, and the error that ended them sooner.
func take(records func() (record, error), size int) (batch []record, err error) {
	const overhead = 256
	for size > 0 {
		r, err := records()
		if err != nil {
			return batch, err
		}
		batch, size = append(batch, r), size-len(r.text)-overhead
	}
	return batch, nil
}

// paths returns the keys that lead to each of a record's values.
func (r *record) paths() (paths [][]string, err error) {
	if r.isJSON() {
		paths, err = jsonPaths(r.text)
	} else if envoyCells(string(r.text)) != nil {
		for _, name := range envoyFields {
			paths = append(paths, []string{name})
		}
	}
	if r.stamp != "" {
		paths = append(paths, []string{stampField})
	}
	return paths, err
}
