package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/subject"
	"github.com/headroom-autoscaler/headroom/pkg/internal/sim"
	"github.com/headroom-autoscaler/headroom/pkg/internal/trace"
)

const scenarioArgs = "give the Service with -f FILE, and a trace with --trace FILE"

// scenarioFlags are what simulate and tune share: a Service, its pods and a trace.
type scenarioFlags struct {
	files               []string
	trace               string
	traceOptions        trace.Options
	pods                int32
	startTime, stopTime time.Duration
}

func (f *scenarioFlags) addTo(cmd *cobra.Command) {
	f.startTime, f.stopTime = 10*time.Second, sim.DefaultStopTime
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.files, "filename", "f", nil, "File with one Knative Service, any ScaleOverrides, and config-autoscaler if it is not the default; - is standard input")
	flags.StringVar(&f.trace, "trace", "", "CSV or TSV file with an arrival time and a duration for each request; - is standard input")
	flags.Int32Var(&f.pods, "pods", 0, "Ready pods at the start")
	flags.Var((*typedDuration)(&f.startTime), "start-time", "Time from a pod's creation until it is ready")
	flags.Var((*typedDuration)(&f.stopTime), "stop-time", "Time from an idle pod's deletion until it is gone")

	o := &f.traceOptions
	flags.StringVar(&o.ArrivalColumn, "arrival-column", "", "Name or number of the trace's column of arrival times (default: found by name)")
	flags.StringVar(&o.DurationColumn, "duration-column", "", "Name or number of its column of durations (default: found by name)")
	flags.StringVar(&o.ArrivalUnit, "arrival-unit", "", "Unit of an arrival that is a bare number: s, ms, us or ns")
	flags.StringVar(&o.DurationUnit, "duration-unit", "", "Unit of a duration that is a bare number (default: from the column's name, or s)")
	flags.StringVar(&o.Decimal, "decimal", "", "Decimal mark, where the trace leaves it open: point or comma")
	flags.StringVar(&o.DateOrder, "date-order", "", "Order of dates such as 01/02/2024: dmy or mdy")
}

// load reads the files, and returns a scenario that has the trace, if there is one.
func (f *scenarioFlags) load(cmd *cobra.Command) (*subject.Subject, *sim.Scenario, error) {
	if err := f.check(); err != nil {
		return nil, nil, err
	}
	s, err := subject.Read(f.files, cmd.InOrStdin(), cmd.ErrOrStderr())
	if err != nil {
		return nil, nil, err
	}
	_, hasInitial := s.PA.InitialScale()
	scenario := &sim.Scenario{
		Slots: s.Settings.Sizing.Slots, StartTime: f.startTime, StopTime: f.stopTime,
		Start: sim.Start{Pods: f.pods, New: hasInitial && f.pods == 0},
	}
	if f.trace != "" {
		scenario.Requests, err = f.readTrace(cmd.InOrStdin())
	}
	return s, scenario, err
}

func (f *scenarioFlags) check() error {
	switch {
	case len(f.files) == 0:
		return errors.New("give a Knative Service with -f FILE")
	case f.trace == "-" && slices.Contains(f.files, "-"):
		return errors.New("only one of -f and --trace can read standard input")
	case f.pods < 0 || f.pods > sim.MaxPods:
		return fmt.Errorf("--pods %d: use a number from 0 to %d", f.pods, sim.MaxPods)
	}
	return nil
}

func (f *scenarioFlags) readTrace(stdin io.Reader) ([]trace.Request, error) {
	if f.trace != "-" {
		return trace.ReadFile(f.trace, f.traceOptions)
	}
	requests, err := trace.Read(stdin, f.traceOptions)
	if err != nil {
		return nil, fmt.Errorf("standard input: %w", err)
	}
	return requests, nil
}
