package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
	"github.com/headroom-autoscaler/headroom/pkg/version"
)

type buildFacts struct {
	Version string `json:"version"`
	// Serving is the release whose own rules lint and simulate apply.
	Serving  string `json:"serving,omitempty"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func newVersionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "version",
		GroupID: groupOffline,
		Short:   "Show this program's version",
		Example: `  # 'doctor' shows the controller's version beside it
  kn-headroom version`,
		Args: cobra.NoArgs,
	}
	format := addOutputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		facts := buildFacts{version.Get(), servingVersion(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
		if *format == outputJSON {
			return writeJSON(cmd.OutOrStdout(), facts)
		}
		table := display.NewTable(cmd.OutOrStdout())
		fmt.Fprintf(table, "Version:\t%s\nBuilt with:\tKnative Serving %s, %s, %s\n", facts.Version, facts.Serving, facts.Go, facts.Platform)
		return table.Flush()
	}
	return cmd
}

func servingVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if module.Path == "knative.dev/serving" {
				return module.Version
			}
		}
	}
	return ""
}
