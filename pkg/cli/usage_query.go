package cli

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/inquire"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/schedule"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/usage"
	"github.com/headroom-autoscaler/headroom/pkg/usage/cost"
)

// usageQuery is the flags that usage and advise share.
type usageQuery struct {
	kube       *genericclioptions.ConfigFlags
	format     *outputFormat
	everywhere bool
	since      string
	price      cost.Price

	// spec and namespace are set by read and ask.
	spec      v1alpha1.ScaleInquirySpec
	namespace string
}

func addUsageQuery(cmd *cobra.Command, since string) *usageQuery {
	q := &usageQuery{kube: addKubeFlags(cmd), format: addOutputFlag(cmd)}
	cmd.ValidArgsFunction = completeService(q.kube)
	cmd.Flags().BoolVarP(&q.everywhere, "all-namespaces", "A", false, "Look in every namespace")
	cmd.Flags().StringVar(&q.since, "since", since, "How far back to go, up to 7 days; or a time, such as 14:30")
	cmd.Flags().Var(&q.price, "price", cost.PriceUsage)
	return q
}

func (q *usageQuery) read(args []string) (err error) {
	if len(args) > 0 {
		if q.spec.Service, err = serviceName(args); err != nil {
			return err
		}
		if q.everywhere {
			return errors.New("a Service is in one namespace: give --namespace in place of --all-namespaces")
		}
	}
	q.spec.SinceSeconds, err = secondsAgo("since", q.since, time.Second, time.Now())
	return err
}

// ask writes what was left out to the command's standard error.
func (q *usageQuery) ask(cmd *cobra.Command) ([]inquire.Local, error) {
	c, err := connect(q.kube)
	if err != nil {
		return nil, err
	}
	if q.everywhere {
		answers, notes, err := c.inquirer.UsageEverywhere(cmd.Context(), c.namespace, q.spec)
		writeWarnings(cmd.ErrOrStderr(), notes...)
		return answers, err
	}
	q.namespace = c.namespace
	answer, err := c.inquirer.Usage(cmd.Context(), c.namespace, q.spec)
	return []inquire.Local{{Namespace: c.namespace, Answer: answer}}, err
}

func (q *usageQuery) warnOfGPUs(cmd *cobra.Command, held bool) {
	if q.price.GPU > 0 && !held {
		writeWarnings(cmd.ErrOrStderr(), "no pod held a GPU, so its price adds nothing.")
	}
}

// secondsAgo reads a flag that is a length of time, a date with a time, or a time of day, which is the latest that has passed.
func secondsAgo(flag, text string, least time.Duration, now time.Time) (int32, error) {
	if !strings.Contains(text, ":") {
		ago, err := annotation.ParseDurationOrSeconds(strings.TrimSuffix(strings.TrimSpace(text), " ago"), least, usage.Retention)
		if err != nil {
			return 0, fmt.Errorf("--%s %q: %w", flag, text, err)
		}
		return int32(math.Ceil(ago.Seconds())), nil
	}
	at, err := schedule.ParseStart(text, now.Location())
	for days := 0; days < 2 && err != nil; days++ {
		if then, err2 := schedule.ParseStart(now.AddDate(0, 0, -days).Format(time.DateOnly+"T")+strings.TrimSpace(text), now.Location()); err2 == nil && !then.After(now) {
			at, err = then, nil
		}
	}
	switch ago := now.Sub(at); {
	case err != nil:
		return 0, fmt.Errorf("--%s %q: write how long ago, as in 90m, or a time, as in 14:30 or 2027-03-01T14:30", flag, text)
	case ago < least || ago > usage.Retention:
		return 0, fmt.Errorf("--%s %q: it is not within the last 7 days", flag, text)
	default:
		return int32(ago.Seconds()), nil
	}
}
