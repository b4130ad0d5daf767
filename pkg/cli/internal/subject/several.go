package subject

import (
	"fmt"
	"io"
	"slices"
	"strings"

	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/kserve"
	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/manifest"
)

func isKnativeService(o manifest.Object) bool {
	return o.Is(servingv1.SchemeGroupVersion.Group, "Service")
}

func isInferenceService(o manifest.Object) bool {
	return o.Is(kserve.Group, kserve.Kind) || o.Is(kserve.OldGroup, kserve.Kind)
}

func isService(o manifest.Object) bool { return isKnativeService(o) || isInferenceService(o) }

// Name is that of the Service or InferenceService, as it is written.
func (s *Subject) Name() string { return s.written.Name }

// Read returns the Services of some names, in that order. With no name, there must be just one.
//
// It refuses a Service whose figures would rest on a default in place of a bad
// value. What else a cluster would refuse or ignore, it writes to warnings.
// source names where the objects are from. component is that of an InferenceService, and may be empty.
func Read(source string, objects []manifest.Object, names []string, component string, warnings io.Writer) ([]*Subject, error) {
	groups, err := divide(source, objects, names, warnings)
	if err != nil {
		return nil, err
	}
	services := make([]*Subject, len(groups))
	for i, group := range groups {
		if services[i], err = newSubject(source, group, component, warnings); err != nil {
			return nil, err
		}
		services[i].peers = services
	}
	return services, nil
}

// divide gives each name the objects without the other Services.
func divide(source string, objects []manifest.Object, names []string, warnings io.Writer) (groups [][]manifest.Object, _ error) {
	var written []string
	for _, o := range objects {
		if isService(o) {
			written = append(written, o.Name)
		}
	}
	if names == nil || written == nil {
		return [][]manifest.Object{objects}, nil
	}
	for _, name := range names {
		if !slices.Contains(written, name) {
			return nil, fmt.Errorf("%s: --trace names a Service %q, but there is only: %s", source, name, strings.Join(written, ", "))
		}
		groups = append(groups, slices.DeleteFunc(slices.Clone(objects), func(o manifest.Object) bool { return isService(o) && o.Name != name }))
	}
	for _, o := range objects {
		if isService(o) && !slices.Contains(names, o.Name) {
			fmt.Fprintf(warnings, "Warning: %s: %s %q has no --trace, and is left out\n", o.Position(), o.Kind, o.Name)
		}
	}
	return groups, nil
}
