package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/live"
	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/manifest"
	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/subject"
	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/sim"
	"github.com/headroom-autoscaler/headroom/pkg/sim/trace"
)

// takeService is the command's Args: none, or the name of a Service in the cluster.
func (f *scenarioFlags) takeService(_ *cobra.Command, args []string) (err error) {
	switch {
	case len(args) == 0:
		return nil
	case strings.ContainsAny(args[len(args)-1], "./"):
		return fmt.Errorf("unexpected argument %q: give the Service with -f FILE, and a trace with --trace FILE", args[len(args)-1])
	}
	f.name, err = serviceName(args)
	return err
}

// readServices reads the Services from the cluster or from -f. What the files have comes on top of the cluster's.
func (f *scenarioFlags) readServices(cmd *cobra.Command) ([]*subject.Subject, error) {
	if f.name == "" && len(f.files) == 0 {
		return nil, errors.New("give a Knative Service with -f FILE, or name one in the cluster")
	}
	objects, err := manifest.Read(f.files, cmd.InOrStdin())
	if err != nil {
		return nil, err
	}
	if f.name != "" {
		running, err := f.readRunning(cmd)
		if err != nil {
			return nil, err
		}
		objects = append(running, objects...)
	}
	return subject.Read(cmp.Or(strings.Join(f.files, ", "), f.name), objects, f.traffic.names, f.component, cmd.ErrOrStderr())
}

// readRunning also takes the start time, unless a flag gave it.
func (f *scenarioFlags) readRunning(cmd *cobra.Command) ([]manifest.Object, error) {
	c, err := connect(f.kube)
	if err != nil {
		return nil, err
	}
	cluster := live.Cluster{Kube: c.Kube, Serving: c.Serving, Namespace: c.namespace, ServingNamespace: *f.servingNamespace}
	service, err := cluster.Read(cmd.Context(), f.name)
	if err != nil {
		return nil, err
	}
	notes := cmd.ErrOrStderr()
	fmt.Fprintf(notes, "Read Service %s/%s from the cluster.\n", c.namespace, f.name)
	switch {
	case cmd.Flags().Changed("start-time"):
	case service.StartTime == 0:
		writeWarnings(notes, fmt.Sprintf("the cluster does not show how long a pod takes to start, so %v is assumed: give --start-time", f.startTime))
	default:
		f.startTime = service.StartTime
		fmt.Fprintf(notes, "A pod starts in %v, going by %s.\n", f.startTime, service.MeasuredOn)
	}
	writeWarnings(notes, service.Warnings...)
	return service.Objects, nil
}

// namespaceOf is that of -n, or else of the manifest, or else of the kubeconfig.
func (f *scenarioFlags) namespaceOf(s *subject.Subject) string {
	if named := cmp.Or(*f.kube.Namespace, s.PA.Namespace); named != "" {
		return named
	}
	current, _, _ := f.kube.ToRawKubeConfigLoader().Namespace() // There need be no kubeconfig.
	return cmp.Or(current, "default")
}

// startWarm gives a history that begins in the middle of traffic the pods that the Service must have had.
func (f *scenarioFlags) startWarm(cmd *cobra.Command, t *trace.Trace, sizing demand.Sizing) {
	const first = time.Minute
	if cmd.Flags().Changed("pods") || t.Start.After(time.Now().Add(2*first-f.traffic.since)) {
		return
	}
	var sum float64
	for _, r := range t.Requests {
		if r.Arrival >= first {
			break
		}
		if sizing.Metric == observe.RPS {
			sum++
		} else {
			sum += r.Duration.Seconds()
		}
	}
	f.pods = int32(min(math.Ceil(sum/first.Seconds()/sizing.Target), sim.MaxPods))
	fmt.Fprintf(cmd.ErrOrStderr(), "The history begins under load, so the run begins with %s (--pods).\n", display.Count(f.pods, "ready pod"))
}
