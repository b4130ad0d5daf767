package cli

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/yaml"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	scalingclient "github.com/headroom-autoscaler/headroom/pkg/client/clientset/versioned/typed/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
	"github.com/headroom-autoscaler/headroom/pkg/settings/override"
)

const (
	// madeByKey marks the overrides that `set` may replace without being given their name.
	madeByKey   = "app.kubernetes.io/managed-by"
	madeByValue = "kn-headroom"
	// statusPatience is how long `set` waits to hear from the controller.
	statusPatience = 5 * time.Second
)

type overrideSetOptions struct {
	overrideFlags
	kube        *genericclioptions.ConfigFlags
	dryRun, yes bool
	output      *outputFormat
}

func newOverrideSetCommand(kube *genericclioptions.ConfigFlags) *cobra.Command {
	o := overrideSetOptions{kube: kube}
	cmd := &cobra.Command{
		Use:   "set (SERVICE | --revision NAME | --selector LABELS)",
		Short: "Create an override, or replace the one of the same name",
		Long: `Create a ScaleOverride, and print its next openings and any conflict.

It is named after its target, and running the command again replaces its whole
spec. You must pass --name to replace an override that this command did not make,
or to replace a schedule with a one-off or the reverse. On a terminal, it asks
before it lifts anything that is in force. An expired override stays until you
delete it.

--cron takes five fields, or a name such as @daily. Sunday is 0, 7 or SUN, and L is
the month's last day. If both day fields are set, either one opens the window.`,
		Example: `  kn-headroom override set shop --max 5 --for 1h --reason "database failover"
  kn-headroom override set shop --name final --min 40 --start 2030-06-11T19:00:00+02:00 --for 3h
  kn-headroom override set -l tier=web --min 10 --cron "30 6 * * MON-FRI" --time-zone Europe/Prague --for 15h40m --dry-run`,
		RunE: o.run,
	}
	o.addTo(cmd.Flags())
	cmd.Flags().BoolVar(&o.dryRun, "dry-run", false, "Print the override as YAML, and leave the cluster alone")
	cmd.Flags().BoolVarP(&o.yes, "yes", "y", false, "Do not ask before lifting what an open override of this name sets")
	o.output = addOutputFlag(cmd)
	return cmd
}

func (o *overrideSetOptions) run(cmd *cobra.Command, services []string) error {
	now := time.Now()
	object, rule, err := o.build(services, now)
	if err != nil {
		return err
	}
	if o.dryRun {
		return o.preview(cmd, object, rule, now)
	}
	return o.apply(cmd, object, rule, now)
}

// preview keeps standard output for the override alone, so that it can be piped to kubectl.
func (o *overrideSetOptions) preview(cmd *cobra.Command, object *v1alpha1.ScaleOverride, rule *override.Rule, now time.Time) error {
	for _, warning := range rule.Warnings(now) {
		writeWarnings(cmd.ErrOrStderr(), fieldsAsFlags.Replace(warning))
	}
	object.Namespace = *o.kube.Namespace
	if err := o.print(cmd.OutOrStdout(), object); err != nil {
		return err
	}
	writeReach(cmd.ErrOrStderr(), object)
	return writeOpenings(cmd.ErrOrStderr(), rule, now)
}

func (o *overrideSetOptions) apply(cmd *cobra.Command, object *v1alpha1.ScaleOverride, rule *override.Rule, now time.Time) error {
	out, notes := cmd.OutOrStdout(), cmd.ErrOrStderr()
	c, err := connectAloud(o.kube, io.Discard, notes)
	if err != nil {
		return err
	}
	if err := checkTarget(cmd.Context(), c, &object.Spec); err != nil {
		return err
	}
	overrides := c.scaling.ScaleOverrides(c.namespace)
	saved, replaced, err := o.save(cmd, overrides, object)
	if err != nil {
		return err
	}
	if saved = awaitStatus(cmd.Context(), overrides, saved, notes); *o.output == outputJSON {
		saved.TypeMeta = object.TypeMeta
		return writeJSON(out, saved)
	}
	fmt.Fprintf(out, "Override %s sets %s on %s.\n", saved.Name, describeEffect(&saved.Spec), override.DescribeTarget(&saved.Spec.Target))
	if replaced != "" {
		fmt.Fprintf(out, "It replaces one that set %s.\n", display.Printable(replaced))
	}
	writeReach(out, saved)
	return writeOpenings(out, rule, now)
}

func (o *overrideSetOptions) print(w io.Writer, object *v1alpha1.ScaleOverride) error {
	if *o.output == outputJSON {
		return writeJSON(w, object)
	}
	text, err := yaml.Marshal(object)
	if err == nil {
		_, err = w.Write(text)
	}
	return err
}

// checkTarget catches a mistyped name, and turns an InferenceService's into a
// selector of its components. Somebody who may not read the target may still override it.
func checkTarget(ctx context.Context, c *connection, spec *v1alpha1.ScaleOverrideSpec) (err error) {
	target := &spec.Target
	switch client := c.Serving.ServingV1(); {
	case target.Service != "":
		_, err = client.Services(c.namespace).Get(ctx, target.Service, metav1.GetOptions{})
		if apierrors.IsNotFound(err) && targetComponents(ctx, c, target) {
			spec.Replace = true // As for anything that is named.
			return nil
		}
	case target.Revision != "":
		_, err = client.Revisions(c.namespace).Get(ctx, target.Revision, metav1.GetOptions{})
	}
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("namespace %s has no %s; to override one that is yet to come, apply the output of --dry-run", c.namespace, override.DescribeTarget(target))
	}
	return nil
}

// targetComponents reports whether the target names an InferenceService, and if so aims it at that one's Knative Services.
func targetComponents(ctx context.Context, c *connection, target *v1alpha1.Target) bool {
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{explain.InferenceServiceLabel: target.Service}}
	services, err := c.Serving.ServingV1().Services(c.namespace).List(ctx, metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(selector)})
	if err != nil || len(services.Items) == 0 {
		return false
	}
	*target = v1alpha1.Target{Selector: selector}
	return true
}

// save creates an override or replaces its spec, and says what that spec did.
func (o *overrideSetOptions) save(cmd *cobra.Command, client scalingclient.ScaleOverrideInterface, object *v1alpha1.ScaleOverride) (saved *v1alpha1.ScaleOverride, replaced string, err error) {
	ctx := cmd.Context()
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		old, err := client.Get(ctx, object.Name, metav1.GetOptions{})
		switch {
		case apierrors.IsNotFound(err):
			object.Labels = map[string]string{madeByKey: madeByValue}
			if saved, err = client.Create(ctx, object, metav1.CreateOptions{}); apierrors.IsNotFound(err) {
				return fmt.Errorf("%w; is Headroom installed?", err)
			}
			return err
		case err != nil:
			return err
		case o.name == "" && (old.Labels[madeByKey] != madeByValue || repeats(old) != repeats(object)):
			return fmt.Errorf("override %[1]s exists, and sets %[2]s; give another --name to add to it, or --name %[1]s to replace it",
				old.Name, display.Printable(describeEffect(&old.Spec)))
		}
		if err := o.askBeforeLifting(cmd, old, object); err != nil {
			return err
		}
		replaced, old.Spec = describeEffect(&old.Spec), object.Spec
		saved, err = client.Update(ctx, old, metav1.UpdateOptions{})
		return err
	})
	return saved, replaced, err
}

// repeats tells a standing schedule, which a cap for an hour must not wipe out, from a one-off.
func repeats(o *v1alpha1.ScaleOverride) bool { return o.Spec.Window != nil && o.Spec.Window.Cron != "" }

// awaitStatus returns the override once the controller has seen it, and warns of any trouble.
func awaitStatus(ctx context.Context, client scalingclient.ScaleOverrideInterface, o *v1alpha1.ScaleOverride, notes io.Writer) *v1alpha1.ScaleOverride {
	err := wait.PollUntilContextTimeout(ctx, 250*time.Millisecond, statusPatience, false, func(ctx context.Context) (bool, error) {
		latest, err := client.Get(ctx, o.Name, metav1.GetOptions{})
		if err == nil {
			o = latest
		}
		return o.Status.ObservedGeneration == o.Generation, err
	})
	if err != nil {
		writeWarnings(notes, "the override is saved, but the controller has not confirmed it yet.")
	}
	for _, c := range troubles(o) {
		if c.Type != override.ConditionPodsReady {
			writeWarnings(notes, display.Printable(c.Message))
		}
	}
	return o
}
