package cli

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/usage/advice"
)

// fullModeFirst is what must come before any move where Headroom only observes.
const fullModeFirst = "upgrade Headroom's chart with --set mode=full"

func newAdviseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "advise [SERVICE]",
		GroupID: groupCluster,
		Short:   "Rank the Services by what Headroom would do for them",
		Long: `Set each shadowed Service beside what Headroom would have done with the same
requests: pod-hours, money, cold starts and time spent slow. Those that gain most
come first, each with the command that moves it. For a Service that has moved, it
sets the time before beside the time after.

Every figure is scaled to one day. DATA is what it rests on.`,
		Example: `  # The whole fleet, with a page to pass on
  kn-headroom advise -A --price 'pod=$0.04,gpu=$2.50' --report fleet.html`,
	}
	q := addUsageQuery(cmd, "7d")
	report := cmd.Flags().String("report", "", "Also write a self-contained HTML page to this file")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := q.read(args); err != nil {
			return err
		}
		a, err := advise(cmd, q)
		if err != nil {
			return err
		}
		q.warnOfGPUs(cmd, a.HasGPUs())
		switch {
		case *q.format == outputJSON:
			err = writeJSON(cmd.OutOrStdout(), struct {
				Version int `json:"version"`
				*advice.Advice
			}{explain.Version, a})
		case len(a.Rows) == 0:
			fmt.Fprintln(cmd.ErrOrStderr(), "No Service was found.")
		default:
			err = writeAdvice(cmd.OutOrStdout(), a, q.everywhere)
		}
		if err != nil || *report == "" {
			return err
		}
		var page bytes.Buffer
		if err := a.WritePage(&page, adviceNotes(a)...); err != nil {
			return err
		}
		return os.WriteFile(*report, page.Bytes(), 0o666) //nolint:gosec // The umask decides who may read a report.
	}
	return cmd
}

func advise(cmd *cobra.Command, q *usageQuery) (*advice.Advice, error) {
	q.spec.Compare = true
	answers, err := q.ask(cmd)
	if err != nil {
		return nil, err
	}
	a := &advice.Advice{Time: time.Now().UTC().Truncate(time.Millisecond), Price: q.price, Currency: q.price.Currency, Rows: []advice.Row{}}
	for _, answer := range answers {
		a.Time, a.Observing = answer.Time, a.Observing || answer.Observing()
		for i := range answer.Usage.Comparisons {
			a.Rows = append(a.Rows, advice.Of(answer.Namespace, &answer.Usage.Comparisons[i], &q.price))
		}
	}
	if q.spec.Service != "" && len(a.Rows) == 0 {
		return nil, fmt.Errorf("namespace %s has no Service %s", q.namespace, q.spec.Service)
	}
	advice.Rank(a.Rows)
	return a, nil
}

func adviceNotes(a *advice.Advice) []string {
	if !a.Observing {
		return nil
	}
	if slices.ContainsFunc(a.Rows, func(r advice.Row) bool { return r.Verdict == advice.Gain || r.Verdict == advice.TradeOff }) {
		return []string{explain.Estimated, "Before a Service can move, " + fullModeFirst + "."}
	}
	return []string{explain.Estimated}
}

func writeAdvice(w io.Writer, a *advice.Advice, withNamespace bool) error {
	fmt.Fprintln(w, a.Heading())
	columns, titles := a.Columns(), []string{"SERVICE", "VERDICT"}
	for _, c := range columns {
		titles = append(titles, strings.ToUpper(c.Title))
	}
	table := newListing(w, withNamespace, append(titles, "DATA", "ANNOTATIONS", "COMMAND")...)
	for i := range a.Rows {
		r := &a.Rows[i]
		cells := []string{r.Service, string(r.Verdict)}
		for _, c := range columns {
			cells = append(cells, c.Cell(r))
		}
		table.row(r.Namespace, append(cells, r.Data(), r.Settings(), r.Command)...)
	}
	err := table.Flush()
	for _, sentence := range a.Summary() {
		fmt.Fprintln(w, sentence)
	}
	writeNotes(w, append(a.Caveats(), adviceNotes(a)...))
	return err
}
