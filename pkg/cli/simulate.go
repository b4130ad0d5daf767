package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/headroom-autoscaler/headroom/pkg/internal/report"
	"github.com/headroom-autoscaler/headroom/pkg/internal/sim"
	"github.com/headroom-autoscaler/headroom/pkg/internal/sim/kpa"
)

type simulateOptions struct {
	scenarioFlags
	steps, at, compare, report string
	length                     time.Duration
	output                     *outputFormat
	// wallClock is --at, or the zero time.
	wallClock time.Time
}

func newSimulateCommand() *cobra.Command {
	var o simulateOptions
	cmd := &cobra.Command{
		Use:     "simulate -f FILE (--load STEPS --for TIME | --trace FILE)",
		GroupID: groupOffline,
		Short:   "Replay traffic through Headroom's decision code, and Knative's beside it",
		Example: `  kn-headroom simulate -f service.yaml --load 0s=4,5m=9 --for 10m
  kn-headroom simulate -f service.yaml --trace requests.csv --start-time 30s --compare kpa --report out.html`,
		Args: noArgs(scenarioArgs),
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	o.addTo(cmd)
	flags := cmd.Flags()
	flags.StringVar(&o.steps, "load", "", "Long requests in flight from each time on, as in 0s=4,5m=9")
	flags.Var((*typedDuration)(&o.length), "for", "Length of the run (default for a trace: until its last request ends)")
	flags.StringVar(&o.at, "at", "", "Wall clock at the start, for the ScaleOverrides in -f, in RFC 3339 (default: now)")
	flags.StringVar(&o.compare, "compare", "", "Add a run of another autoscaler: kpa")
	flags.StringVar(&o.report, "report", "", "Write charts to this self-contained HTML file")
	o.output = addOutputFlag(cmd)
	return cmd
}

func (o *simulateOptions) run(cmd *cobra.Command) error {
	steps, err := o.parse()
	if err != nil {
		return err
	}
	service, scenario, err := o.load(cmd)
	if err != nil {
		return err
	}
	scenario.Steps, scenario.For = steps, o.length
	scenario.Timeline = *o.output == outputJSON || o.report != ""
	overrides, err := service.Overrides(o.wallClock, o.startTime, cmd.ErrOrStderr())
	if err != nil {
		return err
	}

	result := report.Simulation{Service: service.PA.Name, Scenario: scenario, Runs: []report.Run{{Autoscaler: report.Headroom}}}
	autoscalers := []sim.Autoscaler{&sim.Headroom{Settings: service.Settings, Adjust: overrides.Adjust}}
	if o.compare != "" {
		if !overrides.Empty() {
			writeWarnings(cmd.ErrOrStderr(), "overrides apply to Headroom's run alone")
		}
		result.Runs = append(result.Runs, report.Run{Autoscaler: report.KPA})
		autoscalers = append(autoscalers, kpa.New(service.PA, service.Cluster.Autoscaler))
	}
	if err := play(cmd.Context(), &result, autoscalers); err != nil {
		return err
	}
	return o.write(cmd, &result)
}

// play fills in each run of result with the autoscaler at its position, all at once.
func play(ctx context.Context, result *report.Simulation, autoscalers []sim.Autoscaler) error {
	runs, ctx := errgroup.WithContext(ctx)
	for i, autoscaler := range autoscalers {
		runs.Go(func() (err error) {
			result.Runs[i].Result, err = sim.Run(ctx, result.Scenario, autoscaler)
			return err
		})
	}
	return runs.Wait()
}

// parse checks the flags that need no file, and returns the steps of --load.
func (o *simulateOptions) parse() ([]sim.Step, error) {
	if o.at != "" {
		var err error
		if o.wallClock, err = time.Parse(time.RFC3339, strings.ToUpper(strings.TrimSpace(o.at))); err != nil {
			return nil, fmt.Errorf("--at %q: use RFC 3339, as in 2026-01-31T06:30:00Z", o.at)
		}
	}
	switch {
	case o.compare != "" && !strings.EqualFold(o.compare, report.KPA):
		return nil, fmt.Errorf("--compare %q: use kpa", o.compare)
	case (o.steps == "") == (o.trace == ""):
		return nil, errors.New("give the traffic with one of --load and --trace")
	case o.steps == "":
		return nil, nil
	case o.length == 0:
		return nil, errors.New("--load needs the length of the run, as in --for 10m")
	}
	return parseSteps(o.steps)
}

func (o *simulateOptions) write(cmd *cobra.Command, result *report.Simulation) error {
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
