package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
)

// outputFormat is the value of -o.
type outputFormat string

const (
	outputTable outputFormat = "table"
	outputJSON  outputFormat = "json"
)

// addOutputFlag gives a command -o: tables for people, JSON for programs.
func addOutputFlag(cmd *cobra.Command) *outputFormat {
	format := outputTable
	cmd.Flags().VarP(&format, "output", "o", "Output format: table or json")
	return &format
}

func (f *outputFormat) String() string { return string(*f) }
func (f *outputFormat) Type() string   { return "format" }

func (f *outputFormat) Set(text string) error {
	switch format := outputFormat(strings.ToLower(strings.TrimSpace(text))); format {
	case outputTable, outputJSON:
		*f = format
		return nil
	}
	return errors.New("use table or json")
}

func writeJSON[T any](w io.Writer, value T) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	return enc.Encode(value)
}

// progressWriter keeps progress out of the JSON on standard output.
func progressWriter(cmd *cobra.Command, format outputFormat) io.Writer {
	if format == outputJSON {
		return cmd.ErrOrStderr()
	}
	return cmd.OutOrStdout()
}

func writeNotes(w io.Writer, notes []string) {
	for _, note := range notes {
		fmt.Fprintln(w, "Note:", note)
	}
}

func writeWarnings(w io.Writer, warnings ...string) {
	for _, warning := range warnings {
		fmt.Fprintln(w, "Warning:", display.Escaped(warning))
	}
}

// listing is a table of objects, which has a column for their namespaces if they come from several.
type listing struct {
	*tabwriter.Writer
	withNamespace bool
}

func newListing(w io.Writer, withNamespace bool, columns ...string) listing {
	l := listing{display.NewTable(w), withNamespace}
	l.row("NAMESPACE", columns...)
	return l
}

// row shows an empty cell as "-".
func (l listing) row(namespace string, cells ...string) {
	var shown []string
	if l.withNamespace {
		shown = []string{namespace}
	}
	for _, cell := range cells {
		shown = append(shown, cmp.Or(display.Printable(cell), "-"))
	}
	fmt.Fprintln(l, strings.Join(shown, "\t"))
}
