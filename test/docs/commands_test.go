package docs

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/headroom-autoscaler/headroom/pkg/cli"
)

// checkCommands runs each kn-headroom command that needs only files, and parses the others.
func checkCommands(t *testing.T, p *page) faults {
	calls, found := p.calls()
	enterScratchRoot(t)
	// These are the words for what only the reader has, such as a file that kubectl wrote.
	absent := []string{unknown}
	for _, c := range calls {
		output, ran := c.heredoc, slices.Equal(c.words, []string{"cat"}) && !c.piped
		if args, ours := c.headroomArgs(); ours {
			offline, err := parseCommand(args)
			if ran = err == nil && offline != nil && !c.piped && !mentions(args, absent); ran {
				output, err = runCLI(t, c.heredoc, offline...)
			}
			found.add(c.line, err)
		}
		switch {
		case c.output == "":
		case ran && filepath.Base(c.output) == c.output:
			found.add(c.line, os.WriteFile(c.output, []byte(output), 0o600))
		default:
			absent = append(absent, c.output)
		}
	}
	return found
}

func (c call) headroomArgs() ([]string, bool) {
	if args, ok := c.after("kn", "headroom"); ok {
		return args, true
	}
	return c.after("kn-headroom")
}

func mentions(args, parts []string) bool {
	line := strings.Join(args, " ")
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(line, part) })
}

// parseCommand checks a command's name and flags. It returns the arguments that run it with no server, or nil if none do.
func parseCommand(args []string) (offline []string, _ error) {
	program := cli.NewCommand()
	program.InitDefaultCompletionCmd()
	program.InitDefaultVersionFlag()
	cmd, rest, err := program.Find(args)
	if err != nil {
		return nil, err
	}
	cmd.InitDefaultHelpFlag()
	flags := cmd.Flags()
	err = flags.ParseAll(rest, func(flag *pflag.Flag, value string) error {
		if strings.Contains(value, unknown) {
			return nil
		}
		return flags.Set(flag.Name, value)
	})
	if err == nil && !flags.Changed("help") {
		err = cmd.ValidateArgs(flags.Args())
	}
	return offlineForm(cmd, args), err
}

func offlineForm(cmd *cobra.Command, args []string) []string {
	switch cmd.Name() {
	case "lint", "version":
		return args
	case "simulate", "tune":
		if cmd.Flags().NArg() == 0 && !mentions(args, []string{"--prometheus"}) {
			return args
		}
	case "set":
		return append(slices.Clone(args), "--dry-run")
	}
	return nil
}

// runCLI returns standard output. Its error has all that the command printed.
func runCLI(t *testing.T, stdin string, args ...string) (string, error) {
	var stdout, stderr strings.Builder
	if err := cli.Run(t.Context(), args, strings.NewReader(stdin), &stdout, &stderr); err != nil {
		return "", fmt.Errorf("kn-headroom %s: %w\n%s%s", strings.Join(args, " "), err, &stdout, &stderr)
	}
	return stdout.String(), nil
}

// enterScratchRoot moves to a folder of links to the repository's folders, so that a report is not written into the checkout.
// Its kubeconfig cannot be read, so no command reaches a cluster.
func enterScratchRoot(t *testing.T) {
	t.Helper()
	scratch := t.TempDir()
	kubeconfig := filepath.Join(scratch, "kubeconfig")
	entries, err := os.ReadDir(root)
	err = errors.Join(err, os.WriteFile(kubeconfig, []byte("no cluster"), 0o600))
	for _, entry := range entries {
		if entry.IsDir() {
			err = errors.Join(err, os.Symlink(filepath.Join(root, entry.Name()), filepath.Join(scratch, entry.Name())))
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("KUBECONFIG", kubeconfig)
	t.Chdir(scratch)
}
