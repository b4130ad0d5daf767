package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/lint"
	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/manifest"
	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
)

func newLintCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "lint FILE...",
		GroupID: groupOffline,
		Short:   "Check the autoscaling settings in manifests",
		Long: `Check the autoscaling settings in manifests, and exit with 1 if there is an error.

A FILE is YAML or JSON with any number of objects, a folder of such files, or -
for standard input, of up to 16 MiB. Render templates first. If Serving's
config-autoscaler, Headroom's config-defaults or a Namespace is among them, its
settings apply. Otherwise a template that names no class is taken for the KPA's.

It checks Knative Services, Configurations and Revisions, KServe InferenceServices,
ScaleOverrides, ScaleBudgets and defaults. Beyond the webhook's checks, it finds
values that Serving would refuse, keys in the wrong place or set twice, unquoted
numbers, misspelt kinds, and input with no object, as a failed render leaves.

-o json prints checked, errors, warnings and findings. A finding has a file, a line
(0 for the whole file), a severity, an object and a message.`,
		Example: `  kn-headroom lint service.yaml
  kn-headroom lint --strict deploy/
  kustomize build . | kn-headroom lint -
  kubectl -n knative-serving get configmap config-autoscaler -o yaml | kn-headroom lint - deploy/`,
	}
	format := addOutputFlag(cmd)
	strict := cmd.Flags().Bool("strict", false, "Exit with 1 on a warning too")
	defaultClass := cmd.Flags().String("default-class", "", "The cluster's pod-autoscaler-class, for templates that name no class")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if len(paths) == 0 {
			return errors.New("name a file or a folder, or - for standard input")
		}
		objects, readErr := manifest.Read(paths, cmd.InOrStdin())
		if len(objects) == 0 && readErr == nil {
			// A step that failed earlier in a pipeline must not look like a pass.
			return errors.New("the input has no Kubernetes object")
		}
		report := lint.Check(objects, readErr, *defaultClass)
		failed := report.Errors > 0 || *strict && report.Warnings > 0
		if err := writeLintReport(cmd.OutOrStdout(), *format, report, failed); err != nil {
			return err
		}
		if failed {
			return errors.New(lintSummary(report))
		}
		return nil
	}
	return cmd
}

// writeLintReport leaves the summary of a failed run to the error.
func writeLintReport(w io.Writer, format outputFormat, report lint.Report, failed bool) error {
	if format == outputJSON {
		return writeJSON(w, report)
	}
	var text strings.Builder
	for _, finding := range report.Findings {
		fmt.Fprintln(&text, finding)
	}
	if !failed {
		fmt.Fprintln(&text, lintSummary(report))
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func lintSummary(report lint.Report) string {
	return fmt.Sprintf("%s checked: %s, %s",
		display.Count(report.Checked, "object"), display.Count(report.Errors, "error"), display.Count(report.Warnings, "warning"))
}
