package cli

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/usage"
	"github.com/headroom-autoscaler/headroom/pkg/usage/cost"
)

// usageOutput is what usage prints, and the form of its JSON.
type usageOutput struct {
	Version   int       `json:"version"`
	Namespace string    `json:"namespace"`
	Time      time.Time `json:"time"`
	Currency  string    `json:"currency,omitempty"`
	*usage.Report

	since time.Duration
	price cost.Price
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

The controllers keep up to 7 days in memory, and begin again when they restart.
The output says from when there is data.`,
		Example: `  # Every Service of this namespace, over the last 24 hours
  kn-headroom usage

  # What did the model's spare GPUs cost this week?
  kn-headroom usage model --since 7d --price gpu=2.50`,
	}
	kube, format := addKubeFlags(cmd), addOutputFlag(cmd)
	cmd.ValidArgsFunction = completeService(kube)
	var out usageOutput
	since := cmd.Flags().String("since", "24h", "How far back to go, up to 7 days")
	cmd.Flags().Var(&out.price, "price", cost.PriceUsage)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var name string
		if len(args) > 0 {
			if name, err = serviceName(args); err != nil {
				return err
			}
		}
		if out.since, err = annotation.ParseDurationOrSeconds(*since, time.Second, usage.Retention); err != nil {
			return fmt.Errorf("--since %q: %w", *since, err)
		}
		c, err := connect(kube)
		if err != nil {
			return err
		}
		answer, err := c.inquirer.Usage(cmd.Context(), c.namespace, name, int32(math.Ceil(out.since.Seconds())))
		if err != nil {
			return err
		}
		if name != "" && len(answer.Usage.Rows) == 0 {
			return fmt.Errorf("namespace %s has no Service %s that Headroom scales or shadows", c.namespace, name)
		}
		out.Version, out.Namespace, out.Time, out.Report = explain.Version, c.namespace, answer.Time, answer.Usage
		return out.print(cmd, *format)
	}
	return cmd
}

func (u *usageOutput) print(cmd *cobra.Command, format outputFormat) error {
	if u.price.IsSet() {
		u.Currency = u.price.Currency
		for i := range u.Rows {
			row := &u.Rows[i]
			money := usage.Combine(row.PodHours, row.GPUHours, func(pod, gpu float64) float64 { return u.price.For(cost.Hours{Pod: pod, GPU: gpu}) })
			row.Cost = &money
		}
	}
	if u.price.GPU > 0 && !u.hasGPUs() {
		writeWarnings(cmd.ErrOrStderr(), "no pod held a GPU, so its price adds nothing.")
	}
	switch {
	case format == outputJSON:
		return writeJSON(cmd.OutOrStdout(), u)
	case len(u.Rows) == 0:
		fmt.Fprintln(cmd.ErrOrStderr(), "No Service that Headroom scales or shadows was found.")
		return nil
	}
	return u.writeTable(cmd.OutOrStdout())
}

func (u *usageOutput) hasGPUs() bool {
	return slices.ContainsFunc(u.Rows, func(row usage.Row) bool { return row.GPUHours.Total > 0 })
}
