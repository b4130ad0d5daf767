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

// Cluster is the defaults that Serving's ConfigMaps give.
type Cluster struct {
	Autoscaler       *autoscalerconfig.Config
	ProgressDeadline time.Duration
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

// PodAutoscalerFor returns as much as Resolve reads of the PodAutoscaler that
// Serving would make for svc's template.
func PodAutoscalerFor(svc *servingv1.Service) *v1alpha1.PodAutoscaler {
	template := &svc.Spec.Template
	return &v1alpha1.PodAutoscaler{
		ObjectMeta: metav1.ObjectMeta{Name: svc.Name, Namespace: svc.Namespace, Annotations: maps.Clone(template.Annotations)},
		Spec: v1alpha1.PodAutoscalerSpec{
			ContainerConcurrency: template.Spec.GetContainerConcurrency(),
			Reachability:         v1alpha1.ReachabilityReachable,
		},
	}
}
