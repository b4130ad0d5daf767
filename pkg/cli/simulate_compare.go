package cli

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"knative.dev/serving/pkg/apis/autoscaling"

	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/manifest"
	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/subject"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/sim/report"
)

// contender is the Services of one run, each with its autoscaler.
type contender struct {
	services    []*subject.Subject
	autoscalers []string
	// name tells it from the other, where the autoscalers do not.
	name string
}

// contenders returns the runs that --compare asks for.
func (o *simulateOptions) contenders(cmd *cobra.Command, services []*subject.Subject) ([]contender, error) {
	allUnder := func(autoscaler string) contender {
		return contender{services: services, autoscalers: slices.Repeat([]string{autoscaler}, len(services))}
	}
	switch {
	case o.compare == "":
		return []contender{allUnder(report.Headroom)}, nil
	case strings.EqualFold(o.compare, report.KPA):
		warnOfUnfairKPA(cmd.ErrOrStderr(), services)
		return []contender{allUnder(report.Headroom), allUnder(report.KPA)}, nil
	}
	objects, err := manifest.Read([]string{o.compare}, nil)
	if err != nil {
		return nil, fmt.Errorf("--compare: use kpa, or a file with the other Service: %w", err)
	}
	others, err := subject.Read(o.compare, append(services[0].ClusterSettings(), objects...), o.traffic.names, o.component, cmd.ErrOrStderr())
	if err != nil {
		return nil, err
	}
	both := []contender{{services: services, name: o.name}, {services: others, name: filepath.Base(o.compare)}}
	if o.name == "" {
		both[0].name = filepath.Base(services[0].File())
	}
	if both[0].name == both[1].name {
		both[1].name = o.compare
	}
	for i := range both {
		for _, s := range both[i].services {
			autoscaler, err := autoscalerOf(s)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", both[i].name, err)
			}
			both[i].autoscalers = append(both[i].autoscalers, autoscaler)
		}
	}
	return both, nil
}

// autoscalerOf is the one that would scale a Service as it is written.
func autoscalerOf(s *subject.Subject) (string, error) {
	switch s.Class() {
	case annotation.Class:
		return report.Headroom, nil
	case autoscaling.KPA:
		return report.KPA, nil
	}
	return "", fmt.Errorf("the class %q cannot be simulated: only %s and %s can", s.Class(), annotation.Class, autoscaling.KPA)
}

func warnOfUnfairKPA(w io.Writer, services []*subject.Subject) {
	var ours []string
	var chosen bool
	for _, s := range services {
		chosen = chosen || s.Class() == annotation.Class
		for _, key := range annotation.OnlyOurs(s.PA.Annotations) {
			if !slices.Contains(ours, key) {
				ours = append(ours, key)
			}
		}
	}
	if !chosen && ours == nil {
		return
	}
	note := "the KPA runs on settings that were chosen for Headroom"
	if ours != nil {
		note += ", and ignores " + strings.Join(ours, ", ")
	}
	writeNotes(w, []string{note + ". To be fair to it, give its own with --compare FILE, or let 'tune' search both."})
}
