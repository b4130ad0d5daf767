package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/checkup"
	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
)

func newDoctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "doctor",
		GroupID: groupCluster,
		Short:   "Check the installation, and say how to fix what is wrong",
		Long: `Check all that Headroom needs of a cluster. It changes nothing, and exits with 1 if
a check fails. A check that you lack the rights for is skipped.`,
		Example: `  # Check the whole cluster
  kn-headroom doctor

  # Look at the Revisions of one namespace only
  kn-headroom doctor -n shop`,
		Args: cobra.NoArgs,
	}
	kube, format, servingNamespace := addKubeFlags(cmd), addOutputFlag(cmd), addServingNamespaceFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := connect(kube)
		if err != nil {
			return err
		}
		doctor := checkup.Doctor{
			Kube: c.Kube, Serving: c.Serving, Dynamic: c.dynamic, Inquirer: c.inquirer,
			SystemNamespace: wiring.SystemNamespace, ServingNamespace: *servingNamespace, Namespace: c.namespace, AllNamespaces: !c.named,
		}
		results, err := doctor.Run(cmd.Context())
		if err != nil {
			return err
		}
		if *format == outputJSON {
			err = writeJSON(cmd.OutOrStdout(), map[string][]checkup.Result{"checks": results})
		} else {
			err = writeResults(cmd.OutOrStdout(), results)
		}
		if failed := checkup.Failures(results); failed > 0 && err == nil {
			return fmt.Errorf("%d of %d checks failed", failed, len(results))
		}
		return err
	}
	return cmd
}

func writeResults(w io.Writer, results []checkup.Result) error {
	table := display.NewTable(w)
	for _, r := range results {
		fmt.Fprintf(table, "%s\t%s\t%s\n", r.Status, r.Check, r.Finding)
		if r.Fix != "" {
			fmt.Fprintf(table, "\t\tFix: %s\n", r.Fix)
		}
	}
	return table.Flush()
}
