package sim_test

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/sim"
	"github.com/headroom-autoscaler/headroom/pkg/sim/trace"
)

// TestScenarios runs the deploys in testdata. README.md there gives the language.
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
		for _, block := range strings.Split("\n"+string(text), "\n== ")[1:] {
			name, lines, _ := strings.Cut(block, "\n")
			t.Run(name, func(t *testing.T) { playScenario(t, lines) })
		}
	}
}

// script is a deploy, as a scenario's commands describe it.
type script struct {
	deploy
	traffic traffic
	changes []func(*sim.Scenario)
}

func playScenario(t *testing.T, lines string) {
	s := script{deploy: deploy{slots: 1, start: 10 * time.Second, after: []time.Duration{}, length: 10 * time.Minute}}
	var result *sim.Result
	for line := range strings.Lines(lines) {
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(line)
		when, checks, _ := strings.Cut(strings.TrimSpace(line), ": ")
		var err error
		switch {
		case len(words) == 0:
		case !slices.Contains([]string{"at", "from", "overall:"}, words[0]):
			err = s.set(words)
		case result == nil:
			result = s.play(t)
			fallthrough
		default:
			err = expect(result, strings.Fields(when), checks)
		}
		if err != nil && result != nil {
			t.Fatalf("%s: %v%s", strings.TrimSpace(line), err, story(result))
		} else if err != nil {
			t.Fatalf("%s: %v", strings.TrimSpace(line), err)
		}
	}
	if result == nil {
		t.Fatal("the scenario checks nothing")
	}
}

func (s *script) set(words []string) (err error) {
	word := func(i int) string { return append(words, "", "", "", "")[i] }
	span := func(i int) time.Duration {
		d, e := time.ParseDuration(word(i))
		err = cmp.Or(err, e)
		return d
	}
	number := func(i int) float64 {
		n, e := strconv.ParseFloat(word(i), 64)
		err = cmp.Or(err, e)
		return n
	}
	service := func(set func(*sim.Service, time.Duration), d time.Duration) {
		s.changes = append(s.changes, func(s *sim.Scenario) { set(&s.Service, d) })
	}
	switch words[0] {
	case "set":
		s.annotations += " " + strings.TrimSuffix(word(1), ":") + "=" + word(2)
	case "concurrency":
		s.slots = int32(number(1))
	case "pods":
		s.pods = int32(number(1))
	case "room":
		s.room = int32(number(1))
	case "budget":
		s.budget = int32(number(1))
	case "start-time":
		s.start = span(1)
	case "deadline":
		s.deadline = span(1)
	case "rollout-duration":
		s.gradual = span(1)
	case "length":
		s.length = span(1)
	case "node-time":
		service(func(s *sim.Service, d time.Duration) { s.NodeTime = d }, span(1))
	case "ingress-lag":
		service(func(s *sim.Service, d time.Duration) { s.IngressLag = d }, span(1))
	case "rollback":
		service(func(s *sim.Service, d time.Duration) { s.RollbackAt = editAt + d }, span(1))
	case "deploy":
		s.after, s.fails = append(s.after, span(1)), word(2) == "crashing"
	case "clients":
		s.clients = int(number(1))
	case "rate":
		s.traffic.rate, s.traffic.takes, s.traffic.random = number(1), span(3), word(4) == "random"
	case "rising":
		s.traffic.rise = number(1) / span(3).Seconds()
	case "bursts":
		s.traffic.burst, s.traffic.burstFor, s.traffic.burstEvery = number(1), span(3), span(5)
	case "hang":
		s.traffic.hangFrom, s.traffic.hangUntil = editAt+span(1), editAt+span(3)
	default:
		return errors.New("unknown command")
	}
	return err
}

func (s *script) play(t *testing.T) *sim.Result {
	s.vary = func(scenario *sim.Scenario) {
		if s.traffic.rate > 0 {
			s.traffic.send(scenario, 1)
		}
		for _, change := range s.changes {
			change(scenario)
		}
	}
	return s.run(t, "headroom")
}

// traffic is requests that arrive whether or not earlier ones have been answered.
type traffic struct {
	// rate is the arrivals a second at the edit, and rise how much that grows each second.
	rate, rise float64
	takes      time.Duration
	random     bool
	// The rate is burst times as high for burstFor in each burstEvery.
	burst                float64
	burstFor, burstEvery time.Duration
	// Requests that arrive between these two times hang until Serving ends them.
	hangFrom, hangUntil time.Duration
}

func (tr *traffic) send(s *sim.Scenario, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 2))
	s.Steps, s.Requests, s.Limits.Timeout = nil, nil, 5*time.Minute
	for at := time.Duration(0); at < s.For; {
		request := trace.Request{Arrival: at, Duration: tr.takes}
		if at >= tr.hangFrom && at < tr.hangUntil {
			request.Duration = s.Limits.Timeout
		}
		rate := max(tr.rate+tr.rise*(at-editAt).Seconds(), tr.rate/4)
		if tr.burstEvery > 0 && at%tr.burstEvery < tr.burstFor {
			rate *= tr.burst
		}
		gap := 1 / rate
		if tr.random {
			gap *= random.ExpFloat64()
		}
		s.Requests, at = append(s.Requests, request), at+time.Duration(gap*float64(time.Second))
	}
}

// expect checks one second, each of a span, or the whole run.
func expect(r *sim.Result, when []string, checks string) error {
	if len(when) == 1 {
		return check(overall(r), checks)
	}
	from, err1 := time.ParseDuration(when[1])
	until, err2 := time.ParseDuration(when[len(when)-1])
	if err := cmp.Or(err1, err2); err != nil {
		return err
	}
	all := [][]sim.Row{rows(&r.Timeline)}
	for i := range r.Revisions {
		all = append(all, rows(&r.Revisions[i].Timeline))
	}
	for at := from; at <= until; at += time.Second {
		second := (editAt + at) / time.Second
		values := map[string]string{"pods": fmt.Sprint(all[0][second].Pods), "waiting": fmt.Sprint(all[0][second].Waiting)}
		for i, timeline := range all[1:] {
			row, name := timeline[second], fmt.Sprint("r", i+1)
			values[name], values[name+".ready"], values[name+".load"] = fmt.Sprint(row.Desired), fmt.Sprint(row.Ready), fmt.Sprint(row.Load)
			values[name+".reason"] = row.Reason
		}
		if err := check(values, checks); err != nil {
			return fmt.Errorf("at %v, %w", at, err)
		}
	}
	return nil
}

func overall(r *sim.Result) map[string]string {
	values := map[string]string{"longest-wait": fmt.Sprint(r.Wait.Max), "p95-wait": fmt.Sprint(r.Wait.P95), "most-pods": fmt.Sprint(r.MostPods)}
	for i := range r.Revisions {
		v, name := &r.Revisions[i], fmt.Sprint("r", i+1)
		var rises int
		timeline := rows(&v.Timeline)[editAt/time.Second:]
		for at := 1; at < len(timeline); at++ {
			if timeline[at].Desired > timeline[at-1].Desired {
				rises++
			}
		}
		values[name+".traffic"], values[name+".failed"], values[name+".rises"] = fmt.Sprint(v.Percent), fmt.Sprint(v.Late()), fmt.Sprint(rises)
		values[name+".ready-at"] = fmt.Sprint((v.ReadyAt - editAt).Seconds())
	}
	return values
}

func check(values map[string]string, checks string) error {
	for condition := range strings.SplitSeq(checks, ", ") {
		name, want, _ := strings.Cut(condition, " ")
		got := values[name]
		ok := got == want
		if op, bound, compares := strings.Cut(want, " "); compares {
			g, err1 := strconv.ParseFloat(got, 64)
			b, err2 := strconv.ParseFloat(strings.TrimSuffix(bound, "s"), 64)
			ok = err1 == nil && err2 == nil && (op == "<=" && g <= b || op == ">=" && g >= b)
		}
		if !ok {
			return fmt.Errorf("%s is %q, want %s", name, got, want)
		}
	}
	return nil
}
