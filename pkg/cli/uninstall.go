package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/removal"
	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
)

type uninstallation struct {
	removal.Remover
	host        string
	dryRun, yes bool
	format      outputFormat
}

func newUninstallCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "uninstall",
		GroupID: groupCluster,
		Short:   "Hand every Revision back to the KPA, and remove Headroom",
		Long: `Remove Headroom from the whole cluster, in an order in which every Knative service
keeps working after each step. It shows its plan and asks first.

If it is interrupted, run it again.`,
		Example: `  # See the plan
  kn-headroom uninstall --dry-run

  # Carry it out without being asked
  kn-headroom uninstall --yes`,
		Args: cobra.NoArgs,
	}
	u := uninstallation{Remover: removal.Remover{SystemNamespace: wiring.SystemNamespace, Timeout: defaultMoveTimeout}}
	kube, format, servingNamespace, flags := addKubeFlags(cmd), addOutputFlag(cmd), addServingNamespaceFlag(cmd), cmd.Flags()
	flags.BoolVar(&u.dryRun, "dry-run", false, "Show the plan, and change nothing")
	flags.BoolVarP(&u.yes, "yes", "y", false, "Do not ask")
	flags.BoolVar(&u.KeepTemplates, "keep-templates", false, "Hand back the Revisions alone, and make no new ones")
	flags.BoolVar(&u.NoRestart, "no-restart", false, "Leave one annotation on the stock autoscaler's pod template, and so do not restart it")
	flags.Var((*typedDuration)(&u.Timeout), "timeout", "Longest wait for any one thing")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("namespace") {
			return errors.New("uninstall acts on the whole cluster, so it takes no --namespace; 'migrate SERVICE --to kpa' moves one Service")
		}
		if u.Timeout <= 0 {
			return errors.New("--timeout must be more than 0")
		}
		c, err := connectAloud(kube, progressWriter(cmd, *format), io.Discard)
		if err != nil {
			return err
		}
		u.Cluster, u.Dynamic, u.ServingNamespace, u.host, u.format = c.Cluster, c.dynamic, *servingNamespace, c.host, *format
		return u.run(cmd)
	}
	return cmd
}

func (u *uninstallation) run(cmd *cobra.Command) error {
	plan, err := u.Plan(cmd.Context())
	if err != nil {
		return fmt.Errorf("nothing has changed: %w", err)
	}
	if err := u.show(cmd.OutOrStdout(), plan); err != nil || len(plan.Steps) == 0 {
		return err
	}
	if u.dryRun {
		u.Say("This was a dry run: nothing has changed.")
		return nil
	}
	if !u.yes && !confirm(cmd.Context(), cmd.InOrStdin(), cmd.ErrOrStderr(), "Remove Headroom from "+u.host+"?") {
		return errors.New("nothing has changed: answer yes, or pass --yes")
	}
	if err := u.Run(cmd.Context()); err != nil {
		return fmt.Errorf("%w\nRun the command again to go on from here", err)
	}
	u.Say("Headroom is gone.")
	return nil
}

func (u *uninstallation) show(out io.Writer, plan *removal.Plan) error {
	if u.format == outputJSON {
		return writeJSON(out, plan)
	}
	if len(plan.Steps) == 0 {
		fmt.Fprintln(out, "Nothing of Headroom is in this cluster.")
	}
	for i, step := range plan.Steps {
		fmt.Fprintf(out, "%d. %s\n", i+1, step.Title)
		for _, item := range step.Items {
			fmt.Fprintln(out, "    ", item)
		}
	}
	writeNotes(out, plan.Notes)
	return nil
}

// confirm takes no answer, and an interruption, for no.
func confirm(ctx context.Context, in io.Reader, prompt io.Writer, question string) bool {
	fmt.Fprint(prompt, question, " [y/N] ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(in).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case line := <-answer:
		return line == "y" || line == "yes"
	case <-ctx.Done():
		return false
	}
}
