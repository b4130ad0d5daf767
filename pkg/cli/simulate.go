package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/subject"
	"github.com/headroom-autoscaler/headroom/pkg/sim"
	"github.com/headroom-autoscaler/headroom/pkg/sim/kpa"
	"github.com/headroom-autoscaler/headroom/pkg/sim/report"
)

type simulateOptions struct {
	scenarioFlags
	steps, at, compare, report string
	length, warmUp             time.Duration
	output                     *outputFormat
	// wallClock is --at, or else the trace's start, or the zero time.
	wallClock time.Time
}

func newSimulateCommand() *cobra.Command {
	var o simulateOptions
	cmd := &cobra.Command{
		Use:     "simulate (SERVICE | -f FILE) (--load STEPS --for TIME | --trace FILE | --prometheus URL)",
		GroupID: groupOffline,
		Short:   "Replay traffic through Headroom's decision code, and Knative's beside it",
		Long:    simulateHelp,
		Example: `  kn-headroom simulate -f service.yaml --load 0s=4,5m=9 --for 10m
  kn-headroom simulate -f service.yaml --trace requests.csv --start-time 30s --compare kpa --report out.html
  kn-headroom simulate shop --prometheus http://localhost:9090 --since 24h --compare proposed.yaml --price gpu=2.50
  kn-headroom simulate -f services.yaml -f budget.yaml --trace shop=shop.csv --trace batch=batch.csv`,
		Args: o.takeService,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	o.addTo(cmd)
	flags := cmd.Flags()
	flags.StringVar(&o.steps, "load", "", "In place of a trace, the requests in flight from each time on, as in 0s=4,5m=9")
	flags.Var((*typedDuration)(&o.length), "for", "Length of the run (default for a trace: until its last request ends)")
	flags.Var((*typedDuration)(&o.warmUp), "warm-up", "Time at the start that is left out of the totals")
	flags.StringVar(&o.at, "at", "", "Wall clock at the start, for the ScaleOverrides in -f, in RFC 3339 (default: the trace's, or now)")
	flags.StringVar(&o.compare, "compare", "", "Add a run: kpa, or a file with another Service; each of the two then has the class that it names")
	flags.StringVar(&o.report, "report", "", "Write charts to this self-contained HTML file")
	o.output = addOutputFlag(cmd)
	return cmd
}

func (o *simulateOptions) run(cmd *cobra.Command) error {
	steps, err := o.parse(cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	services, err := o.load(cmd)
	if err != nil {
		return err
	}
	contenders, err := o.contenders(cmd, services)
	if err != nil {
		return err
	}
	o.wallClock = cmp.Or(o.wallClock, o.start)
	shown := make([]report.Simulation, len(services))
	for i, s := range services {
		shown[i] = report.Simulation{Service: s.PA.Name, Input: o.recorded[i], Start: o.wallClock}
	}
	runs := make([][]sim.Entrant, len(contenders))
	var scenarios []*sim.Scenario
	for i, c := range contenders {
		if i == 0 || c.services[0] != services[0] {
			if scenarios, err = o.scenarios(cmd, c.services, steps); err != nil {
				return err
			}
		}
		if runs[i], err = o.entrants(cmd.ErrOrStderr(), c, scenarios); err != nil {
			return err
		}
		for j, s := range c.services {
			shown[j].Runs = append(shown[j].Runs, report.Run{
				Autoscaler: c.autoscalers[j], Name: c.name, Annotations: s.Annotations(c.autoscalers[j] == report.KPA),
				Scenario: scenarios[j], Goal: s.Settings.Sizing.Goal, Costing: o.costing(s),
			})
		}
	}
	results, err := play(cmd.Context(), runs)
	if err != nil {
		return err
	}
	return o.write(cmd, report.Join(shown, results))
}

// scenarios adds what only simulate has.
func (o *simulateOptions) scenarios(cmd *cobra.Command, services []*subject.Subject, steps []sim.Step) ([]*sim.Scenario, error) {
	var scenarios []*sim.Scenario
	var length time.Duration
	for i, s := range services {
		scenario, err := o.scenario(cmd, s, s.Traffic(cmd.ErrOrStderr()), o.recorded[i])
		if err != nil {
			return nil, err
		}
		scenario.Steps, scenario.For, scenario.From = steps, o.length, o.warmUp.Truncate(time.Second)
		scenario.Timeline, scenario.Longest = *o.output == outputJSON || o.report != "", o.report != ""
		scenario.Service.Shares = len(services) > 1 || o.traffic.names != nil && s.HasBudgets()
		scenarios, length = append(scenarios, scenario), max(length, scenario.Length())
	}
	if o.warmUp > 0 && o.warmUp >= length {
		return nil, fmt.Errorf("--warm-up %v leaves nothing of a run of %v", o.warmUp, length)
	}
	warnOfDeploys(cmd.ErrOrStderr(), length, scenarios...)
	return scenarios, nil
}

// entrants gives each of a contender's Services its autoscaler.
func (o *simulateOptions) entrants(warnings io.Writer, c contender, scenarios []*sim.Scenario) (entrants []sim.Entrant, err error) {
	first := c.services[0]
	if slices.Contains(c.autoscalers, report.KPA) {
		if first.HasOverrides() {
			writeWarnings(warnings, "overrides apply to Headroom's run alone")
		}
		if first.HasBudgets() {
			writeWarnings(warnings, "budgets do not hold the KPA: --room limits the pods of both classes")
		}
	}
	var budgets *subject.Budgets
	if slices.Contains(c.autoscalers, report.Headroom) {
		if budgets, err = first.Budgets(&scenarios[0].Service, warnings); err != nil {
			return nil, err
		}
	}
	for i, s := range c.services {
		if c.autoscalers[i] == report.KPA {
			entrants = append(entrants, sim.Entrant{Scenario: scenarios[i], Autoscaler: kpa.New(s.PA, s.Cluster.Autoscaler)})
			continue
		}
		overrides, err := s.Overrides(o.wallClock, o.startTime, warnings)
		if err != nil {
			return nil, err
		}
		headroom := &sim.Headroom{Settings: s.Settings, Overrides: overrides.Effect, Budget: budgets.Join(s)}
		entrants = append(entrants, sim.Entrant{Scenario: scenarios[i], Autoscaler: headroom})
	}
	return entrants, nil
}

// play plays all runs at once.
func play(ctx context.Context, runs [][]sim.Entrant) ([]*sim.Result, error) {
	results := make([]*sim.Result, len(runs))
	group, ctx := errgroup.WithContext(ctx)
	for i, entrants := range runs {
		group.Go(func() (err error) {
			results[i], err = sim.RunTogether(ctx, entrants)
			return err
		})
	}
	return results, group.Wait()
}

// parse checks the flags that need no file, and returns the steps of --load.
func (o *simulateOptions) parse(warnings io.Writer) ([]sim.Step, error) {
	if o.at != "" {
		var err error
		if o.wallClock, err = time.Parse(time.RFC3339, strings.ToUpper(strings.TrimSpace(o.at))); err != nil {
			return nil, fmt.Errorf("--at %q: use RFC 3339, as in 2026-01-31T06:30:00Z", o.at)
		}
	}
	switch {
	case o.compare == "-":
		return nil, errors.New("--compare: use kpa or a file, and not standard input")
	case (o.steps != "") == o.traffic.given():
		return nil, errors.New("give the traffic with one of --load and --trace, or with --prometheus")
	case o.steps == "":
		return nil, nil
	case o.length == 0:
		return nil, errors.New("--load needs the length of the run, as in --for 10m")
	}
	steps, err := parseSteps(o.steps)
	if late := slices.IndexFunc(steps, func(s sim.Step) bool { return s.At >= o.length }); late >= 0 {
		writeWarnings(warnings, fmt.Sprintf("--load has no effect from its step at %v on, because the run ends at %v: raise --for", steps[late].At, o.length))
	}
	return steps, err
}

func (o *simulateOptions) write(cmd *cobra.Command, result *report.Simulation) error {
	writeWarnings(cmd.ErrOrStderr(), result.Warnings()...)
	if o.report != "" {
		var page bytes.Buffer
		if err := result.WriteHTML(&page); err != nil {
			return err
		}
		if err := os.WriteFile(o.report, page.Bytes(), 0o666); err != nil { //nolint:gosec // The umask decides who may read a report.
			return err
		}
	}
	if *o.output == outputJSON {
		return result.WriteJSON(cmd.OutOrStdout())
	}
	return result.WriteTable(cmd.OutOrStdout())
}
