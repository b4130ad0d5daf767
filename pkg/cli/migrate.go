package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"knative.dev/serving/pkg/apis/autoscaling"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/handover"
	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/version"
)

type migration struct {
	*connection
	scope            handover.Scope
	options          handover.Options
	servingNamespace string
	timeout          time.Duration
	dryRun, force    bool
	format           outputFormat
}

func newMigrateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "migrate SERVICE --to headroom|kpa",
		GroupID: groupCluster,
		Short:   "Move a live Service to Headroom, or back to the KPA",
		Long: `Move every Revision of a Service in place, with no pod restarted, and then change
the template. Serving makes a new Revision of that, which starts its pods before it
takes the traffic.

If it is interrupted, run it again.`,
		Example: `  # See what would change
  kn-headroom migrate shop --to headroom --dry-run

  # Move it, with a setting that advise has named
  kn-headroom migrate shop --to headroom --annotation prewarm=true

  # Go back
  kn-headroom migrate shop --to kpa

  # Where a GitOps tool owns the Service: move what runs, and commit the class yourself
  kn-headroom migrate shop --to headroom --keep-template`,
	}
	m := migration{timeout: defaultMoveTimeout}
	kube, format, servingNamespace, flags := addKubeFlags(cmd), addOutputFlag(cmd), addServingNamespaceFlag(cmd), cmd.Flags()
	to := flags.String("to", "", "Class to move to: headroom or kpa")
	flags.BoolVar(&m.dryRun, "dry-run", false, "Show the changes and have the cluster check them, but make none")
	flags.BoolVar(&m.options.KeepTemplates, "keep-template", false, "Move the Revisions alone, and make no new one")
	settings := flags.StringArray("annotation", nil, "Autoscaling annotation to set with the move, as in prewarm=true; may be repeated")
	flags.BoolVar(&m.force, "force", false, "Move to the KPA although it cannot scale on the Service's metric")
	flags.Var((*typedDuration)(&m.timeout), "timeout", "Longest wait for a Revision to move or to become ready")
	_ = cmd.RegisterFlagCompletionFunc("to", cobra.FixedCompletions([]string{"headroom", "kpa"}, cobra.ShellCompDirectiveNoFileComp))
	cmd.ValidArgsFunction = completeService(kube)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		m.format, m.servingNamespace = *format, *servingNamespace
		if m.scope.Service, err = serviceName(args); err != nil {
			return err
		}
		if m.options.To, err = parseClass(*to); err != nil {
			return err
		}
		if m.options.Set, err = parseSettings(*settings, m.options.To); err != nil {
			return err
		}
		if m.timeout <= 0 {
			return errors.New("--timeout must be more than 0")
		}
		// The webhooks' warnings would repeat the plan's notes for every object.
		if m.connection, err = connectAloud(kube, progressWriter(cmd, m.format), io.Discard); err != nil {
			return err
		}
		m.scope.Namespace = m.namespace
		return m.run(cmd.Context(), cmd.OutOrStdout())
	}
	return cmd
}

func parseClass(text string) (string, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case annotation.Class:
		return annotation.Class, nil
	case "kpa", autoscaling.KPA:
		return autoscaling.KPA, nil
	case "":
		return "", errors.New("say where to: --to headroom or --to kpa")
	}
	return "", fmt.Errorf("--to %q: use headroom or kpa", text)
}

// parseSettings takes keys with or without their prefix. The plan checks the values.
func parseSettings(pairs []string, class string) (map[string]string, error) {
	if len(pairs) > 0 && class != annotation.Class {
		return nil, errors.New("--annotation goes with --to headroom")
	}
	settings := map[string]string{}
	for _, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		key := annotation.Prefix + strings.TrimPrefix(strings.TrimSpace(name), annotation.Prefix)
		switch {
		case !ok:
			return nil, fmt.Errorf("--annotation %q: write KEY=VALUE, as in prewarm=true", pair)
		case annotation.Example(key) == "":
			return nil, fmt.Errorf("--annotation %q: there is no annotation %s", pair, key)
		case key == autoscaling.ClassAnnotationKey:
			return nil, fmt.Errorf("--annotation %q: --to sets the class", pair)
		}
		settings[key] = value
	}
	return settings, nil
}

func (m *migration) run(ctx context.Context, out io.Writer) error {
	if err := m.checkServing(ctx); err != nil {
		return err
	}
	inventory, err := m.Survey(ctx, m.scope)
	if err != nil {
		return err
	}
	// With rights in one namespace only, the default is not known, and the class is written out.
	m.options.Default, _ = m.DefaultClass(ctx, m.servingNamespace)
	plan, err := inventory.Plan(m.options)
	if err != nil {
		return err
	}
	m.NoteShortages(ctx, plan)
	m.NoteDefaults(ctx, plan)
	if err := m.show(out, plan); err != nil {
		return err
	}
	if !plan.Empty() {
		if err := m.check(ctx, plan); err != nil {
			return fmt.Errorf("nothing has changed: %w", err)
		}
	}
	if m.dryRun {
		m.Say("This was a dry run: nothing has changed.")
		return nil
	}
	if err := m.MoveRevisions(ctx, plan, m.timeout); err != nil {
		return err
	}
	return errors.Join(m.MoveTemplates(ctx, plan, m.timeout, false), m.ReleaseFloors(ctx, m.scope), m.tidy(ctx))
}

// checkServing refuses to edit Revisions where that would replace their pods. A
// user who may not read the version is not stopped.
func (m *migration) checkServing(ctx context.Context) error {
	stock, err := m.Kube.AppsV1().Deployments(m.servingNamespace).Get(ctx, wiring.Autoscaler, metav1.GetOptions{})
	if err == nil && version.ServingTooOld(stock.Labels[version.Label]) {
		return fmt.Errorf("nothing has changed: %s, where a Revision cannot be moved in place. Set the class in the Service's template instead",
			version.ServingNeeded(stock.Labels[version.Label]))
	}
	return nil
}

func (m *migration) show(out io.Writer, plan *handover.Plan) error {
	if m.format == outputJSON {
		return writeJSON(out, plan)
	}
	if plan.Empty() {
		fmt.Fprintf(out, "Service %s/%s has nothing to move to class %s.\n", m.scope.Namespace, m.scope.Service, plan.To)
	}
	for _, line := range plan.Lines() {
		fmt.Fprintln(out, line)
	}
	writeNotes(out, plan.Notes)
	return nil
}

// check makes sure that the class is there to take the Revisions: with nobody, they would never scale again.
func (m *migration) check(ctx context.Context, plan *handover.Plan) error {
	if plan.Lossy && !m.force {
		return errors.New("the KPA would scale on another metric; add --force to accept that")
	}
	if plan.To == autoscaling.KPA {
		deployment, err := m.Kube.AppsV1().Deployments(m.servingNamespace).Get(ctx, wiring.Autoscaler, metav1.GetOptions{})
		if err == nil && deployment.Status.ReadyReplicas == 0 {
			return fmt.Errorf("the stock autoscaler, Deployment %s/%s, has no ready pod", deployment.Namespace, deployment.Name)
		}
		return m.Check(ctx, plan)
	}
	answer, err := m.inquirer.Ask(ctx, m.scope.Namespace, v1alpha1.ScaleInquirySpec{Service: m.scope.Service})
	switch {
	case apierrors.IsNotFound(err):
		return errors.New("this cluster does not have Headroom; install it first")
	case err != nil:
		return fmt.Errorf("%w; see 'kn-headroom doctor'", err)
	case answer.Observing():
		return errors.New("the Headroom in this cluster only observes; first " + fullModeFirst)
	case answer.Controller == nil || answer.Controller.Activators == 0 || answer.Controller.Unheard > 0:
		return errors.New("the Headroom controller does not hear every activator; see 'kn-headroom doctor'")
	}
	return m.Check(ctx, plan)
}

// tidy needs more rights than the move itself, and only tidies.
func (m *migration) tidy(ctx context.Context) error {
	err := m.RemoveLeftovers(ctx, m.scope)
	if apierrors.IsForbidden(err) {
		m.Say("Note: You may not remove Headroom's conditions from the old PodAutoscalers. They are out of date, and harmless.")
		return nil
	}
	return err
}
