package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/headroom-autoscaler/headroom/pkg/internal/report"
	"github.com/headroom-autoscaler/headroom/pkg/internal/tune"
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
		Use:     "tune -f FILE --trace FILE --goal p95=1s",
		GroupID: groupOffline,
		Short:   "Find the cheapest annotations that keep the wait on a trace within a goal",
		Example: "  kn-headroom tune -f service.yaml --trace requests.csv --start-time 30s --goal p95=1s",
		Args:    noArgs(scenarioArgs),
		RunE:    func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	o.addTo(cmd)
	flags := cmd.Flags()
	flags.StringVar(&o.goal, "goal", "", "Longest wait to allow: mean=TIME, p95=TIME or p99=TIME")
	flags.IntVar(&o.holdOut, "hold-out", 30, "Percentage of the requests, at the end, kept from the search to check its winner")
	flags.IntVar(&o.runs, "runs", 0, fmt.Sprintf("Settings to try for each class (default: %d, or fewer for a large trace)", tune.DefaultRuns))
	o.output = addOutputFlag(cmd)
	return cmd
}

// parse checks the flags that need no file, and returns the goal.
func (o *tuneOptions) parse() (tune.Goal, error) {
	goal, err := tune.ParseGoal(o.goal)
	switch {
	case o.goal == "":
		err = errors.New("give the longest wait with --goal, as in p95=1s")
	case err != nil:
		err = fmt.Errorf("--goal %q: %w", o.goal, err)
	case o.trace == "":
		err = errors.New("give the traffic with --trace FILE")
	case o.holdOut < 0 || o.holdOut > 90:
		err = fmt.Errorf("--hold-out %d: use a percentage from 0 to 90", o.holdOut)
	case o.runs < 0 || o.runs > maxTuneRuns:
		err = fmt.Errorf("--runs %d: use a number up to %d", o.runs, maxTuneRuns)
	}
	return goal, err
}

func (o *tuneOptions) run(cmd *cobra.Command) error {
	goal, err := o.parse()
	if err != nil {
		return err
	}
	service, scenario, err := o.load(cmd)
	if err != nil {
		return err
	}
	if service.HasOverrides() {
		writeWarnings(cmd.ErrOrStderr(), "tune leaves ScaleOverrides out; simulate applies them")
	}
	answer, err := tune.Run(cmd.Context(), tune.Job{
		Service: tune.Service{PA: service.PA, Cluster: service.Cluster}, Scenario: scenario,
		Goal: goal, HoldOut: float64(o.holdOut) / 100, Runs: o.runs, Progress: progressOn(cmd.ErrOrStderr()),
	})
	if err != nil {
		return err
	}
	tuning := report.Tuning{Scenario: scenario, Answer: answer}
	if *o.output == outputJSON {
		err = writeJSON(cmd.OutOrStdout(), tuning.JSON())
	} else {
		err = tuning.WriteText(cmd.OutOrStdout())
	}
	if err == nil && answer.Headroom.Best == nil {
		return fmt.Errorf("no settings that were tried give a %v: allow a longer wait, raise max-scale, or begin with ready pods (--pods)", goal)
	}
	return err
}

// progressOn redraws one line on a terminal. A log gets a line for each tenth of the work.
func progressOn(w io.Writer) func(done, total int) {
	file, ok := w.(*os.File)
	terminal := ok && term.IsTerminal(int(file.Fd())) //nolint:gosec // A descriptor is small.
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
