package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/inquire"
	"github.com/headroom-autoscaler/headroom/pkg/explain"
)

func newListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		GroupID: groupCluster,
		Short:   "Show one line for each Revision that Headroom scales or shadows",
		Long: `Show one line for each Revision that Headroom scales or shadows.

DESIRED is Headroom's count, and REQUESTED the Deployment's: in shadow mode,
that is the other autoscaler's. RULE decided DESIRED. A Revision whose class is
misspelt is listed too, as nothing scales it.`,
		Example: `  # This namespace
  kn-headroom list

  # Every namespace, with the old Revisions that are at zero
  kn-headroom list -A --all`,
		Args: cobra.NoArgs,
	}
	kube, format := addKubeFlags(cmd), addOutputFlag(cmd)
	everywhere := cmd.Flags().BoolP("all-namespaces", "A", false, "Look in every namespace")
	all := cmd.Flags().Bool("all", false, "Include Revisions that are unrouted and have no pod")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := connect(kube)
		if err != nil {
			return err
		}
		var f inquire.Finding
		if *everywhere {
			f, err = c.inquirer.FindEverywhere(cmd.Context())
		} else {
			f, err = c.inquirer.Find(cmd.Context(), c.namespace, v1alpha1.ScaleInquirySpec{})
		}
		if err != nil {
			return err
		}
		f.Revisions = slices.DeleteFunc(f.Revisions, func(r explain.Revision) bool { return !r.Listed() || !*all && r.Resting() })
		writeWarnings(cmd.ErrOrStderr(), f.Notes...)
		switch {
		case *format == outputJSON:
			err = writeJSON(cmd.OutOrStdout(), f.Answer)
		case len(f.Revisions) == 0:
			fmt.Fprintln(cmd.ErrOrStderr(), "No Revision that Headroom scales or shadows was found.")
		default:
			err = writeRevisions(cmd.OutOrStdout(), f.Revisions, *everywhere)
		}
		return errors.Join(err, f.Failure)
	}
	return cmd
}

func writeRevisions(w io.Writer, revisions []explain.Revision, withNamespace bool) error {
	table := newListing(w, withNamespace, explain.Columns...)
	for i := range revisions {
		table.row(revisions[i].Namespace, revisions[i].Row()...)
	}
	return table.Flush()
}
