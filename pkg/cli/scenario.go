package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"knative.dev/serving/pkg/apis/autoscaling"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
	asconfig "knative.dev/serving/pkg/autoscaler/config"

	"github.com/headroom-autoscaler/headroom/pkg/internal/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/internal/manifest"
	"github.com/headroom-autoscaler/headroom/pkg/internal/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/internal/sim"
	"github.com/headroom-autoscaler/headroom/pkg/internal/trace"
)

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
	flags.StringArrayVarP(&f.files, "filename", "f", nil, "File with one Knative Service, and config-autoscaler if it is not the default; - is standard input")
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

// subject is the Service under test, as each class would read it.
type subject struct {
	pa       *v1alpha1.PodAutoscaler
	cluster  annotation.Cluster
	settings scaler.Settings
	// service is where it was written; objects is everything in the files.
	service manifest.Object
	objects []manifest.Object
}

// load reads the files, and returns a scenario that has the trace, if there is one.
func (f *scenarioFlags) load(cmd *cobra.Command) (*subject, *sim.Scenario, error) {
	if err := f.check(); err != nil {
		return nil, nil, err
	}
	s, err := readSubject(f.files, cmd.InOrStdin(), cmd.ErrOrStderr())
	if err != nil {
		return nil, nil, err
	}
	_, hasInitial := s.pa.InitialScale()
	scenario := &sim.Scenario{
		Slots: s.settings.Sizing.Slots, StartTime: f.startTime, StopTime: f.stopTime,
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

func readSubject(files []string, stdin io.Reader, warnings io.Writer) (*subject, error) {
	objects, err := manifest.Read(files, stdin)
	if err != nil {
		return nil, err
	}
	s := &subject{objects: objects, cluster: annotation.DefaultCluster()}
	var services []manifest.Object
	for _, o := range objects {
		if o.Is(servingv1.SchemeGroupVersion.Group, "Service") {
			services = append(services, o)
		} else if o.APIVersion == "v1" && o.Kind == "ConfigMap" && o.Name == asconfig.ConfigName {
			if err := s.readClusterDefaults(o); err != nil {
				return nil, err
			}
		}
	}
	switch {
	case len(services) == 0:
		return nil, fmt.Errorf("%s: there is no Knative Service (apiVersion %s)", strings.Join(files, ", "), servingv1.SchemeGroupVersion)
	case len(services) > 1:
		return nil, fmt.Errorf("%s: Service %q is a second one, after %q: give one at a time", services[1].Position(), services[1].Name, services[0].Name)
	}
	s.service = services[0]
	return s, s.resolve(warnings)
}

func (s *subject) readClusterDefaults(o manifest.Object) error {
	var config corev1.ConfigMap
	err := o.Decode(&config)
	if err != nil {
		return err
	}
	if s.cluster.Autoscaler, err = asconfig.NewConfigFromMap(config.Data); err != nil {
		return fmt.Errorf("%s: %s: %w", o.Position("data"), o.Name, err)
	}
	return nil
}

// resolve refuses what a cluster would refuse, so that no figure rests on a default in its place.
func (s *subject) resolve(warnings io.Writer) error {
	var service servingv1.Service
	if err := s.service.Decode(&service); err != nil {
		return err
	}
	at := func(key string) manifest.Position {
		return s.service.Position("spec", "template", "metadata", "annotations", key)
	}
	for key := range service.Annotations {
		if strings.HasPrefix(key, annotation.Prefix) {
			return fmt.Errorf("%s: %s belongs under spec.template.metadata.annotations", s.service.Position("metadata", "annotations", key), key)
		}
	}
	s.pa = annotation.PodAutoscalerFor(&service)
	if slots := s.pa.Spec.ContainerConcurrency; slots < 0 {
		return fmt.Errorf("%s: containerConcurrency %d is negative", s.service.FieldPosition("spec.template.spec.containerConcurrency"), slots)
	}
	if strings.EqualFold(strings.TrimSpace(s.pa.Metric()), autoscaling.CPU) {
		return fmt.Errorf("%s: metric cpu cannot be simulated: traffic does not say how much CPU it takes", at(autoscaling.MetricAnnotationKey))
	}
	resolved := annotation.Resolve(s.pa, s.cluster, nil)
	var errs []error
	for _, p := range resolved.Errors {
		errs = append(errs, fmt.Errorf("%s: %s", at(p.Key), p.Message))
	}
	if len(errs) > 0 {
		return errors.Join(errs...)
	}
	for _, p := range resolved.Warnings {
		fmt.Fprintf(warnings, "Warning: %s: %s\n", at(p.Key), p.Message)
	}
	s.settings = resolved.Settings
	return nil
}
