//go:build e2e

package bench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"knative.dev/pkg/kmeta"
	"knative.dev/serving/pkg/apis/serving"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

const (
	// perNamespace is small, as the KPA goes through a namespace's pods for each of its Revisions.
	perNamespace = 20
	fleetLabel   = "scaling.headroom.dev/bench"
	// activatorService stands in for the Service of each Revision in a namespace: kube-proxy
	// would take both cores to follow thousands. Autoscalers probe the activator through it.
	activatorService = "activator"
)

// fleet is copies of the objects that Serving made for one real Service. Serving's controller is
// off meanwhile, and the Deployments are paused, so no pod starts.
type fleet struct {
	mould      mould
	namespaces []string
	members    []*member
}

// member is one Revision of the fleet.
type member struct {
	key        types.NamespacedName
	revision   *servingv1.Revision
	deployment *appsv1.Deployment
	// rename turns the text of the mould's objects into this member's.
	rename []string
}

type mould struct {
	service    *servingv1.Service
	revision   *servingv1.Revision
	deployment *appsv1.Deployment
	pod        *corev1.Pod
}

// newMould runs a Service of each class, which also shows that both autoscalers are at work.
func newMould(r *rig.Rig) mould {
	stock, svc := r.Service("stock").KPA().Submit(), r.Service("mould").Set("window-", "").Create()
	stock.WaitReady()
	m := mould{service: svc.Object(), revision: svc.Revision.Object(), pod: &svc.Revision.Pods()[0]}
	var err error
	m.deployment, err = r.Kube.AppsV1().Deployments(r.Namespace).Get(r.Ctx, svc.Revision.DeploymentName(), metav1.GetOptions{})
	r.Must(err)
	r.Run("kubectl", "--namespace", r.Namespace, "delete", "services.serving.knative.dev,routes.serving.knative.dev,deployments", "--all")
	r.Must(r.Kube.CoreV1().Pods(r.Namespace).DeleteCollection(r.Ctx, *metav1.NewDeleteOptions(1), metav1.ListOptions{}))
	return m
}

// stamp copies an object of the mould, ready to be created.
func stamp[T any, P interface {
	*T
	metav1.Object
}](object P, rename []string) P {
	text, _ := json.Marshal(object) // It came from JSON, and stays valid.
	result := P(new(T))
	_ = json.Unmarshal([]byte(strings.NewReplacer(rename...).Replace(string(text))), result)
	result.SetUID("")
	result.SetResourceVersion("")
	result.SetManagedFields(nil)
	result.SetOwnerReferences(nil)
	return result
}

type statusClient[T any] interface {
	Create(context.Context, T, metav1.CreateOptions) (T, error)
	UpdateStatus(context.Context, T, metav1.UpdateOptions) (T, error)
}

// create creates an object with its status.
func create[T metav1.Object](ctx context.Context, client statusClient[T], object T) (T, error) {
	created, err := client.Create(ctx, object, metav1.CreateOptions{})
	if err != nil {
		return created, err
	}
	object.SetUID(created.GetUID())
	object.SetResourceVersion(created.GetResourceVersion())
	return client.UpdateStatus(ctx, object, metav1.UpdateOptions{})
}

// each does some writes for each item, several at a time.
func each[T any](r *rig.Rig, what string, items []T, do func(int, T) error) {
	r.T.Helper()
	var group errgroup.Group
	group.SetLimit(8)
	for i, item := range items {
		group.Go(func() error { return do(i, item) })
	}
	r.Must(group.Wait())
	r.Logf("%s: %d", what, len(items))
}

func newFleet(r *rig.Rig, from mould, size int) *fleet {
	f := &fleet{mould: from, members: make([]*member, size)}
	scaleServingController(r, 0)
	for i := 0; i < size; i += perNamespace {
		f.namespaces = append(f.namespaces, fmt.Sprint(r.Namespace, "-", i/perNamespace))
	}
	r.T.Cleanup(func() { f.delete(r) })
	address := activatorPart.pods(r)[0].Status.PodIP
	each(r, "namespaces made", f.namespaces, func(_ int, name string) error { return addNamespace(r, name, address) })
	each(r, "Revisions made", f.members, func(i int, _ *member) (err error) {
		f.members[i], err = f.mould.add(r, f.namespaces[i/perNamespace], fmt.Sprint("service-", i))
		return err
	})
	return f
}

func scaleServingController(r *rig.Rig, replicas int) {
	r.Run("kubectl", "--namespace", rig.ServingNamespace, "scale", "deployment/controller", fmt.Sprint("--replicas=", replicas))
	part{rig.ServingNamespace, "controller", replicas}.pods(r)
}

func addNamespace(r *rig.Rig, name, activatorAddress string) error {
	core, options := r.Kube.CoreV1(), metav1.CreateOptions{}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{fleetLabel: r.Namespace}}}
	if _, err := core.Namespaces().Create(r.Ctx, namespace, options); err != nil {
		return err
	}
	meta := metav1.ObjectMeta{Name: activatorService, Labels: map[string]string{discoveryv1.LabelServiceName: activatorService}}
	_, serviceErr := core.Services(name).Create(r.Ctx, &corev1.Service{
		ObjectMeta: meta, Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}},
	}, options)
	_, sliceErr := r.Kube.DiscoveryV1().EndpointSlices(name).Create(r.Ctx, &discoveryv1.EndpointSlice{
		ObjectMeta: meta, AddressType: discoveryv1.AddressTypeIPv4,
		Endpoints: []discoveryv1.Endpoint{{Addresses: []string{activatorAddress}}},
		Ports:     []discoveryv1.EndpointPort{{Port: ptr.To[int32](8012)}},
	}, options)
	return errors.Join(serviceErr, sliceErr)
}

func (o *mould) add(r *rig.Rig, namespace, name string) (*member, error) {
	m := &member{rename: []string{o.service.Namespace, namespace, o.service.Name, name}}
	service, err := create(r.Ctx, r.Serving.ServingV1().Services(namespace), stamp(o.service, m.rename))
	if err != nil {
		return nil, err
	}
	m.rename = append(m.rename, string(o.service.UID), string(service.UID))

	// No autoscaler reads Configurations, so there is none, and then Serving refuses its label.
	revision := stamp(o.revision, m.rename)
	delete(revision.Labels, serving.ConfigurationLabelKey)
	revision.OwnerReferences = []metav1.OwnerReference{*kmeta.NewControllerRef(service)}
	if m.revision, err = create(r.Ctx, r.Serving.ServingV1().Revisions(namespace), revision); err != nil {
		return nil, err
	}
	m.revision.Labels[serving.ConfigurationLabelKey] = name
	m.rename = append(m.rename, string(o.revision.UID), string(m.revision.UID))
	m.key = types.NamespacedName{Namespace: namespace, Name: m.revision.Name}

	deployment := stamp(o.deployment, m.rename)
	deployment.OwnerReferences = []metav1.OwnerReference{*kmeta.NewControllerRef(m.revision)}
	deployment.Spec.Paused, deployment.Spec.Replicas = true, ptr.To[int32](0)
	delete(deployment.Annotations, recordKey)
	m.deployment, err = r.Kube.AppsV1().Deployments(namespace).Create(r.Ctx, deployment, metav1.CreateOptions{})
	return m, err
}

// addPods gives members ready pods that no node runs.
func (f *fleet) addPods(r *rig.Rig, members []*member) {
	each(r, "Revisions given pods", members, func(i int, m *member) error {
		for n := range podsEach {
			pod := stamp(f.mould.pod, m.rename)
			pod.Name = fmt.Sprint(pod.Name, n)
			pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(m.deployment, appsv1.SchemeGroupVersion.WithKind("Deployment"))}
			pod.Spec.NodeName, pod.Spec.SchedulerName = "", "nobody"
			pod.Status.PodIP = podAddress(i, n).String()
			pod.Status.PodIPs = []corev1.PodIP{{IP: pod.Status.PodIP}}
			if _, err := create(r.Ctx, r.Kube.CoreV1().Pods(m.key.Namespace), pod); err != nil {
				return err
			}
		}
		return nil
	})
}

// delete waits for the fleet to go before Serving's controller returns, which would start its pods.
func (f *fleet) delete(r *rig.Rig) {
	if *keep {
		return
	}
	selector := fleetLabel + "=" + r.Namespace
	r.Run("kubectl", "delete", "namespaces", "--selector", selector, "--wait=false")
	r.Timeout = 15 * time.Minute
	r.Eventually("the fleet gone", func() error {
		left, err := r.Kube.CoreV1().Namespaces().List(r.Ctx, metav1.ListOptions{LabelSelector: selector})
		if err != nil {
			return err
		}
		return rig.Equal(len(left.Items), 0)
	})
	scaleServingController(r, 1)
}
