// Package cli is the kn-headroom command line. Each command has its flags and its
// output in the files that bear its name; flags.go, output.go and cluster.go hold
// what they share. The longer work is in internal:
//
//	subject   the Service and overrides that simulate and tune read
//	inquire   live figures for explain, list, doctor and migrate
//	checkup   doctor's checks
//	handover  migrate's plan, and carrying it out
//	removal   uninstall's steps
package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/headroom-autoscaler/headroom/pkg/internal/version"
)

// The groups that the help text sorts commands into.
const (
	groupOffline = "offline"
	groupCluster = "cluster"
)

// Main runs the command that os.Args names and returns its exit code.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal kills a command that does not watch its context.
	context.AfterFunc(ctx, stop)
	if err := newRootCommand().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		return 1
	}
	return 0
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "kn-headroom",
		Short:         "Check, simulate and operate the Headroom autoscaler for Knative Serving",
		Version:       version.Get(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
	})
	root.AddGroup(
		&cobra.Group{ID: groupOffline, Title: "Commands that need no cluster:"},
		&cobra.Group{ID: groupCluster, Title: "Commands for a cluster:"},
	)
	root.AddCommand(newLintCommand(), newSimulateCommand(), newTuneCommand(), newVersionCommand())
	root.AddCommand(newDoctorCommand(), newExplainCommand(), newListCommand(), newMigrateCommand(), newOverrideCommand(), newUninstallCommand())
	return root
}
