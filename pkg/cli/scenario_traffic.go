package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/history"
	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
	"github.com/headroom-autoscaler/headroom/pkg/sim/trace"
)

// trafficFlags give recorded traffic: a file, or a Service's history in Prometheus.
type trafficFlags struct {
	traces     []string
	prometheus string
	headers    []string
	since      time.Duration
	caFile     string
	reading    readingFlags

	// files is what check made of traces. names has the Service of each, or is nil for one that names none.
	files, names []string
}

func (f *trafficFlags) addTo(flags *pflag.FlagSet) {
	f.since = 24 * time.Hour
	flags.StringArrayVar(&f.traces, "trace", nil, "Request log, table of requests, or series of load; - is standard input, and NAME=FILE is for one of several Services")
	flags.StringVar(&f.prometheus, "prometheus", "", "URL of a Prometheus that has Serving's metrics, in place of --trace")
	flags.StringArrayVar(&f.headers, "prometheus-header", nil, "Header to send to Prometheus, as in 'Authorization: Bearer TOKEN'")
	flags.StringVar(&f.caFile, "prometheus-ca", "", "PEM file of the authority that signed Prometheus's certificate (default: the system's)")
	flags.Var((*typedDuration)(&f.since), "since", "How much history to take from Prometheus")
	f.reading.addTo(flags)
}

func (f *trafficFlags) given() bool { return f.traces != nil || f.prometheus != "" }

func (f *trafficFlags) check(flags *pflag.FlagSet) error {
	switch {
	case f.traces != nil && f.prometheus != "":
		return errors.New("give only one of --trace and --prometheus")
	case f.prometheus == "" && (flags.Changed("since") || f.headers != nil || f.caFile != ""):
		return errors.New("--since, --prometheus-ca and --prometheus-header need --prometheus")
	case f.reading.options.Duration == 0 && flags.Changed("duration"):
		return errors.New("--duration 0: give the length of a request, as in 250ms")
	case f.since < time.Minute:
		return fmt.Errorf("--since %v: use a minute or more, as in 24h", f.since)
	case f.reading.options.Duration > 0 && f.reading.options.DurationColumn != "":
		return errors.New("give only one of --duration and --duration-column")
	}
	return f.parseTraces()
}

func (f *trafficFlags) parseTraces() error {
	for _, text := range f.traces {
		name, file := splitTrace(text)
		switch {
		case file == "":
			return fmt.Errorf("--trace %q: give a file", text)
		case name == "" && len(f.traces) > 1:
			return fmt.Errorf("--trace %s: with several traces, name each one's Service, as in --trace shop=%[1]s", text)
		case slices.Contains(f.names, name):
			return fmt.Errorf("--trace %s: Service %q has a trace already", text, name)
		case file == "-" && slices.Contains(f.files, "-"):
			return errors.New("only one --trace can read standard input")
		case name != "":
			f.names = append(f.names, name)
		}
		f.files = append(f.files, file)
	}
	return nil
}

// splitTrace reads NAME=FILE. A path such as day=31/log.csv is a path, if it exists.
func splitTrace(text string) (service, file string) {
	name, file, named := strings.Cut(text, "=")
	if _, err := os.Stat(text); err == nil || !named || validation.IsDNS1123Label(name) != nil {
		return "", text
	}
	return name, file
}

// read returns the traffic of the Service at an index, and says what it read and doubts. The names are for Prometheus.
func (f *trafficFlags) read(cmd *cobra.Command, index int, namespace, service string) (t *trace.Trace, err error) {
	if f.files != nil {
		t, err = f.readFile(f.files[index], cmd.InOrStdin())
	} else {
		query := history.Query{Namespace: namespace, Service: service, End: time.Now().Truncate(time.Second), Since: f.since}
		if query.Server, err = history.NewServer(f.prometheus, f.headers, f.caFile); err == nil {
			t, err = query.Read(cmd.Context(), &f.reading.options)
		}
	}
	if err != nil {
		return nil, err
	}
	var prefix string
	if len(f.names) > 1 {
		prefix = f.names[index] + ": "
	}
	for _, line := range t.Describe() {
		fmt.Fprintln(cmd.ErrOrStderr(), prefix+display.Escaped(line))
	}
	for _, warning := range t.Warnings {
		writeWarnings(cmd.ErrOrStderr(), prefix+warning)
	}
	return t, nil
}

func (f *trafficFlags) readFile(path string, stdin io.Reader) (*trace.Trace, error) {
	in, name := stdin, "standard input"
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		in, name = file, path
	}
	t, err := trace.Read(in, f.reading.options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return t, nil
}
