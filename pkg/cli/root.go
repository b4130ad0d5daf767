// Package cli is the kn-headroom command line. Each command has its flags and its
// output in the files that bear its name; flags.go, output.go and cluster.go hold
// what they share. The longer work is in internal:
//
//	subject   the Service and overrides that simulate and tune read
//	live      a Service and its start time, from a cluster
//	history   its traffic, from Prometheus
//	inquire   live figures for explain, list, usage, advise, doctor and migrate
//	checkup   doctor's checks
//	handover  migrate's plan, and carrying it out
//	removal   the steps of uninstall and detach
package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
	"github.com/headroom-autoscaler/headroom/pkg/version"
)

// The groups that the help text sorts commands into.
const (
	groupOffline = "offline"
	groupCluster = "cluster"
)

// Main runs the command that os.Args names and returns its exit code.
func Main() int {
	ctx := context.Background()
	// A command that changes nothing has nothing to finish, so a signal may kill it.
	if cmd, _, err := NewCommand().Find(os.Args[1:]); err != nil || cmd.GroupID != groupOffline {
		var stop context.CancelFunc
		ctx, stop = signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		defer stop()
		// A second signal kills a command that does not watch its context.
		context.AfterFunc(ctx, stop)
	}
	if err := Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", display.Escaped(err.Error()))
		return 1
	}
	return 0
}

// Run runs one command in this process. args leaves out the program's name.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) error {
	root := NewCommand()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	return root.ExecuteContext(ctx)
}

// NewCommand returns the tree of commands.
func NewCommand() *cobra.Command {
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
	root.AddCommand(newAdviseCommand(), newDetachCommand(), newDoctorCommand(), newExplainCommand(), newListCommand())
	root.AddCommand(newMigrateCommand(), newOverrideCommand(), newUninstallCommand(), newUsageCommand())
	keepFlagOrder(root)
	return root
}

// keepFlagOrder makes the help list flags as they are defined: related ones together, and kubectl's last.
func keepFlagOrder(cmd *cobra.Command) {
	cmd.Flags().SortFlags = false
	for _, sub := range cmd.Commands() {
		keepFlagOrder(sub)
	}
}
