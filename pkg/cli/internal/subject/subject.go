// Package subject reads what a simulation is of: Knative Services, the
// cluster's defaults, and any ScaleOverrides and ScaleBudgets.
package subject

import (
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"knative.dev/serving/pkg/apis/autoscaling"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/kserve"
	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/lint"
	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/manifest"
	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// Subject is the Service under test, as each class would read it.
type Subject struct {
	PA       *v1alpha1.PodAutoscaler
	Cluster  annotation.Cluster
	Settings scaler.Settings

	inherited []annotation.Inherited
	service   servingv1.Service
	// written is where service was written; objects is everything in the files.
	written manifest.Object
	objects []manifest.Object
	// component is nil unless written is an InferenceService.
	component *kserve.Component
	// peers is all the Services of the run, this one included.
	peers []*Subject
}

func newSubject(source string, objects []manifest.Object, component string, warnings io.Writer) (_ *Subject, err error) {
	s := &Subject{objects: objects, Cluster: annotation.DefaultCluster()}
	if err := s.readCluster(); err != nil {
		return nil, err
	}
	if s.written, err = onlyService(source, objects); err != nil {
		return nil, err
	}
	unknown, err := s.decode(component)
	if err != nil {
		return nil, err
	}
	doubts, err := s.resolve()
	if err != nil {
		return nil, err
	}
	for _, doubt := range slices.Concat(unknown, s.withLintErrors(doubts)) {
		fmt.Fprintln(warnings, "Warning:", doubt)
	}
	return s, nil
}

func onlyService(source string, objects []manifest.Object) (manifest.Object, error) {
	services := slices.DeleteFunc(slices.Clone(objects), func(o manifest.Object) bool { return !isKnativeService(o) })
	if len(services) == 0 {
		services = slices.DeleteFunc(slices.Clone(objects), func(o manifest.Object) bool { return !isInferenceService(o) })
	}
	switch {
	case len(services) == 0:
		return manifest.Object{}, fmt.Errorf("%s: there is no Knative Service (apiVersion %s, kind Service) or InferenceService", source, servingv1.SchemeGroupVersion)
	case len(services) > 1:
		return manifest.Object{}, fmt.Errorf("%s: %s %q is a second one, after %q: give one at a time, or name them, as in --trace %[4]s=FILE",
			services[1].Position(), services[1].Kind, services[1].Name, services[0].Name)
	}
	return services[0], nil
}

// decode sets service, and returns the fields that nothing reads.
func (s *Subject) decode(component string) (manifest.Errors, error) {
	if s.written.Kind == kserve.Kind {
		return s.decodeComponent(component)
	} else if component != "" {
		return nil, fmt.Errorf("--component is for an InferenceService, and %q is a Knative Service", s.written.Name)
	}
	unknown, err := s.written.DecodeStrict(&s.service)
	for _, field := range unknown {
		if hint := lint.FieldHint(strings.Trim(path.Ext(field.Message), `."`)); hint != "" {
			field.Message += "." + hint
		}
	}
	return unknown, err
}

// resolve sets PA and Settings, and returns the annotations' warnings.
func (s *Subject) resolve() (warnings manifest.Errors, err error) {
	for key := range s.service.Annotations {
		if strings.HasPrefix(key, annotation.Prefix) {
			return nil, fmt.Errorf("%s: %s belongs under spec.template.metadata.annotations", s.written.Position("metadata", "annotations", key), key)
		}
	}
	s.PA = annotation.PodAutoscalerFor(&s.service)
	s.Cluster.Defaults = lint.Defaults(s.objects, s.written.Namespace)
	resolved := annotation.Resolve(s.PA, s.Cluster, nil)
	switch slots := s.PA.Spec.ContainerConcurrency; {
	case slots < 0:
		return nil, fmt.Errorf("%s: containerConcurrency %d is negative", s.written.FieldPosition("spec.template.spec.containerConcurrency"), slots)
	case resolved.Settings.Sizing.Metric == observe.CPU:
		return nil, fmt.Errorf("%s: metric cpu cannot be simulated: traffic does not say how much CPU it takes", s.position(autoscaling.MetricAnnotationKey))
	case len(resolved.Errors) > 0:
		return nil, s.located(resolved.Errors)
	}
	if len(resolved.Settings.Sizing.Extra) > 0 {
		warnings = append(warnings, &manifest.Error{
			Position: s.position(annotation.ExtraMetricsKey),
			Message:  "extra-metrics is left out: traffic does not say what its measures would read. A real Revision may have more pods",
		})
		for _, annotations := range []map[string]string{s.PA.Annotations, s.Cluster.Defaults.Namespace, s.Cluster.Defaults.Cluster} {
			delete(annotations, annotation.ExtraMetricsKey)
		}
	}
	simulated := annotation.Resolve(s.PA, s.Cluster, nil)
	s.Settings, s.inherited = simulated.Settings, simulated.Inherited
	return append(warnings, s.located(resolved.Warnings)...), nil
}

func (s *Subject) position(key string) manifest.Position {
	if s.component != nil {
		return s.component.Annotations[key].Position
	}
	return s.written.Position("spec", "template", "metadata", "annotations", key)
}

func (s *Subject) located(problems []annotation.Problem) (errs manifest.Errors) {
	for _, p := range problems {
		at := s.position(p.Key)
		if p.Source != annotation.Own {
			at = lint.DefaultPosition(s.objects, p)
		}
		errs = append(errs, &manifest.Error{Position: at, Message: p.Message})
	}
	return errs
}

// withLintErrors adds what lint refuses in the Service: keys where nothing reads
// them, and values that Serving would not accept.
func (s *Subject) withLintErrors(known manifest.Errors) manifest.Errors {
	for _, f := range lint.Check(append(s.ClusterSettings(), s.written), nil, annotation.Class).Findings {
		found := manifest.Error{Position: manifest.Position{File: f.File, Line: f.Line}, Message: f.Message}
		if f.Severity == lint.Error && !slices.ContainsFunc(known, func(e *manifest.Error) bool { return *e == found }) {
			known = append(known, &found)
		}
	}
	return known
}
