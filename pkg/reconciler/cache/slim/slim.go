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
	"knative.dev/pkg/apis"
	duckv1 "knative.dev/pkg/apis/duck/v1"
	"knative.dev/pkg/logging"
	autoscalingv1alpha1 "knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/apis/serving"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/headroom-autoscaler/headroom/pkg/engine/record"
	"github.com/headroom-autoscaler/headroom/pkg/source/podstate"
)

// Caches must be called before the informers run.
func Caches(ctx context.Context, informers ...cache.SharedIndexInformer) {
	transform := NewTransform()
	for _, informer := range informers {
		if err := informer.SetTransform(transform); err != nil {
			logging.FromContext(ctx).Fatal("Could not set up a cache: ", err)
		}
	}
}

// NewTransform returns what Caches applies to each object, in place.
func NewTransform() cache.TransformFunc { return new(pool).transform }

func (p *pool) transform(obj any) (any, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch o := obj.(type) {
	case *corev1.Pod:
		p.pod(o)
	case *appsv1.Deployment:
		p.deployment(o)
	case *servingv1.Revision:
		p.revision(o)
	case *servingv1.Service:
		o.Annotations, o.Spec.ConfigurationSpec = rolloutDuration(o.Annotations), servingv1.ConfigurationSpec{}
		o.Status = servingv1.ServiceStatus{
			Status:            only(&o.Status.Status, servingv1.ServiceConditionRoutesReady),
			RouteStatusFields: servingv1.RouteStatusFields{Traffic: o.Status.Traffic},
		}
	case *autoscalingv1alpha1.PodAutoscaler:
		p.status(&o.Status.Status)
	case *netv1alpha1.ServerlessService:
		p.status(&o.Status.Status)
	}
	if o, ok := obj.(metav1.Object); ok {
		p.meta(o)
	}
	return obj, nil
}

func (p *pool) meta(m metav1.Object) {
	m.SetManagedFields(nil)
	m.SetLabels(p.pairs(m.GetLabels()))
	m.SetAnnotations(p.pairs(m.GetAnnotations()))
}

func (p *pool) status(s *duckv1.Status) {
	s.Conditions = slices.Clone(s.Conditions) // Decoding leaves room for more.
	for i := range s.Conditions {
		c := &s.Conditions[i]
		share(p, &c.Type)
		share(p, &c.Reason, &c.Message)
	}
}

// only keeps the state of some conditions.
func only(s *duckv1.Status, kinds ...apis.ConditionType) duckv1.Status {
	kept := duckv1.Status{ObservedGeneration: s.ObservedGeneration}
	for _, kind := range kinds {
		if c := s.GetCondition(kind); c != nil {
			kept.Conditions = append(kept.Conditions, apis.Condition{Type: kind, Status: c.Status, Reason: c.Reason})
		}
	}
	return kept
}

func rolloutDuration(annotations map[string]string) map[string]string {
	if key, value, ok := serving.RolloutDurationAnnotation.Get(annotations); ok {
		return map[string]string{key: value}
	}
	return nil
}

// deployment keeps the count, our record, the deadline, what a pod would take, why pods
// are refused, and whether it has yet to have all of its pods.
func (p *pool) deployment(d *appsv1.Deployment) {
	stored, recorded := d.Annotations[record.Key]
	d.OwnerReferences, d.Annotations = nil, nil
	if recorded {
		d.Annotations = map[string]string{record.Key: stored}
	}
	d.Spec = appsv1.DeploymentSpec{
		Replicas: d.Spec.Replicas, ProgressDeadlineSeconds: d.Spec.ProgressDeadlineSeconds,
		Template: corev1.PodTemplateSpec{Spec: p.podSpec(&d.Spec.Template.Spec)},
	}
	all := d.Status.Conditions
	d.Status.Conditions = nil
	for _, c := range all {
		switch {
		case c.Type == appsv1.DeploymentReplicaFailure:
			d.Status.Conditions = append(d.Status.Conditions, c)
		case podstate.AwaitsPods(&c):
			d.Status.Conditions = append(d.Status.Conditions, appsv1.DeploymentCondition{Type: c.Type})
		}
	}
}

func (p *pool) pod(pod *corev1.Pod) {
	pod.OwnerReferences, pod.Spec = nil, p.podSpec(&pod.Spec)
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

func (p *pool) revision(r *servingv1.Revision) {
	r.OwnerReferences, r.Spec.PodSpec = nil, p.podSpec(&r.Spec.PodSpec)
	r.Status = servingv1.RevisionStatus{Status: only(&r.Status.Status, servingv1.RevisionConditionReady, servingv1.RevisionConditionContainerHealthy)}
}

// containers also keeps the ports: an app's gauges are on its serving port by default.
func (p *pool) containers(all []corev1.Container) []corev1.Container {
	return shareList(&p.containerLists, all, func(c *corev1.Container) corev1.Container {
		return corev1.Container{Name: c.Name, Ports: c.Ports, Resources: c.Resources, RestartPolicy: c.RestartPolicy}
	})
}

// containerStatuses keeps why a container does not start, and the resources that it has now. Only
// one that has restarted keeps how and when it ran, as times leave nothing to share between pods.
func (p *pool) containerStatuses(all []corev1.ContainerStatus) []corev1.ContainerStatus {
	return shareList(&p.statusLists, all, func(s *corev1.ContainerStatus) corev1.ContainerStatus {
		kept := corev1.ContainerStatus{Name: s.Name, Image: s.Image, State: corev1.ContainerState{Waiting: s.State.Waiting}, Resources: s.Resources}
		if exit := s.LastTerminationState.Terminated; exit != nil || s.RestartCount > 0 {
			kept.RestartCount, kept.LastTerminationState.Terminated = s.RestartCount, ending(exit)
			kept.State.Running, kept.State.Terminated = s.State.Running, ending(s.State.Terminated)
		}
		return kept
	})
}

func ending(exit *corev1.ContainerStateTerminated) *corev1.ContainerStateTerminated {
	if exit == nil {
		return nil
	}
	return &corev1.ContainerStateTerminated{ExitCode: exit.ExitCode, Reason: exit.Reason, StartedAt: exit.StartedAt, FinishedAt: exit.FinishedAt}
}
