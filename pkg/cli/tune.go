package cli

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/subject"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/sim"
	"github.com/headroom-autoscaler/headroom/pkg/sim/report"
	"github.com/headroom-autoscaler/headroom/pkg/sim/tune"
)

const maxTuneRuns = 100_000

type tuneOptions struct {
	scenarioFlags
	goal          string
	holdOut, runs int
	output        *outputFormat
}

func newTuneCommand() *cobra.Command {
	var o tuneOptions
	cmd := &cobra.Command{
		Use:     "tune (SERVICE | -f FILE) (--trace FILE | --prometheus URL) --goal p95=1s",
		GroupID: groupOffline,
		Short:   "Find the cheapest annotations that keep the wait or the latency on a trace within a goal",
		Long:    tuneHelp,
		Example: `  kn-headroom tune shop --prometheus http://localhost:9090 --since 24h --price gpu=2.50
  kn-headroom tune -f service.yaml --trace requests.csv --start-time 30s --goal p95=1s`,
		Args: o.takeService,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	o.addTo(cmd)
	flags := cmd.Flags()
	flags.StringVar(&o.goal, "goal", "", "Longest wait to allow: mean=TIME, p95=TIME or p99=TIME; or latency, as in latency:p95=TIME (default for a SERVICE or with --prometheus: the p95 that it has today)")
	flags.IntVar(&o.holdOut, "hold-out", 30, "Percentage of the requests, at the end, kept from the search to check its winner")
	flags.IntVar(&o.runs, "runs", 0, fmt.Sprintf("Settings to try for each class (default: %d, or fewer for a large trace)", tune.DefaultRuns))
	o.output = addOutputFlag(cmd)
	return cmd
}

// parse checks the flags that need no file, and returns the goal.
func (o *tuneOptions) parse() (tune.Goal, error) {
	goal, err := tune.ParseGoal(o.goal)
	switch {
	case o.goal == "" && o.name == "" && o.traffic.prometheus == "":
		err = errors.New("give the longest wait with --goal, as in p95=1s")
	case o.goal != "" && err != nil:
		err = fmt.Errorf("--goal %q: %w", o.goal, err)
	case !o.traffic.given():
		err = errors.New("give the traffic with --trace FILE or --prometheus URL")
	case len(o.traffic.traces) > 1:
		err = errors.New("tune takes one --trace: tune each Service by itself, and then simulate them together")
	case o.holdOut < 0 || o.holdOut > 90:
		err = fmt.Errorf("--hold-out %d: use a percentage from 0 to 90", o.holdOut)
	case o.runs < 0 || o.runs > maxTuneRuns:
		err = fmt.Errorf("--runs %d: use a number up to %d", o.runs, maxTuneRuns)
	default:
		err = nil
	}
	return goal, err
}

func (o *tuneOptions) run(cmd *cobra.Command) error {
	goal, err := o.parse()
	if err != nil {
		return err
	}
	services, err := o.load(cmd)
	if err != nil {
		return err
	}
	if err := checkWorthTuning(o.recorded[0]); err != nil {
		return err
	}
	service := services[0]
	scenario, err := o.tunedScenario(cmd, service)
	if err != nil {
		return err
	}
	job := tune.Job{
		Service: tune.Service{PA: service.PA, Cluster: service.Cluster}, Scenario: scenario,
		Goal: goal, HoldOut: float64(o.holdOut) / 100, Runs: o.runs, Progress: progressOn(cmd.ErrOrStderr()),
	}
	today := tune.KPA
	if service.Class() == annotation.Class {
		today = tune.Headroom
	}
	short := doubtOfLength(scenario)
	if short != "" {
		writeWarnings(cmd.ErrOrStderr(), short)
	}
	if o.goal == "" {
		if job.Goal, err = job.TodaysGoal(cmd.Context(), today); err != nil {
			return err
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "With no --goal, the goal is what today's settings give: a %v.\n", job.Goal)
	}
	if scenario.App.Slows() && !job.Goal.Latency {
		writeNotes(cmd.ErrOrStderr(), []string{"the goal bounds the wait for a slot, and not the time on a pod that has slowed: for that, use a goal such as latency:p95=1s."})
	}
	answer, err := tune.Run(cmd.Context(), job)
	if err != nil {
		return err
	}
	tuning := report.Tuning{
		Scenario: job.Scenario, Answer: answer, Component: service.Component(), Input: o.recorded[0], Costing: o.costing(service), OnKPA: today == tune.KPA,
		TooShort: short != "", GoalGiven: o.goal != "",
	}
	if *o.output == outputJSON {
		err = writeJSON(cmd.OutOrStdout(), tuning.JSON())
	} else {
		err = tuning.WriteText(cmd.OutOrStdout())
	}
	if err == nil && answer.Headroom.Best == nil {
		return fmt.Errorf("no settings that were tried give a %v: allow more time, raise max-scale, or begin with ready pods (--pods)", job.Goal)
	}
	return err
}

// tunedScenario says what it leaves out.
func (o *tuneOptions) tunedScenario(cmd *cobra.Command, service *subject.Subject) (*sim.Scenario, error) {
	warnings := cmd.ErrOrStderr()
	if service.Splits() {
		writeWarnings(warnings, "the traffic split is left out: settings are tuned for one Revision that has all the traffic")
	}
	if service.HasOverrides() {
		writeWarnings(warnings, "tune leaves ScaleOverrides out; simulate applies them")
	}
	if service.HasBudgets() {
		writeWarnings(warnings, "tune leaves ScaleBudgets out; simulate applies them")
	}
	svc := service.Traffic(io.Discard)
	svc.Traffic = nil
	scenario, err := o.scenario(cmd, service, svc, o.recorded[0])
	if err == nil {
		warnOfDeploys(warnings, scenario.Length(), scenario)
	}
	return scenario, err
}

// progressOn redraws one line on a terminal. A log gets a line for each tenth of the work.
func progressOn(w io.Writer) func(done, total int) {
	terminal := isTerminal(w)
	began, tenths := time.Now(), 0
	return func(done, total int) {
		left := (time.Since(began) / time.Duration(done) * time.Duration(total-done)).Round(time.Second)
		line := fmt.Sprintf("Tried %d of %d settings, about %v left", done, total, left)
		switch {
		case terminal && done == total:
			fmt.Fprint(w, "\r\x1b[K")
		case terminal:
			fmt.Fprint(w, "\r\x1b[K", line)
		case 10*done/total > tenths:
			tenths = 10 * done / total
			fmt.Fprintln(w, line)
		}
	}
}
