package annotation

import (
	"maps"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
	asconfig "knative.dev/serving/pkg/autoscaler/config"
	"knative.dev/serving/pkg/autoscaler/config/autoscalerconfig"
	"knative.dev/serving/pkg/deployment"
)

// Cluster is what the Revisions of one namespace fall back on: Defaults, and then Serving's ConfigMaps.
type Cluster struct {
	Defaults         Defaults
	Autoscaler       *autoscalerconfig.Config
	ProgressDeadline time.Duration
	// AlwaysSchedulable is pod-is-always-schedulable.
	AlwaysSchedulable bool
}

// DefaultCluster returns the defaults of a new installation of Serving. The
// caller may change the result.
func DefaultCluster() Cluster {
	config, err := asconfig.NewConfigFromMap(nil)
	if err != nil {
		panic("Serving refuses its own defaults: " + err.Error())
	}
	return Cluster{Autoscaler: config, ProgressDeadline: deployment.ProgressDeadlineDefault}
}

// NewPodAutoscaler returns as much of a PodAutoscaler as Resolve reads. It does not copy annotations.
func NewPodAutoscaler(annotations map[string]string, containerConcurrency int64) *v1alpha1.PodAutoscaler {
	return &v1alpha1.PodAutoscaler{
		ObjectMeta: metav1.ObjectMeta{Annotations: annotations},
		Spec:       v1alpha1.PodAutoscalerSpec{ContainerConcurrency: containerConcurrency, Reachability: v1alpha1.ReachabilityReachable},
	}
}

// PodAutoscalerFor is NewPodAutoscaler for the template of a Service.
func PodAutoscalerFor(svc *servingv1.Service) *v1alpha1.PodAutoscaler {
	template := &svc.Spec.Template
	pa := NewPodAutoscaler(maps.Clone(template.Annotations), template.Spec.GetContainerConcurrency())
	pa.Name, pa.Namespace = svc.Name, svc.Namespace
	return pa
}
