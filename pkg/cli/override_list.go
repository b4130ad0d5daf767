package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
	"github.com/headroom-autoscaler/headroom/pkg/settings/override"
)

func newOverrideListCommand(kube *genericclioptions.ConfigFlags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list [NAME]",
		Short: "Show overrides; for one, its next openings too",
		Args:  cobra.MaximumNArgs(1),
	}
	format := addOutputFlag(cmd)
	everywhere := cmd.Flags().BoolP("all-namespaces", "A", false, "Look in every namespace")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		c, err := connect(kube)
		if err != nil {
			return err
		}
		if *everywhere {
			c.namespace = metav1.NamespaceAll
		}
		var options metav1.ListOptions
		if len(names) > 0 {
			options = metav1.SingleObject(metav1.ObjectMeta{Name: names[0]})
		}
		list, err := c.scaling.ScaleOverrides(c.namespace).List(cmd.Context(), options)
		switch {
		case err != nil:
			return err
		case len(list.Items) == 0 && len(names) > 0:
			return fmt.Errorf("there is no override %q", names[0])
		case *format == outputJSON:
			list.SetGroupVersionKind(v1alpha1.SchemeGroupVersion.WithKind("ScaleOverrideList"))
			return writeJSON(cmd.OutOrStdout(), list)
		case len(list.Items) == 0:
			_, err := fmt.Fprintln(cmd.ErrOrStderr(), "There are no overrides.")
			return err
		}
		err = writeOverrides(cmd.OutOrStdout(), list.Items, *everywhere)
		if len(names) > 0 {
			for i := range list.Items {
				err = errors.Join(err, writeOverrideDetail(cmd.OutOrStdout(), &list.Items[i]))
			}
		}
		return err
	}
	return cmd
}

func writeOverrides(w io.Writer, overrides []v1alpha1.ScaleOverride, withNamespace bool) error {
	when := func(t *metav1.Time) string {
		if t == nil {
			return ""
		}
		return t.UTC().Format(time.RFC3339)
	}
	table := newListing(w, withNamespace, "NAME", "TARGET", "SETS", "PHASE", "UNTIL", "NEXT", "TROUBLE", "REASON")
	for i := range overrides {
		o := &overrides[i]
		var reasons []string
		for _, c := range troubles(o) {
			reasons = append(reasons, c.Reason)
		}
		table.row(o.Namespace, o.Name, override.DescribeTarget(&o.Spec.Target), describeEffect(&o.Spec), o.Status.Phase,
			when(o.Status.Until), when(o.Status.NextOpening), strings.Join(reasons, ","), o.Spec.Reason)
	}
	return table.Flush()
}

func writeOverrideDetail(w io.Writer, o *v1alpha1.ScaleOverride) error {
	fmt.Fprintln(w)
	for _, c := range troubles(o) {
		fmt.Fprintf(w, "%s: %s\n", c.Reason, display.Printable(c.Message))
	}
	writeReach(w, o)
	if rule, errs := override.Parse(o); errs == nil {
		return writeOpenings(w, rule, time.Now())
	}
	return nil
}
