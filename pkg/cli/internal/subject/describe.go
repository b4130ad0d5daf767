package subject

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/usage/cost"
)

// Class is the one that the Service would get.
func (s *Subject) Class() string {
	return annotation.ClassOf(s.service.Spec.Template.Annotations, s.Cluster)
}

// GPUs is how many each pod holds.
func (s *Subject) GPUs() float64 { return cost.GPUs(s.service.Spec.Template.Spec.Containers) }

// Annotations lists the autoscaling ones but the class, as "key: value" without their prefix.
// For the KPA it leaves out those that only Headroom reads, defaults included.
func (s *Subject) Annotations(forKPA bool) []string {
	var lines []string
	written := s.service.Spec.Template.Annotations
	skipped := []string{"class"}
	if forKPA {
		skipped = append(skipped, annotation.OnlyOurs(written)...)
	}
	for _, key := range slices.Sorted(maps.Keys(written)) {
		if name, ok := strings.CutPrefix(key, annotation.Prefix); ok && !slices.Contains(skipped, name) {
			lines = append(lines, display.Escaped(name+": "+written[key]))
		}
	}
	for _, d := range s.inherited {
		if !forKPA {
			lines = append(lines, display.Escaped(fmt.Sprintf("%s: %s (the %s's default)", d.Key, d.Value, d.Source)))
		}
	}
	return lines
}

// File is where the Service was written.
func (s *Subject) File() string { return s.written.Position().File }
