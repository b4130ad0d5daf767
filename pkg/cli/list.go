package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/internal/display"
	"github.com/headroom-autoscaler/headroom/pkg/internal/explain"
)

const namespacesAtOnce = 8

func newListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		GroupID: groupCluster,
		Short:   "Show one line for each Revision that Headroom scales or shadows",
		Long: `Show one line for each Revision that Headroom scales or shadows.

DESIRED is Headroom's count, and REQUESTED the Deployment's: in shadow mode,
that is the other autoscaler's. RULE decided DESIRED.`,
		Example: `  # This namespace
  kn-headroom list

  # Every namespace, with the old Revisions that are at zero
  kn-headroom list -A --all`,
		Args: cobra.NoArgs,
	}
	kube, format := addKubeFlags(cmd), addOutputFlag(cmd)
	everywhere := cmd.Flags().BoolP("all-namespaces", "A", false, "List every namespace")
	all := cmd.Flags().Bool("all", false, "Include Revisions that are unrouted and have no pod")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		source, err := connectAnswers(kube)
		if err != nil {
			return err
		}
		var f finding
		if *everywhere {
			f, err = source.askEverywhere(cmd.Context())
		} else {
			f, err = source.ask(cmd.Context(), source.namespace, v1alpha1.ScaleInquirySpec{})
		}
		if err != nil {
			return err
		}
		f.Revisions = slices.DeleteFunc(f.Revisions, func(r explain.Revision) bool { return r.Mode == explain.Other || !*all && r.Resting() })
		f.warn(cmd.ErrOrStderr())
		switch {
		case *format == outputJSON:
			err = writeJSON(cmd.OutOrStdout(), f.Answer)
		case len(f.Revisions) == 0:
			fmt.Fprintln(cmd.ErrOrStderr(), "No Revision that Headroom scales or shadows was found.")
		default:
			err = writeRevisions(cmd.OutOrStdout(), f.Revisions, *everywhere)
		}
		return errors.Join(err, f.failure)
	}
	return cmd
}

// askEverywhere asks in each namespace that has a Revision of ours. After one
// failure the rest make do with their stored status, and so do not each wait.
func (s *answerSource) askEverywhere(ctx context.Context) (finding, error) {
	stored, err := s.stored(ctx, "", "")
	if err != nil {
		return finding{}, err
	}
	var namespaces []string
	byNamespace := map[string][]explain.Revision{}
	for _, r := range stored.Revisions {
		if r.Mode != explain.Other {
			namespaces, byNamespace[r.Namespace] = append(namespaces, r.Namespace), append(byNamespace[r.Namespace], r)
		}
	}
	namespaces = slices.Compact(namespaces)

	found := make([]finding, len(namespaces))
	group, asking := errgroup.WithContext(ctx)
	group.SetLimit(namespacesAtOnce)
	for i, namespace := range namespaces {
		group.Go(func() (err error) {
			found[i], err = s.ask(asking, namespace, v1alpha1.ScaleInquirySpec{})
			return cmp.Or(err, found[i].failure)
		})
	}
	whole := finding{Answer: stored, failure: group.Wait()}
	whole.Revisions = []explain.Revision{}
	for i, f := range found {
		revisions := byNamespace[namespaces[i]]
		if f.Answer != nil {
			revisions, whole.Controller = f.Revisions, cmp.Or(whole.Controller, f.Controller)
		}
		whole.Revisions, whole.notes = append(whole.Revisions, revisions...), append(whole.notes, f.notes...)
	}
	return whole, nil
}

func writeRevisions(out io.Writer, revisions []explain.Revision, withNamespace bool) error {
	table := display.NewTable(out)
	line := func(namespace string, cells []string) {
		if withNamespace {
			fmt.Fprint(table, namespace, "\t")
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	line("NAMESPACE", explain.Columns)
	for i := range revisions {
		line(revisions[i].Namespace, revisions[i].Row())
	}
	return table.Flush()
}
