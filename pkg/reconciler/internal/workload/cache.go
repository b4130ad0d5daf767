// Package workload is the controllers' view of Revisions' Deployments and pods.
package workload

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	sksinformer "knative.dev/networking/pkg/client/injection/informers/networking/v1alpha1/serverlessservice"
	deploymentinformer "knative.dev/pkg/client/injection/kube/informers/apps/v1/deployment/filtered"
	podinformer "knative.dev/pkg/client/injection/kube/informers/core/v1/pod/filtered"
	"knative.dev/pkg/logging"
	"knative.dev/serving/pkg/apis/serving"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
	painformer "knative.dev/serving/pkg/client/injection/informers/autoscaling/v1alpha1/podautoscaler"
	revisioninformer "knative.dev/serving/pkg/client/injection/informers/serving/v1/revision"
)

const byRevision = "revisionUID"

// Pods finds a Revision's pods without scanning its namespace.
type Pods struct{ indexer cache.Indexer }

// NewPods indexes a pod informer's store, unless it has been already.
func NewPods(indexer cache.Indexer) (Pods, error) {
	if _, done := indexer.GetIndexers()[byRevision]; done {
		return Pods{indexer}, nil
	}
	return Pods{indexer}, indexer.AddIndexers(cache.Indexers{byRevision: func(obj any) ([]string, error) {
		if pod, ok := obj.(*corev1.Pod); ok {
			return []string{pod.Labels[serving.RevisionUID]}, nil
		}
		return nil, nil
	}})
}

// Of returns the pods of the Revision with a UID. They must not be changed.
func (p Pods) Of(revisionUID string) []*corev1.Pod {
	objects, _ := p.indexer.ByIndex(byRevision, revisionUID) // It fails only for an unknown index.
	pods := make([]*corev1.Pod, 0, len(objects))
	for _, obj := range objects {
		if pod, ok := obj.(*corev1.Pod); ok {
			pods = append(pods, pod)
		}
	}
	return pods
}

// Setup indexes the injected pod informer, and makes it and the Deployment
// and Revision informers keep only what scaling needs. Those cached objects must
// therefore be patched, never updated. PodAutoscalers and ServerlessServices lose
// only their managed fields, which an update may leave out. Setup must run before
// the informers do.
func Setup(ctx context.Context) Pods {
	logger := logging.FromContext(ctx)
	podCache := podinformer.Get(ctx, serving.RevisionUID).Informer()
	for _, informer := range []cache.SharedIndexInformer{
		podCache, deploymentinformer.Get(ctx, serving.RevisionUID).Informer(),
		revisioninformer.Get(ctx).Informer(), painformer.Get(ctx).Informer(), sksinformer.Get(ctx).Informer(),
	} {
		if err := informer.SetTransform(slim); err != nil {
			logger.Fatal("Could not set up a cache: ", err)
		}
	}
	pods, err := NewPods(podCache.GetIndexer())
	if err != nil {
		logger.Fatal("Could not index pods: ", err)
	}
	return pods
}

func slim(obj any) (any, error) {
	switch o := obj.(type) {
	case *corev1.Pod:
		o.ManagedFields, o.Spec = nil, slimSpec(&o.Spec)
	case *appsv1.Deployment:
		o.ManagedFields, o.Spec.Selector = nil, nil
		o.Spec.Template = corev1.PodTemplateSpec{Spec: slimSpec(&o.Spec.Template.Spec)}
	case *servingv1.Revision:
		o.ManagedFields, o.Spec.PodSpec, o.Status = nil, slimSpec(&o.Spec.PodSpec), servingv1.RevisionStatus{}
	case metav1.Object:
		o.SetManagedFields(nil)
	}
	return obj, nil
}

// slimSpec keeps what says where a pod runs and which resources it holds.
func slimSpec(spec *corev1.PodSpec) corev1.PodSpec {
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i, c := range containers {
			containers[i] = corev1.Container{Name: c.Name, Resources: c.Resources, RestartPolicy: c.RestartPolicy}
		}
	}
	return corev1.PodSpec{
		NodeName: spec.NodeName, InitContainers: spec.InitContainers, Containers: spec.Containers,
		Overhead: spec.Overhead, Resources: spec.Resources,
	}
}
