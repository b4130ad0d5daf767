package cli

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/inquire"
	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/usage"
	"github.com/headroom-autoscaler/headroom/pkg/usage/cost"
)

// usageOutput is what usage prints, and the form of its JSON.
type usageOutput struct {
	Version int `json:"version"`
	// Namespace is empty for all of them.
	Namespace string    `json:"namespace"`
	Time      time.Time `json:"time"`
	Currency  string    `json:"currency,omitempty"`
	Observing bool      `json:"observing,omitempty"`
	usage.Report

	*usageQuery `json:"-"`
}

func newUsageCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "usage [SERVICE]",
		GroupID: groupCluster,
		Short:   "Show how long requests waited, and what the pods cost",
		Long: `Show the requests, their estimated wait for a free slot, and the pod-hours of a
Service, or of each one in the namespace. Totals span a Service's Revisions,
deleted ones included. A shadowed Service also has a line for what Headroom would
have used.

BUSY is the share of ready pods that was in use, and SPARE the rest of them. The
remainder of the hours went on starting and terminating.

With --step it shows the load, the pods, the times and the deciding rule over time.
Up to 7 days are kept, in periods that grow longer with age.`,
		Example: `  # Every Service that you may see, over the last 24 hours
  kn-headroom usage -A

  # What did the model's spare GPUs cost this week?
  kn-headroom usage model --since 7d --price gpu=2.50

  # Why was it slow an hour ago?
  kn-headroom usage shop --since 90m --until 30m --step 5m`,
	}
	out := usageOutput{usageQuery: addUsageQuery(cmd, "24h")}
	until := cmd.Flags().String("until", "", "Where to stop: how long ago, or a time (default: now)")
	step := cmd.Flags().String("step", "", "Show the usage over time, in steps of this length, from 1m")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := errors.Join(out.read(args), out.readWindow(*until, *step)); err != nil {
			return err
		}
		answers, err := out.ask(cmd)
		if err != nil {
			return err
		}
		if out.gather(answers); out.spec.Service != "" && len(out.Rows) == 0 {
			return fmt.Errorf("namespace %s has no Service %s that Headroom scales or shadows", out.namespace, out.spec.Service)
		}
		return out.print(cmd)
	}
	return cmd
}

func (u *usageOutput) readWindow(until, step string) (err error) {
	if until != "" && until != "now" {
		if u.spec.UntilSeconds, err = secondsAgo("until", until, 0, time.Now()); err != nil {
			return err
		}
		if u.spec.SinceSeconds > 0 && u.spec.UntilSeconds >= u.spec.SinceSeconds {
			return fmt.Errorf("--until %s is not later than --since %s", until, u.since)
		}
	}
	if step != "" {
		length, err := annotation.ParseDurationOrSeconds(step, usage.Grain, usage.Retention)
		if err != nil {
			return fmt.Errorf("--step %q: %w", step, err)
		}
		u.spec.StepSeconds = int32(math.Ceil(length.Seconds()))
	}
	return nil
}

// gather joins the namespaces' answers. The data is from when the earliest of them has any.
func (u *usageOutput) gather(answers []inquire.Local) {
	u.Version, u.Namespace, u.Time, u.Rows = explain.Version, u.namespace, time.Now().UTC().Truncate(time.Millisecond), []usage.Row{}
	for i, a := range answers {
		if i == 0 || a.Usage.From.Before(u.From) {
			u.Time, u.From, u.To = a.Time, a.Usage.From, a.Usage.To
		}
		u.Observing = u.Observing || a.Observing()
		for _, row := range a.Usage.Rows {
			if u.everywhere {
				row.Namespace = a.Namespace
			}
			u.Rows = append(u.Rows, row)
		}
	}
}

func (u *usageOutput) print(cmd *cobra.Command) (err error) {
	if u.price.IsSet() {
		u.Currency = u.price.Currency
		for i := range u.Rows {
			row := &u.Rows[i]
			money := usage.Combine(row.PodHours, row.GPUHours, func(pod, gpu float64) float64 { return u.price.For(cost.Hours{Pod: pod, GPU: gpu}) })
			row.Cost = &money
		}
	}
	u.warnOfGPUs(cmd, u.hasGPUs())
	w := cmd.OutOrStdout()
	switch {
	case *u.format == outputJSON:
		return writeJSON(w, u)
	case len(u.Rows) == 0:
		fmt.Fprintln(cmd.ErrOrStderr(), "No Service that Headroom scales or shadows was found.")
		return nil
	case u.spec.StepSeconds > 0:
		err = u.writeSteps(w)
	default:
		err = u.writeTable(w)
	}
	if u.Observing {
		fmt.Fprintln(w, explain.Estimated)
	}
	return err
}

func (u *usageOutput) hasGPUs() bool {
	return slices.ContainsFunc(u.Rows, func(row usage.Row) bool { return row.GPUHours.Total > 0 })
}
