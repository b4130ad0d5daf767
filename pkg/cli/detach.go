package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/removal"
	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
)

func newDetachCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "detach",
		GroupID: groupCluster,
		Short:   "Stop Headroom and restore Serving, if no Service needs it",
		Long: `Undo what Headroom has changed outside its own manifests, so that they can be deleted:
stop its controllers, end boosts and overrides, and remove the relay. The stock
autoscaler restarts once. It refuses while Headroom scales any Revision.

The Helm chart runs it before an uninstall, and before a change to mode observe.
There it also deletes the webhooks' configurations and the rights to write.
If it is interrupted, run it again.`,
		Example: `  # Before a GitOps tool deletes Headroom's manifests
  kn-headroom detach`,
		Args: cobra.NoArgs,
	}
	r := removal.Remover{SystemNamespace: wiring.SystemNamespace, Timeout: defaultMoveTimeout}
	kube, servingNamespace := addKubeFlags(cmd), addServingNamespaceFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := connectAloud(kube, cmd.OutOrStdout(), io.Discard)
		if err != nil {
			return err
		}
		r.Cluster, r.Dynamic, r.ServingNamespace = c.Cluster, c.dynamic, *servingNamespace
		return r.Withdraw(cmd.Context())
	}
	return cmd
}
