package subject

import (
	"fmt"
	"io"
	"slices"
	"time"

	"k8s.io/utils/ptr"
	"knative.dev/serving/pkg/apis/serving"

	"github.com/headroom-autoscaler/headroom/pkg/sim"
)

// Splits reports whether the Service divides its traffic among Revisions.
func (s *Subject) Splits() bool { return len(s.service.Spec.Traffic) > 1 }

// Traffic returns the Service's split and its rollout-duration. Every Revision is taken to have the template's settings.
func (s *Subject) Traffic(warnings io.Writer) sim.Service {
	svc := sim.Service{Name: s.service.Name, InitialScale: min(s.Settings.Policy.Initial, sim.MaxPods)}
	// Lint refuses a value that Serving would, and with none it is 0.
	svc.RolloutDuration, _ = time.ParseDuration(serving.RolloutDurationAnnotation.Value(s.service.Annotations))

	var pinned, latest []sim.Target
	var names []string
	var total int64
	valid := len(s.service.Spec.Traffic) <= sim.MaxRevisions
	for _, t := range s.service.Spec.Traffic {
		target := sim.Target{Revision: t.RevisionName, Percent: ptr.Deref(t.Percent, 0), Latest: t.RevisionName == ""}
		total, valid = total+target.Percent, valid && target.Percent >= 0 && target.Percent <= 100
		if target.Latest {
			latest = append(latest, target)
		} else {
			pinned, names = append(pinned, target), append(names, t.RevisionName)
		}
	}
	if !valid || total != 100 {
		if s.Splits() {
			fmt.Fprintf(warnings, "Warning: %s: this is no split of 100%% among at most %d targets, so one Revision gets all the traffic\n",
				s.written.Position("spec", "traffic"), sim.MaxRevisions)
		}
		return svc
	}
	name := s.service.Spec.Template.Name
	if name == "" {
		name = svc.NextRevision(names)
	}
	for i := range latest {
		latest[i].Revision = name
	}
	svc.Traffic = slices.Concat(pinned, latest)
	return svc
}
