// Package kserve reads an InferenceService as the Knative Services that KServe
// would make of it, as far as scaling goes. It follows the source of KServe 0.20.
package kserve

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"knative.dev/serving/pkg/apis/serving"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/manifest"
	"github.com/headroom-autoscaler/headroom/pkg/explain"
)

// The API group and kind of an InferenceService, and the group that it had in KFServing.
const (
	Group    = "serving.kserve.io"
	Kind     = "InferenceService"
	OldGroup = "serving.kubeflow.org"
)

// OldGroupAdvice says why an InferenceService of OldGroup is not read.
const OldGroupAdvice = OldGroup + " is KFServing's group, which KServe does not serve, so this is not read. Write apiVersion: " + Group + "/v1beta1"

// Predictor is the component that every InferenceService has.
const Predictor = "predictor"

// inferenceService is the fields that bear on scaling.
type inferenceService struct {
	Metadata struct {
		Labels map[string]string `json:"labels"`
	} `json:"metadata"`
	Spec struct {
		Predictor   *componentSpec `json:"predictor"`
		Transformer *componentSpec `json:"transformer"`
		Explainer   *componentSpec `json:"explainer"`
	} `json:"spec"`
	Status status `json:"status"`
}

type status struct {
	DeploymentMode string `json:"deploymentMode"`
}

type componentSpec struct {
	Name                 string            `json:"name"`
	Labels               map[string]string `json:"labels"`
	MinReplicas          *int32            `json:"minReplicas"`
	MaxReplicas          int32             `json:"maxReplicas"`
	ScaleTarget          *int32            `json:"scaleTarget"`
	ScaleMetric          *string           `json:"scaleMetric"`
	ContainerConcurrency *int64            `json:"containerConcurrency"`
	Timeout              *int64            `json:"timeout"`
	CanaryTrafficPercent *int64            `json:"canaryTrafficPercent"`

	// A predictor has its containers, or a model, or in the older form a framework.
	Containers  []container `json:"containers"`
	Model       *container  `json:"model"`
	HuggingFace *container  `json:"huggingface"`
	PyTorch     *container  `json:"pytorch"`
	TensorFlow  *container  `json:"tensorflow"`
	Triton      *container  `json:"triton"`
	ONNX        *container  `json:"onnx"`
}

type container struct {
	Resources corev1.ResourceRequirements `json:"resources"`
}

// Component is one of an InferenceService's Knative Services.
type Component struct {
	// Name is predictor, transformer or explainer.
	Name    string
	Service servingv1.Service
	// Annotations are those of the Service's template, by key.
	Annotations map[string]Annotation
}

// Annotation is one that a template gets, and where it comes from.
type Annotation struct {
	manifest.Entry
	// Field is the component's field that KServe writes it from, if it does.
	Field string
}

// Translation is what KServe would do with an InferenceService.
type Translation struct {
	Components []Component
	// Elsewhere says why the predictor is no Knative Service, if it is none.
	Elsewhere *manifest.Error
	// Errors are what KServe would refuse, and Warnings what it would ignore.
	Errors, Warnings manifest.Errors

	object manifest.Object
	// modeAssumed is set if nothing names the deployment mode, or asks anything of Knative.
	modeAssumed bool
}

// Translate reads o. The cluster's deployment mode comes from KServe's ConfigMap, if that is among all.
func Translate(o manifest.Object, all []manifest.Object, allowZeroInitialScale bool) (*Translation, error) {
	var isvc inferenceService
	if err := o.Decode(&isvc); err != nil {
		return nil, err
	}
	t := &Translation{object: o}
	specs := map[string]*componentSpec{Predictor: isvc.Spec.Predictor, "transformer": isvc.Spec.Transformer, "explainer": isvc.Spec.Explainer}
	for _, name := range t.knativeComponents(&isvc, all) {
		if spec := specs[name]; spec != nil {
			t.checkFields(name, spec)
			c := Component{Name: name, Annotations: t.annotations(name, spec, allowZeroInitialScale)}
			c.Service = t.service(&c, spec, isvc.Metadata.Labels)
			t.Components = append(t.Components, c)
		} else if name == Predictor {
			t.refuse(o.Position("spec"), "it has no spec.predictor")
		}
	}
	return t, nil
}

func (t *Translation) service(c *Component, spec *componentSpec, inherited map[string]string) servingv1.Service {
	name := t.object.Name
	if c.Name == Predictor && spec.Name != "" {
		name += "-" + spec.Name
	}
	labels := map[string]string{}
	maps.Copy(labels, inherited)
	maps.Copy(labels, spec.Labels)
	labels[explain.InferenceServiceLabel], labels["component"] = t.object.Name, c.Name

	s := servingv1.Service{ObjectMeta: metav1.ObjectMeta{Name: name + "-" + c.Name, Namespace: t.object.Namespace, Labels: labels}}
	template := &s.Spec.Template
	template.Labels = labels
	for key, a := range c.Annotations {
		if key == serving.RolloutDurationKey {
			metav1.SetMetaDataAnnotation(&s.ObjectMeta, key, a.Value)
		} else {
			metav1.SetMetaDataAnnotation(&template.ObjectMeta, key, a.Value)
		}
	}
	template.Spec.ContainerConcurrency = spec.ContainerConcurrency
	template.Spec.TimeoutSeconds, template.Spec.ResponseStartTimeoutSeconds = spec.Timeout, spec.Timeout
	template.Spec.Containers = spec.containers()
	// KServe pins the rest to the last Revision that had all the traffic, which until a deploy is the latest too.
	if canary := spec.CanaryTrafficPercent; canary != nil && *canary < 100 {
		template.Name = s.Name + "-00001"
		s.Spec.Traffic = []servingv1.TrafficTarget{{RevisionName: template.Name, Percent: ptr.To(100 - *canary)}, {Percent: canary}}
	}
	return s
}

func (s *componentSpec) containers() []corev1.Container {
	all := slices.Clone(s.Containers)
	for _, c := range []*container{s.Model, s.HuggingFace, s.PyTorch, s.TensorFlow, s.Triton, s.ONNX} {
		if c != nil {
			all = append(all, *c)
		}
	}
	containers := make([]corev1.Container, len(all))
	for i, c := range all {
		containers[i].Resources = c.Resources
	}
	return containers
}

func (t *Translation) refuse(at manifest.Position, format string, args ...any) {
	t.Errors = append(t.Errors, &manifest.Error{Position: at, Message: "KServe refuses this: " + fmt.Sprintf(format, args...)})
}

// refuseInMode is for what only the mode Knative refuses.
func (t *Translation) refuseInMode(at manifest.Position, format string, args ...any) {
	if !t.modeAssumed {
		t.refuse(at, format, args...)
		return
	}
	t.warn(at, "%s. This assumes the mode %s, in which KServe refuses it: name the mode with %s, or add the ConfigMap %s",
		fmt.Sprintf(format, args...), knativeMode, modeKey, configName)
}

// warn says a thing once, though each component may inherit it.
func (t *Translation) warn(at manifest.Position, format string, args ...any) {
	warning := manifest.Error{Position: at, Message: fmt.Sprintf(format, args...)}
	if !slices.ContainsFunc(t.Warnings, func(e *manifest.Error) bool { return *e == warning }) {
		t.Warnings = append(t.Warnings, &warning)
	}
}

// own returns one of the annotations of the InferenceService itself, which are all that KServe's webhook reads.
func (t *Translation) own(key string) (manifest.Entry, bool) {
	for _, e := range t.object.Entries("metadata", "annotations") {
		if e.Key == key {
			return e, true
		}
	}
	return manifest.Entry{}, false
}
