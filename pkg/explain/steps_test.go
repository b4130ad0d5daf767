package explain

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/allocate"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/lifecycle"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

var noon = time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC)

type phase struct {
	seconds  int
	requests float64
}

// story drives a real Scaler, whose pods are ready at once, from noon.
type story struct {
	sizing demand.Sizing
	policy rules.Policy
	world  scaler.World
	budget scaler.Budget
	pods   int32
	phases []phase
}

func budgetOf(pods int64) *allocate.Ledger {
	var l allocate.Ledger
	l.Reset([]allocate.Limit{{Name: "gpus", Amount: pods}}, []allocate.Member{{Cost: []int64{1}}})
	return &l
}

func (s story) facts() *Facts {
	if s.sizing.Target == 0 {
		s.sizing = demand.Sizing{Capacity: 1, Target: 1, Slots: 1, Window: time.Minute}
	}
	settings := scaler.Settings{Sizing: s.sizing, Policy: s.policy, Lifecycle: lifecycle.Config{Grace: 30 * time.Second, ProgressDeadline: time.Hour, BurstCapacity: -1}}
	sc := scaler.New(0, settings, s.pods)
	sc.Resume(0, scaler.Found{Phase: lifecycle.Active, Initialized: true})
	m := &scaler.Member{Scaler: sc}
	snapshot, plan := &scaler.Snapshot{Members: []*scaler.Member{m}, Budget: s.budget}, &m.Plan
	var now time.Duration
	for _, p := range s.phases {
		for range p.seconds {
			now += time.Second
			report := observe.Report{Source: "activator", Concurrency: p.requests}
			if s.sizing.Metric == observe.RPS {
				report.Requests = p.requests
			}
			sc.Report(now, report)
			cpu, _ := sc.Settings().Sizing.Polled()
			sc.Measured(now, cpu, observe.Usage{Used: p.requests, Measured: sc.Replicas()})
			s.world.Ready = sc.Replicas()
			m.World = s.world
			new(scaler.Service).Step(now, snapshot)
			sc.Scaled(now, plan.Replicas)
		}
	}
	return &Facts{Settings: settings, World: s.world, Plan: *plan, Origin: noon}
}

func TestSteps(t *testing.T) {
	steady, four := []phase{{70, 4}}, "4 4 requests in flight: 4 pods needed, at 1 a pod"
	waiting := func(n int) string {
		return fmt.Sprintf("4 4 requests in flight (%d waiting): 4 pods needed, at 1 a pod", n)
	}
	perMinute := rules.Velocity{Rules: []rules.Rule{{Amount: 1, Period: time.Minute}, {Amount: 10, Percent: true, Period: time.Hour}}, Smallest: true}
	for name, tc := range map[string]struct {
		story
		want []string
	}{
		"demand alone": {story{phases: steady}, []string{">" + four}},
		"every kind of step": {story{
			policy: rules.Policy{Min: 2, Max: 10, Buffer: rules.Buffer{Pods: 2}, DownDelay: 5 * time.Minute, By: rules.Overrides{Min: "weekdays"}},
			phases: []phase{{10, 5}, {100, 4}},
		}, []string{four, "6 +2 spare from scale-buffer", ">7 held at 7 by scale-down-delay 5m until 12:06:11", "7 at least 2, from override weekdays; at most 10, from max-scale"}},
		"a burst that has passed": {story{phases: []phase{{70, 8}, {3, 4}}}, []string{">8 4 requests in flight, and 7.87 on average over the 1m window: 8 pods needed, at 1 a pod"}},
		"a range": {
			story{sizing: demand.Sizing{Capacity: 10, Target: 5, Window: time.Minute}, policy: rules.Policy{Range: rules.Range{Low: 0.3, High: 0.75, Aim: 0.5}}, pods: 4, phases: []phase{{70, 13}}},
			[]string{"3 13 requests in flight: 3 pods needed, at 5 a pod", ">4 scale-range 30-75% keeps 4 pods, 32% used"},
		},
		"rps": {story{sizing: demand.Sizing{Metric: observe.RPS, Capacity: 10, Target: 7, Window: time.Minute}, phases: []phase{{70, 20}}}, []string{">3 20 requests a second: 3 pods needed, at 7 a pod; requests take 1 s"}},
		"cpu": {story{sizing: demand.Sizing{Metric: observe.CPU, Capacity: 100, Target: 70, Window: time.Minute}, pods: 1, phases: []phase{{70, 180}}}, []string{">3 CPU use is 180% of one pod's request: 3 pods needed, at 70% a pod"}},
		"an override's buffer": {
			story{policy: rules.Policy{Buffer: rules.Buffer{Pods: 1, Percent: 50}, By: rules.Overrides{Buffer: "sale"}}, phases: steady},
			[]string{four, ">6 +2 spare from the buffer of override sale (the larger of 1 and 50%)"},
		},
		"a released buffer, and the last pod": {
			story{policy: rules.Policy{Buffer: rules.Buffer{Pods: 1, IdleTimeout: time.Minute}}, pods: 1, phases: []phase{{70, 0}}},
			[]string{"0 0 requests in flight, so no pod is needed", "0 scale-buffer is released after 1m with no request", ">1 1 pod kept until the activator has taken over, and for scale-to-zero-grace-period 30s"},
		},
		"an up delay":              {story{policy: rules.Policy{UpDelay: 5 * time.Minute}, pods: 1, phases: steady}, []string{waiting(3), ">1 held at 1 by scale-up-delay 5m until 12:05:01"}},
		"a velocity":               {story{policy: rules.Policy{Up: perMinute}, pods: 1, phases: steady}, []string{waiting(2), ">2 growth is limited to 2 by scale-up-velocity min(1/1m, 10%/1h)"}},
		"a disabled one":           {story{policy: rules.Policy{Down: rules.Velocity{Disabled: true}}, pods: 9, phases: steady}, []string{four, ">9 shrinking is limited to 9 by scale-down-velocity disabled"}},
		"a floor above a velocity": {story{policy: rules.Policy{Min: 8, DownRate: 1.5}, pods: 8, phases: steady}, []string{four, ">8 at least 8, from min-scale"}},
		"a freeze":                 {story{policy: rules.Policy{By: rules.Overrides{Freeze: "audit"}}, pods: 2, phases: steady}, []string{waiting(2), ">2 frozen at 2 by override audit"}},
		"a stop":                   {story{policy: rules.Policy{By: rules.Overrides{Stop: "night"}}, phases: steady}, []string{waiting(4), ">0 stopped by override night"}},
		"a budget":                 {story{budget: budgetOf(3), phases: steady}, []string{waiting(1), ">3 at most 3, from budget gpus"}},
		"a conflict":               {story{policy: rules.Policy{Min: 5, Limit: 3}, phases: steady}, []string{waiting(1), ">3 at most 3, from the cluster's max-scale-limit, which overrules the floor of 5 from min-scale"}},
		"an unrouted one":          {story{policy: rules.Policy{Min: 9, Buffer: rules.Buffer{Pods: 2}}, world: scaler.World{Unrouted: true}, phases: steady}, []string{">" + four, "4 no route leads here, so floors, buffer and delays are off"}},
		"unheard activators":       {story{world: scaler.World{Unheard: true}, pods: 9, phases: steady}, []string{four, ">9 held at 9: reports from an activator do not arrive", "9 at least 1, from the precaution for missing activator reports"}},
	} {
		var got []string
		for _, s := range tc.facts().Steps() {
			line := fmt.Sprint(s.Pods, " ", s.Text)
			if s.Decides {
				line = ">" + line
			}
			if s.Until != nil {
				line += " until " + s.Until.Format(time.TimeOnly)
			}
			got = append(got, line)
		}
		if diff := cmp.Diff(tc.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestNoPeakIsSaidToHavePassedWhileLoadPilesUp(t *testing.T) {
	for newest, want := range map[float64]string{
		2:  "11 pods kept for a recent peak|only 10: the peak has passed, so no pod is added for it",
		85: "11 pods kept from a recent estimate|only 10: the newest estimate needs no more",
	} {
		var f Facts
		f.Settings.Sizing = demand.Sizing{Capacity: 1, Target: 1}
		f.Plan.Load = demand.Estimate{Newest: newest, Mean: 5, Pods: 11, Outlook: demand.Outlook{StartTime: time.Minute}}
		f.Plan.Decision = rules.Decision{Delayed: 10, DelayedBy: rules.ByLoadGone}
		steps := f.Steps()
		if got := steps[0].Text + "|" + steps[1].Text; !strings.HasSuffix(got, want) {
			t.Errorf("at a load of %v: %q", newest, got)
		}
	}
}

func TestStepsEndAtTheCountAndOneDecides(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		small := func(label string) int32 { return max(0, rapid.Int32Range(-6, 9).Draw(t, label)) }
		seconds := func(label string) time.Duration { return time.Duration(small(label)) * 3 * time.Second }
		name := func(label string) string { return strings.Repeat("x", int(small(label)/8)) }
		s := story{
			sizing: demand.Sizing{Capacity: 2, Target: 1.4, Slots: 2, Window: 6 * time.Second}, pods: small("pods"),
			world: scaler.World{Unrouted: small("unrouted") > 6, Unheard: small("unheard") > 6},
			policy: rules.Policy{
				Min: small("min"), Max: small("max"), Activation: small("activation"), UpDelay: seconds("up"), DownDelay: seconds("down"),
				Buffer: rules.Buffer{Pods: small("buffer"), Percent: 10 * small("percent"), IdleTimeout: seconds("idle")},
				UpRate: 1.5, DownRate: 2, By: rules.Overrides{Freeze: name("freeze"), Stop: name("stop")},
			},
		}
		if small("range") > 0 {
			s.policy.Range = rules.Range{Low: 0.3, High: 0.8, Aim: 0.7}
		}
		for range 3 {
			s.phases = append(s.phases, phase{1 + int(small("seconds")), float64(small("requests"))})
		}
		f := s.facts()
		steps, deciding := f.Steps(), 0
		for _, step := range steps {
			if step.Decides {
				deciding++
			}
		}
		if last := steps[len(steps)-1]; deciding != 1 || last.Pods != f.Plan.Replicas {
			t.Fatalf("%d pods by %s, told as %+v", f.Plan.Replicas, f.Plan.Reason, steps)
		}
	})
}

func TestEveryRuleHasWords(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "../scaler/rules/decision.go", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	found := 0
	for node := range ast.Preorder(file) {
		if spec, ok := node.(*ast.ValueSpec); ok && fmt.Sprint(spec.Type) == "Reason" {
			rule, _ := strconv.Unquote(spec.Values[0].(*ast.BasicLit).Value)
			if found++; ruleNames[rules.Reason(rule)] == "" {
				t.Errorf("%s is not in ruleNames", rule)
			}
		}
	}
	if found == 0 {
		t.Error("no Reason was found")
	}
}
