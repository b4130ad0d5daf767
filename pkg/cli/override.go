package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
	"github.com/headroom-autoscaler/headroom/pkg/settings/override"
)

const (
	previewedOpenings = 5
	openingLayout     = "Mon 2006-01-02 15:04:05 MST"
)

func newOverrideCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "override",
		GroupID: groupCluster,
		Short:   "Raise, cap, freeze or stop a Service, now or on a schedule, with no new Revision",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	kube := addKubeFlags(cmd)
	cmd.AddCommand(newOverrideSetCommand(kube), newOverrideListCommand(kube), newOverrideDeleteCommand(kube))
	return cmd
}

func newOverrideDeleteCommand(kube *genericclioptions.ConfigFlags) *cobra.Command {
	return &cobra.Command{
		Use:   "delete NAME...",
		Short: "End overrides",
		RunE: func(cmd *cobra.Command, names []string) error {
			if len(names) == 0 {
				return errors.New("name an override; 'override list' shows them")
			}
			c, err := connect(kube)
			if err != nil {
				return err
			}
			var errs []error
			for _, name := range names {
				err := c.scaling.ScaleOverrides(c.namespace).Delete(cmd.Context(), name, metav1.DeleteOptions{})
				if errs = append(errs, err); err == nil {
					fmt.Fprintf(cmd.OutOrStdout(), "Override %s deleted.\n", name)
				}
			}
			return errors.Join(errs...)
		},
	}
}

// describeEffect writes what an override does, as "min 2, max 5".
func describeEffect(spec *v1alpha1.ScaleOverrideSpec) string {
	var parts []string
	if spec.MinScale != nil {
		parts = append(parts, fmt.Sprint("min ", *spec.MinScale))
	}
	if spec.MaxScale != nil {
		parts = append(parts, fmt.Sprint("max ", *spec.MaxScale))
	}
	if spec.ScaleBuffer != nil {
		parts = append(parts, fmt.Sprint("buffer ", *spec.ScaleBuffer))
	}
	if spec.Action != "" {
		parts = append(parts, spec.Action)
	}
	if spec.Replace && spec.Target.Selector != nil && parts != nil {
		return strings.Join(parts, ", ") + " (replace)"
	}
	return strings.Join(parts, ", ")
}

// writeReach says what a selector does to the Services' own bounds and, once the controller has seen it, to whose.
func writeReach(w io.Writer, o *v1alpha1.ScaleOverride) {
	if s := &o.Spec; override.Tightens(s) && (s.MinScale != nil || s.MaxScale != nil || s.ScaleBuffer != nil) {
		fmt.Fprintln(w, "It only tightens: a Service keeps its own higher floor, lower ceiling or larger buffer, unless you add --replace.")
	}
	c := meta.FindStatusCondition(o.Status.Conditions, override.ConditionConflict)
	if c != nil && c.Status == metav1.ConditionFalse && c.Message != "" && c.ObservedGeneration == o.Generation {
		fmt.Fprintln(w, display.Printable(c.Message))
	}
}

// writeOpenings lists the opening that holds now and those to come, in the rule's own zone.
func writeOpenings(w io.Writer, rule *override.Rule, now time.Time) error {
	opening, ok := rule.Schedule.Open(now)
	if ok && opening.Start.IsZero() {
		_, err := fmt.Fprintln(w, "It applies until it is deleted.")
		return err
	}
	if !ok {
		opening, ok = rule.Schedule.Next(now)
	}
	if !ok {
		return nil
	}
	table := display.NewTable(w)
	fmt.Fprintln(table, "OPENS\tCLOSES")
	for shown := 0; ok && shown < previewedOpenings; shown++ {
		closes := "when deleted"
		if !opening.End.IsZero() {
			closes = opening.End.In(rule.Zone).Format(openingLayout)
		}
		fmt.Fprintf(table, "%s\t%s\n", opening.Start.In(rule.Zone).Format(openingLayout), closes)
		opening, ok = rule.Schedule.Next(opening.Start)
	}
	return table.Flush()
}

// troubles returns the conditions of an override that somebody should look at.
func troubles(o *v1alpha1.ScaleOverride) []metav1.Condition {
	var found []metav1.Condition
	for _, c := range o.Status.Conditions {
		bad := metav1.ConditionFalse
		if c.Type == override.ConditionConflict {
			bad = metav1.ConditionTrue
		}
		if c.Status == bad && c.ObservedGeneration == o.Generation {
			found = append(found, c)
		}
	}
	return found
}
