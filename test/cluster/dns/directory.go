package main

import (
	"net/netip"
	"strings"

	corev1 "k8s.io/api/core/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
)

// directory finds what stands behind a Service.
type directory struct {
	services  corelisters.ServiceLister
	endpoints corelisters.EndpointsLister
}

// lookup returns the addresses of a name such as "shop.default.svc.cluster.local.", and whether it exists.
func (d directory) lookup(host string) ([]netip.Addr, bool) {
	service := d.service(host)
	// A Route's Service is another name for the ingress's. Until the Route is ready it names itself, so one step is all.
	if service != nil && service.Spec.Type == corev1.ServiceTypeExternalName {
		service = d.service(service.Spec.ExternalName)
	}
	if service == nil {
		return nil, false
	}
	if clusterIP, err := netip.ParseAddr(service.Spec.ClusterIP); err == nil {
		return []netip.Addr{clusterIP}, true
	}
	endpoints, err := d.endpoints.Endpoints(service.Namespace).Get(service.Name)
	if err != nil {
		return nil, false
	}
	var addresses []netip.Addr
	for _, subset := range endpoints.Subsets {
		for _, ready := range subset.Addresses {
			if address, err := netip.ParseAddr(ready.IP); err == nil {
				addresses = append(addresses, address)
			}
		}
	}
	return addresses, len(addresses) > 0
}

// service returns nil for a name that is no Service's.
func (d directory) service(host string) *corev1.Service {
	host, inCluster := strings.CutSuffix(strings.TrimSuffix(strings.ToLower(host), "."), ".svc.cluster.local")
	name, namespace, _ := strings.Cut(host, ".")
	service, err := d.services.Services(namespace).Get(name)
	if !inCluster || err != nil {
		return nil
	}
	return service
}
