package main

import (
	"context"
	"log"
	"net/netip"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"knative.dev/networking/pkg/apis/networking/v1alpha1"
	networking "knative.dev/networking/pkg/client/clientset/versioned"
	listers "knative.dev/networking/pkg/client/listers/networking/v1alpha1"
)

// announcer marks an Ingress ready once the proxy can serve it. Both read the same caches, so by
// the time Serving learns of a route change and lets the old Revision go, no new request is sent there.
type announcer struct {
	client     networking.Interface
	ingresses  listers.IngressLister
	backends   directory
	address    netip.Addr
	namespaces workqueue.TypedRateLimitingInterface[string]
}

func newAnnouncer(client networking.Interface, ingresses listers.IngressLister, backends directory, address netip.Addr) *announcer {
	return &announcer{
		client: client, ingresses: ingresses, backends: backends, address: address,
		namespaces: workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[string]()),
	}
}

// watch has any change to these objects queue their namespace.
func (a *announcer) watch(informers ...cache.SharedIndexInformer) error {
	enqueue := func(object any) {
		if name, err := cache.ObjectToName(object); err == nil {
			a.namespaces.Add(name.Namespace)
		}
	}
	for _, informer := range informers {
		if _, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc:    enqueue,
			UpdateFunc: func(_, object any) { enqueue(object) },
		}); err != nil {
			return err
		}
	}
	return nil
}

func (a *announcer) run(ctx context.Context) {
	for {
		namespace, shutdown := a.namespaces.Get()
		if shutdown {
			return
		}
		if err := a.announce(ctx, namespace); err != nil {
			log.Printf("Ingresses in %s: %v", namespace, err)
			a.namespaces.AddRateLimited(namespace)
		} else {
			a.namespaces.Forget(namespace)
		}
		a.namespaces.Done(namespace)
	}
}

func (a *announcer) announce(ctx context.Context, namespace string) error {
	ingresses, err := a.ingresses.Ingresses(namespace).List(labels.Everything())
	if err != nil {
		return err
	}
	balancer := []v1alpha1.LoadBalancerIngressStatus{{IP: a.address.String()}}
	for _, ingress := range ingresses {
		if ingress.IsReady() || !a.servable(ingress) {
			continue
		}
		ingress = ingress.DeepCopy()
		ingress.Status.InitializeConditions()
		ingress.Status.ObservedGeneration = ingress.Generation
		ingress.Status.MarkNetworkConfigured()
		ingress.Status.MarkLoadBalancerReady(balancer, balancer)
		_, err := a.client.NetworkingV1alpha1().Ingresses(namespace).UpdateStatus(ctx, ingress, metav1.UpdateOptions{})
		// After a conflict the newer version is on its way, and queues the namespace again.
		if err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}

// servable reports whether every backend that gets traffic has an endpoint.
func (a *announcer) servable(ingress *v1alpha1.Ingress) bool {
	for _, rule := range ingress.Spec.Rules {
		for _, path := range paths(rule) {
			for _, split := range path.Splits {
				if split.Percent > 0 && len(a.backends.targets(split.IngressBackend)) == 0 {
					return false
				}
			}
		}
	}
	return true
}
