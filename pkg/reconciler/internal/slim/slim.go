// Package slim makes informers keep only what scaling reads, and lets the cached
// objects share what they have in common. The caches are most of a controller's memory.
//
// A cached Pod, Deployment, Revision or Service is not whole, so it must be
// patched and never updated. Other kinds lose only their managed fields, which an
// update may leave out.
package slim

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	netv1alpha1 "knative.dev/networking/pkg/apis/networking/v1alpha1"
	duckv1 "knative.dev/pkg/apis/duck/v1"
	"knative.dev/pkg/logging"
	autoscalingv1alpha1 "knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/headroom-autoscaler/headroom/pkg/internal/record"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/internal/shared"
)

var processPool = shared.Register(func(context.Context) *pool { return &pool{} })

// Caches must be called before the informers run.
func Caches(ctx context.Context, informers ...cache.SharedIndexInformer) {
	for _, informer := range informers {
		if err := informer.SetTransform(processPool.Get(ctx).transform); err != nil {
			logging.FromContext(ctx).Fatal("Could not set up a cache: ", err)
		}
	}
}

func (p *pool) transform(obj any) (any, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch o := obj.(type) {
	case *corev1.Pod:
		p.pod(o)
	case *appsv1.Deployment:
		p.deployment(o)
	case *servingv1.Revision:
		o.OwnerReferences, o.Spec.PodSpec, o.Status = nil, p.podSpec(&o.Spec.PodSpec), servingv1.RevisionStatus{}
		p.meta(&o.ObjectMeta)
	case *servingv1.Service:
		o.Annotations, o.Spec.ConfigurationSpec = nil, servingv1.ConfigurationSpec{}
		o.Status = servingv1.ServiceStatus{
			ConfigurationStatusFields: o.Status.ConfigurationStatusFields,
			RouteStatusFields:         servingv1.RouteStatusFields{Traffic: o.Status.Traffic},
		}
		p.meta(&o.ObjectMeta)
	case *autoscalingv1alpha1.PodAutoscaler:
		p.status(&o.Status.Status)
		p.meta(&o.ObjectMeta)
	case *netv1alpha1.ServerlessService:
		p.status(&o.Status.Status)
		p.meta(&o.ObjectMeta)
	}
	return obj, nil
}

func (p *pool) meta(m *metav1.ObjectMeta) {
	m.ManagedFields, m.Labels, m.Annotations = nil, p.pairs(m.Labels), p.pairs(m.Annotations)
	share(p, &m.Namespace)
	for i := range m.OwnerReferences {
		share(p, &m.OwnerReferences[i].APIVersion, &m.OwnerReferences[i].Kind)
	}
}

func (p *pool) status(s *duckv1.Status) {
	s.Conditions = slices.Clone(s.Conditions) // Decoding leaves room for more.
	for i := range s.Conditions {
		c := &s.Conditions[i]
		share(p, &c.Type)
		share(p, &c.Reason, &c.Message)
	}
}

// deployment keeps the count, our record, what a pod would take, and why pods are refused.
func (p *pool) deployment(d *appsv1.Deployment) {
	stored, recorded := d.Annotations[record.Key]
	d.OwnerReferences, d.Annotations = nil, nil
	p.meta(&d.ObjectMeta)
	if recorded {
		d.Annotations = map[string]string{record.Key: stored}
	}
	d.Spec = appsv1.DeploymentSpec{Replicas: d.Spec.Replicas, Template: corev1.PodTemplateSpec{Spec: p.podSpec(&d.Spec.Template.Spec)}}
	all := d.Status.Conditions
	d.Status.Conditions = nil
	for _, c := range all {
		if c.Type == appsv1.DeploymentReplicaFailure {
			d.Status.Conditions = append(d.Status.Conditions, c)
		}
	}
}

func (p *pool) pod(pod *corev1.Pod) {
	pod.OwnerReferences, pod.Spec = nil, p.podSpec(&pod.Spec)
	p.meta(&pod.ObjectMeta)
	s := &pod.Status
	pod.Status = corev1.PodStatus{
		Phase: s.Phase, PodIP: s.PodIP, StartTime: s.StartTime, Conditions: slices.Clone(s.Conditions),
		InitContainerStatuses: p.containerStatuses(s.InitContainerStatuses), ContainerStatuses: p.containerStatuses(s.ContainerStatuses),
	}
}

// podSpec keeps what says where a pod runs and which resources it holds.
func (p *pool) podSpec(spec *corev1.PodSpec) corev1.PodSpec {
	return corev1.PodSpec{
		NodeName: spec.NodeName, InitContainers: p.containers(spec.InitContainers), Containers: p.containers(spec.Containers),
		Overhead: spec.Overhead, Resources: spec.Resources,
	}
}

func (p *pool) containers(all []corev1.Container) []corev1.Container {
	return shareList(&p.containerLists, all, func(c *corev1.Container) corev1.Container {
		return corev1.Container{Name: c.Name, Resources: c.Resources, RestartPolicy: c.RestartPolicy}
	})
}

// containerStatuses keeps why a container does not start, and the resources that it has now.
func (p *pool) containerStatuses(all []corev1.ContainerStatus) []corev1.ContainerStatus {
	return shareList(&p.statusLists, all, func(s *corev1.ContainerStatus) corev1.ContainerStatus {
		return corev1.ContainerStatus{Name: s.Name, Image: s.Image, State: corev1.ContainerState{Waiting: s.State.Waiting}, Resources: s.Resources}
	})
}
