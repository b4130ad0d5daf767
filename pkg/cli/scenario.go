package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/subject"
	"github.com/headroom-autoscaler/headroom/pkg/sim"
	"github.com/headroom-autoscaler/headroom/pkg/sim/report"
	"github.com/headroom-autoscaler/headroom/pkg/sim/trace"
	"github.com/headroom-autoscaler/headroom/pkg/usage/cost"
)

// scenarioFlags are what simulate and tune share: Services, their pods and their traffic.
type scenarioFlags struct {
	// name is that of a Service in the cluster.
	name             string
	kube             *genericclioptions.ConfigFlags
	servingNamespace *string

	files               []string
	component           string
	traffic             trafficFlags
	price               cost.Price
	pods                int32
	startTime, stopTime time.Duration
	startSpread         time.Duration
	requests            requestFlags
	deploys             deployFlags

	// recorded is the traffic that load read for each Service, or nil for each.
	recorded []*trace.Trace
	// start is the wall clock as that begins, or zero.
	start time.Time
}

func (f *scenarioFlags) addTo(cmd *cobra.Command) {
	f.startTime, f.stopTime = 10*time.Second, sim.DefaultStopTime
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.files, "filename", "f", nil, "File with a Knative Service or InferenceService, any ScaleOverrides and ScaleBudgets, and Serving's ConfigMaps if they are not the default; - is standard input")
	flags.StringVar(&f.component, "component", "", "Component of an InferenceService: predictor (the default), transformer or explainer")
	flags.Var(&f.price, "price", cost.PriceUsage)
	flags.Int32Var(&f.pods, "pods", 0, "Ready pods at the start; with a trace they are kept until its load has built up")
	flags.Var((*typedDuration)(&f.startTime), "start-time", "Time from a pod's creation until it is ready")
	flags.Var((*typedDuration)(&f.startSpread), "start-spread", "How much sooner or later than --start-time a pod may be ready")
	flags.Var((*typedDuration)(&f.stopTime), "stop-time", "Time from an idle pod's deletion until it is gone")
	f.traffic.addTo(flags)
	f.requests.addTo(flags)
	f.deploys.addTo(flags)
	f.kube, f.servingNamespace = addKubeFlags(cmd), addServingNamespaceFlag(cmd)
}

// load reads the Services and any recorded traffic.
func (f *scenarioFlags) load(cmd *cobra.Command) ([]*subject.Subject, error) {
	if err := cmp.Or(f.traffic.check(cmd.Flags()), f.check(), f.requests.check(cmd.Flags(), f.traffic.given())); err != nil {
		return nil, err
	}
	services, err := f.readServices(cmd)
	if err != nil {
		return nil, err
	}
	if f.startSpread > f.startTime {
		return nil, fmt.Errorf("--start-spread %v is more than --start-time %v", f.startSpread, f.startTime)
	}
	if f.price.GPU > 0 && !slices.ContainsFunc(services, func(s *subject.Subject) bool { return s.GPUs() > 0 }) {
		writeWarnings(cmd.ErrOrStderr(), "--price has a price for a GPU, but the Service's resources.limits ask for none")
	}
	if f.recorded = make([]*trace.Trace, len(services)); f.traffic.given() {
		if err := f.readTraffic(cmd, services); err != nil {
			return nil, err
		}
	}
	return services, cmp.Or(f.traffic.reading.checkHeeded(f.recorded), f.deploys.check(cmd.Flags(), services, f.pods))
}

func (f *scenarioFlags) readTraffic(cmd *cobra.Command, services []*subject.Subject) (err error) {
	for i, s := range services {
		if f.recorded[i], err = f.traffic.read(cmd, i, f.namespaceOf(s), s.PA.Name); err != nil {
			return err
		}
	}
	if f.traffic.prometheus != "" {
		f.startWarm(cmd, f.recorded[0], services[0].Settings.Sizing)
	}
	var together bool
	if f.start, together = trace.Align(f.recorded); !together {
		writeNotes(cmd.ErrOrStderr(), []string{"the traces are not of the same time, so each begins at the start of the run."})
	}
	return nil
}

// scenario is that of a Service with its own split, svc, under recorded traffic, which may be nil.
func (f *scenarioFlags) scenario(cmd *cobra.Command, s *subject.Subject, svc sim.Service, recorded *trace.Trace) (*sim.Scenario, error) {
	_, hasInitial := s.PA.InitialScale()
	scenario := &sim.Scenario{
		Slots: s.Settings.Sizing.Slots, StartTime: f.startTime, StartSpread: f.startSpread, StopTime: f.stopTime,
		Limits: f.requests.limits, App: f.requests.app, Deadline: s.Settings.Lifecycle.ProgressDeadline,
		Start: sim.Start{Pods: f.pods, New: hasInitial && f.pods == 0}, Service: svc,
	}
	scenario.Limits.Timeout = s.Timeout()
	if recorded != nil {
		scenario.Requests = recorded.Requests
	}
	if f.pods > 0 && len(scenario.Requests) > 0 {
		scenario.Start.KeepFor = sim.WarmUp(scenario.Requests, s.Settings.Sizing.Window)
	}
	return scenario, f.deploys.apply(cmd.Flags(), s, &scenario.Service)
}

func (f *scenarioFlags) costing(s *subject.Subject) report.Costing {
	return report.Costing{GPUs: s.GPUs(), Price: f.price}
}

func (f *scenarioFlags) check() error {
	switch {
	case slices.Contains(f.traffic.files, "-") && slices.Contains(f.files, "-"):
		return errors.New("only one of -f and --trace can read standard input")
	case f.pods < 0 || f.pods > sim.MaxPods:
		return fmt.Errorf("--pods %d: use a number from 0 to %d", f.pods, sim.MaxPods)
	}
	return nil
}
