package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/inquire"
	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

const maxSince = 7 * 24 * time.Hour

type explainer struct {
	inquirer        *inquire.Client
	namespace, name string
	since           time.Duration
	format          outputFormat
}

func newExplainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "explain SERVICE",
		GroupID: groupCluster,
		Short:   "Say why a Service has the pods that it has",
		Long: `Show the latest decision for each Revision of a Service, step by step. The number
is the pod count after each step, and ">" marks the step that decided it.

SERVICE may also name a KServe InferenceService, a Configuration or one Revision.
The command needs rights in that namespace only.`,
		Example: `  # Why does shop have seven pods?
  kn-headroom explain shop

  # Follow its decisions as they change
  kn-headroom explain shop --watch

  # What changed in the last hour, and why?
  kn-headroom explain shop --since 1h`,
	}
	kube, format := addKubeFlags(cmd), addOutputFlag(cmd)
	cmd.ValidArgsFunction = completeService(kube)
	watch := cmd.Flags().BoolP("watch", "w", false, "Print again whenever the decision changes")
	since := cmd.Flags().String("since", "", "Also list the changes of count in this last stretch of time, such as 1h")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		e := explainer{format: *format}
		if e.name, err = serviceName(args); err != nil {
			return err
		}
		if cmd.Flags().Changed("since") {
			if e.since, err = annotation.ParseDurationOrSeconds(*since, time.Second, maxSince); err != nil {
				return fmt.Errorf("--since %q: %w", *since, err)
			}
		}
		c, err := connect(kube)
		if err != nil {
			return err
		}
		e.inquirer, e.namespace = c.inquirer, c.namespace
		if *watch {
			return e.watch(cmd.Context(), cmd.OutOrStdout(), cmd.ErrOrStderr())
		}
		return e.once(cmd.Context(), cmd.OutOrStdout(), cmd.ErrOrStderr())
	}
	return cmd
}

func (e *explainer) find(ctx context.Context) (inquire.Finding, error) {
	spec := v1alpha1.ScaleInquirySpec{Service: e.name, SinceSeconds: int32(math.Ceil(e.since.Seconds()))}
	f, err := e.inquirer.Find(ctx, e.namespace, spec)
	if err != nil {
		return f, err
	}
	if len(f.Revisions) == 0 {
		return f, errors.Join(fmt.Errorf("namespace %s has no Service %s, or it has no Revision yet", e.namespace, e.name), f.Failure)
	}
	if e.since > 0 {
		e.inquirer.Recall(ctx, &f, e.since)
	}
	return f, nil
}

func (e *explainer) once(ctx context.Context, out, errOut io.Writer) error {
	f, err := e.find(ctx)
	if err != nil {
		return err
	}
	writeWarnings(errOut, f.Notes...)
	return errors.Join(e.print(out, f.Answer), f.Failure)
}

func (e *explainer) print(out io.Writer, answer *explain.Answer) error {
	if e.format == outputJSON {
		return writeJSON(out, answer)
	}
	_, err := io.WriteString(out, answer.Text(time.Local, e.since > 0))
	return err
}
