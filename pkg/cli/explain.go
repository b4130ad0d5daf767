package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/internal/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/internal/explain"
)

const (
	watchEvery = 2 * time.Second
	maxSince   = 7 * 24 * time.Hour
)

type explainer struct {
	source *answerSource
	name   string
	since  time.Duration
	format outputFormat
}

func newExplainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "explain SERVICE",
		GroupID: groupCluster,
		Short:   "Say why a Service has the pods that it has",
		Long: `Show the latest decision for each Revision of a Service, step by step. The number
is the pod count after each step, and ">" marks the step that decided it.

SERVICE may also name a Configuration or one Revision. The command needs rights
in that namespace only.`,
		Example: `  # Why does shop have seven pods?
  kn-headroom explain shop

  # Follow its decisions as they change
  kn-headroom explain shop --watch

  # What changed in the last hour, and why?
  kn-headroom explain shop --since 1h`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("name one Service; 'kn-headroom list' shows their Revisions")
			}
			return nil
		},
	}
	kube, format := addKubeFlags(cmd), addOutputFlag(cmd)
	cmd.ValidArgsFunction = completeService(kube)
	watch := cmd.Flags().BoolP("watch", "w", false, "Print again whenever the decision changes")
	since := cmd.Flags().String("since", "", "Also list the changes of count in this last stretch of time, such as 1h")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		e := explainer{name: strings.TrimSpace(args[0]), format: *format}
		if problems := validation.IsDNS1123Subdomain(e.name); len(problems) > 0 {
			return fmt.Errorf("%q cannot be the name of a Service: use lower-case letters, digits and '-'", e.name)
		}
		if cmd.Flags().Changed("since") {
			if e.since, err = annotation.ParseDurationOrSeconds(*since, time.Second, maxSince); err != nil {
				return fmt.Errorf("--since %q: %w", *since, err)
			}
		}
		if e.source, err = connectAnswers(kube); err != nil {
			return err
		}
		if *watch {
			return e.watch(cmd.Context(), cmd.OutOrStdout(), cmd.ErrOrStderr())
		}
		return e.once(cmd.Context(), cmd.OutOrStdout(), cmd.ErrOrStderr())
	}
	return cmd
}

func (e *explainer) find(ctx context.Context) (finding, error) {
	spec := v1alpha1.ScaleInquirySpec{Service: e.name, SinceSeconds: int32(math.Ceil(e.since.Seconds()))}
	f, err := e.source.ask(ctx, e.source.namespace, spec)
	if err != nil {
		return f, err
	}
	if len(f.Revisions) == 0 {
		return f, fmt.Errorf("namespace %s has no Service %s, or it has no Revision yet", e.source.namespace, e.name)
	}
	if e.since > 0 {
		e.source.recall(ctx, &f, e.since)
	}
	return f, nil
}

func (e *explainer) once(ctx context.Context, out, errOut io.Writer) error {
	f, err := e.find(ctx)
	if err != nil {
		return err
	}
	f.warn(errOut)
	return errors.Join(e.print(out, f.Answer), f.failure)
}

func (f *finding) warn(w io.Writer) {
	for _, note := range f.notes {
		fmt.Fprintln(w, "Warning:", note)
	}
}

func (e *explainer) print(out io.Writer, answer *explain.Answer) error {
	if e.format == outputJSON {
		return writeJSON(out, answer)
	}
	_, err := io.WriteString(out, answer.Text(time.Local, e.since > 0))
	return err
}

// watch runs until it is interrupted. Once it has printed anything it outlasts
// errors, since a restart of something may be the very thing being watched.
func (e *explainer) watch(ctx context.Context, out, errOut io.Writer) error {
	var shown []byte
	var trouble string
	for ; ctx.Err() == nil; _ = pause(ctx, watchEvery) {
		f, err := e.find(ctx)
		if ctx.Err() != nil {
			break
		} else if err != nil && (shown == nil || apierrors.IsUnauthorized(err)) {
			return err
		}
		if problem := errors.Join(err, f.failure); problem != nil {
			f.notes = append(f.notes, problem.Error())
		}
		if now := strings.Join(f.notes, "\n"); now != trouble {
			trouble = now
			f.warn(errOut)
		}
		if err != nil || bytes.Equal(gist(f.Answer), shown) {
			continue
		}
		if e.format != outputJSON {
			fmt.Fprintf(out, "--- %s\n", f.Time.Local().Format(time.TimeOnly))
		}
		if err := e.print(out, f.Answer); err != nil {
			return err
		}
		shown = gist(f.Answer)
	}
	return nil
}

// gist is an Answer without the figures that are different each time.
func gist(answer *explain.Answer) []byte {
	var text bytes.Buffer
	for _, r := range answer.Revisions {
		if d := r.Decision; d != nil {
			steady := *d
			steady.Load, steady.DataAgeSeconds, steady.Steps = math.Round(d.Load), 0, nil
			for _, step := range d.Steps {
				steady.Steps = append(steady.Steps, explain.Step{Rule: step.Rule, Pods: step.Pods})
			}
			r.Decision = &steady
		}
		r.Changes, r.ChangesFrom = r.Changes[max(len(r.Changes)-1, 0):], nil
		_ = json.NewEncoder(&text).Encode(r) // It was decoded from JSON.
	}
	return text.Bytes()
}
