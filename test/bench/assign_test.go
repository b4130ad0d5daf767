//go:build e2e

package bench

import (
	"errors"
	"fmt"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
	netv1alpha1 "knative.dev/networking/pkg/apis/networking/v1alpha1"
	"knative.dev/serving/pkg/apis/autoscaling"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/apis/serving"
	asconfig "knative.dev/serving/pkg/autoscaler/config"
	asresources "knative.dev/serving/pkg/reconciler/autoscaling/resources"
	revisionresources "knative.dev/serving/pkg/reconciler/revision/resources"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

const recordKey = "scaling.headroom.dev/record"

// state is what a Revision is doing when an autoscaler finds it.
type state struct {
	pods int32
	// activators is the number that both classes work out for it.
	activators int32
	// direct takes the activator out of the path.
	direct bool
}

// assign gives members to a class. It writes what that class would have
// written, which at the KPA's ten writes a second would take minutes.
func (f *fleet) assign(r *rig.Rig, c class, members []*member, s state, counts *counts) {
	each(r, "Revisions prepared", members, func(_ int, m *member) error {
		if counts.of(m.key).Replicas != int(s.pods) || counts.of(m.key).recorded {
			patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:null}},"spec":{"replicas":%d}}`, recordKey, s.pods)
			if _, err := r.Kube.AppsV1().Deployments(m.key.Namespace).Patch(r.Ctx, m.deployment.Name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
				return err
			}
		}
		return m.prepare(r, c, s)
	})
	each(r, "Revisions given to "+c.name, members, func(_ int, m *member) error {
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, autoscaling.ClassAnnotationKey, c.annotation)
		_, err := r.Serving.AutoscalingV1alpha1().PodAutoscalers(m.key.Namespace).Patch(r.Ctx, m.key.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	})
	if s.direct {
		// The KPA wants the activator in the path until its first decision.
		time.Sleep(2 * time.Second)
		each(r, "Revisions served directly", members, func(_ int, m *member) error {
			patch := []byte(`{"spec":{"mode":"Serve"}}`)
			_, err := r.Networking.NetworkingV1alpha1().ServerlessServices(m.key.Namespace).Patch(r.Ctx, m.key.Name, types.MergePatchType, patch, metav1.PatchOptions{})
			return err
		})
	}
}

// prepare makes a member's PodAutoscaler, under a class that nobody serves, and what belongs to it.
func (m *member) prepare(r *rig.Rig, c class, s state) error {
	pa := revisionresources.MakePA(m.revision, m.deployment)
	pa.Annotations[autoscaling.ClassAnnotationKey], pa.Annotations[autoscaling.MetricAnnotationKey] = "nobody", autoscaling.Concurrency
	if s.direct {
		pa.Annotations[autoscaling.TargetBurstCapacityKey] = "0"
	}
	sksStatus := s.sksStatus(m.key.Name)
	pa.Status = s.paStatus(&sksStatus)
	autoscalers := r.Serving.AutoscalingV1alpha1()
	pa, err := create(r.Ctx, autoscalers.PodAutoscalers(pa.Namespace), pa)
	if err != nil {
		return err
	}
	pa.Annotations[autoscaling.ClassAnnotationKey] = c.annotation

	sks := asresources.MakeSKS(pa, netv1alpha1.SKSOperationModeProxy, s.activators)
	sks.Status = sksStatus
	if _, err := create(r.Ctx, r.Networking.NetworkingV1alpha1().ServerlessServices(pa.Namespace), sks); err != nil || c != kpa {
		return err
	}

	defaults, err := asconfig.NewConfigFromMap(nil)
	if err != nil {
		return err
	}
	metric := asresources.MakeMetric(pa, sksStatus.PrivateServiceName, defaults)
	metric.Status.ObservedGeneration = 1
	metric.Status.MarkMetricReady()
	if _, err = create(r.Ctx, autoscalers.Metrics(pa.Namespace), metric); apierrors.IsConflict(err) {
		return nil // The KPA was quicker with the status.
	}
	return err
}

func (s state) sksStatus(name string) (status netv1alpha1.ServerlessServiceStatus) {
	status.ObservedGeneration, status.ServiceName, status.PrivateServiceName = 1, activatorService, name+"-private"
	status.InitializeConditions()
	status.MarkActivatorEndpointsPopulated()
	if s.pods > 0 {
		status.MarkEndpointsReady()
	} else {
		status.MarkEndpointsNotReady("NoHealthyBackends")
	}
	return status
}

func (s state) paStatus(sks *netv1alpha1.ServerlessServiceStatus) (status v1alpha1.PodAutoscalerStatus) {
	status.ObservedGeneration, status.ServiceName, status.MetricsServiceName = 1, sks.ServiceName, sks.PrivateServiceName
	status.DesiredScale, status.ActualScale = &s.pods, &s.pods
	status.InitializeConditions()
	status.MarkScaleTargetInitialized()
	if s.pods > 0 {
		status.MarkSKSReady()
		status.MarkActive()
	} else {
		status.MarkSKSNotReady(sks.GetCondition(netv1alpha1.ServerlessServiceConditionReady).GetMessage())
		status.MarkInactive("NoTraffic", "The target is not receiving traffic.")
	}
	return status
}

// unassign deletes the PodAutoscalers. The garbage collector would do the rest, but slowly.
func (f *fleet) unassign(r *rig.Rig) {
	each(r, "namespaces cleared", f.namespaces, func(_ int, namespace string) error {
		autoscalers, options, all := r.Serving.AutoscalingV1alpha1(), metav1.DeleteOptions{}, metav1.ListOptions{}
		return errors.Join(
			autoscalers.PodAutoscalers(namespace).DeleteCollection(r.Ctx, options, all),
			autoscalers.Metrics(namespace).DeleteCollection(r.Ctx, options, all),
			r.Networking.NetworkingV1alpha1().ServerlessServices(namespace).DeleteCollection(r.Ctx, options, all))
	})
}

// counts follows what each Revision's Deployment asks for.
type counts struct {
	mu     sync.Mutex
	latest map[types.NamespacedName]count
}

type count struct {
	rig.Change
	// recorded is set if Headroom's record is on the Deployment.
	recorded bool
}

func watchCounts(r *rig.Rig) *counts {
	config := rest.CopyConfig(r.Config)
	config.ContentType = runtime.ContentTypeProtobuf
	factory := informers.NewSharedInformerFactory(kubernetes.NewForConfigOrDie(config), 0)
	c := &counts{latest: map[types.NamespacedName]count{}}
	_, err := factory.Apps().V1().Deployments().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { c.observe(object.(*appsv1.Deployment)) },
		UpdateFunc: func(_, object any) { c.observe(object.(*appsv1.Deployment)) },
	})
	r.Must(err)
	factory.Start(r.Ctx.Done())
	factory.WaitForCacheSync(r.Ctx.Done())
	return c
}

func (c *counts) observe(d *appsv1.Deployment) {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := types.NamespacedName{Namespace: d.Namespace, Name: d.Labels[serving.RevisionLabelKey]}
	next := count{c.latest[key].Change, d.Annotations[recordKey] != ""}
	if replicas := int(ptr.Deref(d.Spec.Replicas, 1)); replicas != next.Replicas {
		next.Change = rig.Change{At: time.Now(), Replicas: replicas}
	}
	c.latest[key] = next
}

func (c *counts) of(key types.NamespacedName) count {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.latest[key]
}

// wait waits until the counts of members are all as wanted, and returns when the last became so.
func (c *counts) wait(r *rig.Rig, what string, members []*member, wanted func(replicas int) bool) (last time.Time) {
	r.T.Helper()
	r.Eventually(what, func() error {
		for _, m := range members {
			count := c.of(m.key)
			if !wanted(count.Replicas) {
				return fmt.Errorf("%s asks for %d", m.key, count.Replicas)
			}
			if count.At.After(last) {
				last = count.At
			}
		}
		return nil
	})
	return last
}
