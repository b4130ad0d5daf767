package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/headroom-autoscaler/headroom/pkg/internal/manifest"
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
		Args:    cobra.NoArgs,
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

func (o *tuneOptions) run(cmd *cobra.Command) error {
	goal, err := tune.ParseGoal(o.goal)
	switch {
	case err != nil:
		return fmt.Errorf("--goal %q: %w", o.goal, err)
	case o.trace == "":
		return errors.New("give the traffic with --trace FILE")
	case o.holdOut < 0 || o.holdOut > 90:
		return fmt.Errorf("--hold-out %d: use a percentage from 0 to 90", o.holdOut)
	case o.runs < 0 || o.runs > maxTuneRuns:
		return fmt.Errorf("--runs %d: use a number up to %d", o.runs, maxTuneRuns)
	}
	subject, scenario, err := o.load(cmd)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(subject.objects, func(o manifest.Object) bool { return o.Kind == "ScaleOverride" }) {
		fmt.Fprintln(cmd.ErrOrStderr(), "Warning: tune leaves ScaleOverrides out; simulate applies them")
	}
	answer, err := tune.Run(cmd.Context(), tune.Job{
		Service: tune.Service{PA: subject.pa, Cluster: subject.cluster}, Scenario: scenario,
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
