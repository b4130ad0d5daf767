package scaler_test

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// TestScenarios runs the stories in testdata. README.md there gives the language.
func TestScenarios(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txt")
	if len(files) == 0 {
		t.Fatal("no scenarios")
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		lines := strings.Split(string(text), "\n")
		for i, line := range lines {
			if name, ok := strings.CutPrefix(line, "== "); ok {
				t.Run(name, func(t *testing.T) { runScenario(t, file, lines, i+1) })
			}
		}
	}
}

func runScenario(t *testing.T, file string, lines []string, from int) {
	t.Helper()
	w := newWorld()
	for i := from; i < len(lines) && !strings.HasPrefix(lines[i], "== "); i++ {
		line, _, _ := strings.Cut(lines[i], "#")
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		if err := w.do(line); err != nil {
			t.Fatalf("%s:%d: %s\nat %v: %v\n%+v", file, i+1, line, w.now, err, w.plan)
		}
	}
	if w.scaler == nil {
		t.Fatal("the scenario checks nothing")
	}
}

func (w *world) do(line string) (err error) {
	verb, rest, _ := strings.Cut(line, " ")
	left, right, _ := strings.Cut(rest, ": ")
	count := func() int32 {
		n, e := strconv.ParseInt(rest, 10, 32)
		err = e
		return int32(n)
	}
	switch verb {
	case "after", "at", "for", "until", "within":
		return w.expect(verb, left, right)
	case "set":
		w.annotations["autoscaling.knative.dev/"+left] = right
		return w.configure()
	case "cluster":
		w.cluster[left] = right
		return w.configure()
	case "standby", "takeover", "lose-record":
		return w.succeed(verb)
	case "concurrency":
		w.concurrency = count()
	case "pods":
		w.found = count()
	case "room":
		w.room = count()
	case "unready":
		w.unready = count()
	case "load":
		w.setLoad(float64(count()))
	case "rate":
		w.rate = float64(count())
	case "cpu":
		w.metrics.work = float64(count())
	case "gauge":
		w.app.work = float64(count())
	case "silent":
		w.app.silent = count()
	case "cpu-limit":
		w.metrics.limit = float64(count())
	case "unmeasured":
		w.metrics.hidden = count()
	case "start-time":
		w.startTime, err = time.ParseDuration(rest)
	case "now", "no-longer":
		if _, known := w.facts[rest]; !known {
			return errors.New("unknown fact")
		}
		w.facts[rest] = verb == "now"
	default:
		return errors.New("unknown command")
	}
	return err
}

func (w *world) expect(verb, when, conditions string) error {
	end, err := time.ParseDuration(when)
	if err != nil {
		return err
	}
	if err := w.begin(); err != nil {
		return err
	}
	switch verb {
	case "until":
		end -= time.Second
	case "after", "for", "within":
		end += w.now
	}
	w.step()
	for w.now < end {
		w.second()
		if err := w.check(conditions); (verb == "for" || verb == "until") && err != nil || verb == "within" && err == nil {
			return err
		}
	}
	return w.check(conditions)
}

func (w *world) check(conditions string) error {
	p := &w.plan
	values := map[string]string{
		"pods": fmt.Sprint(p.Replicas), "desired": fmt.Sprint(p.Decision.Desired), "ready": fmt.Sprint(w.ready()),
		"rises": fmt.Sprint(w.rises), "reason": string(p.Reason),
		"phase":       [...]string{"Activating", "Active", "Inactive", "TimedOut"}[p.Phase],
		"gap":         [...]string{"none", "Unsettled", "Unscraped", "Unheard", "Unmeasured"}[p.Gap],
		"initialized": fmt.Sprint(p.Initialized), "serve": fmt.Sprint(p.Serve), "asleep": fmt.Sprint(p.Asleep),
		"buffer-short": fmt.Sprint(p.Decision.BufferShort()), "conflict": fmt.Sprint(p.Decision.Conflict()),
		"fault":      cmp.Or(string(p.Fault.Reason), "none"),
		"working":    fmt.Sprint(p.Working()),
		"activators": fmt.Sprint(p.Activators),
	}
	for condition := range strings.SplitSeq(conditions, ", ") {
		name, want, _ := strings.Cut(condition, " ")
		got := values[name]
		ok := got == want
		if op, bound, compares := strings.Cut(want, " "); compares {
			g, err1 := strconv.Atoi(got)
			b, err2 := strconv.Atoi(bound)
			ok = err1 == nil && err2 == nil && (op == "<=" && g <= b || op == ">=" && g >= b)
		}
		if !ok {
			return fmt.Errorf("%s is %q, want %s", name, got, want)
		}
	}
	return nil
}
