package main

import (
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	"knative.dev/networking/pkg/apis/networking/v1alpha1"
)

// directory finds what stands behind a Service. It reads Endpoints, which Serving writes itself;
// their EndpointSlices are only a later copy.
type directory struct {
	services  corelisters.ServiceLister
	endpoints corelisters.EndpointsLister
}

// lookup returns the addresses of a name such as "shop.default.svc.cluster.local.", and whether it exists.
func (d directory) lookup(host string) ([]netip.Addr, bool) {
	host, inCluster := strings.CutSuffix(strings.ToLower(host), ".svc.cluster.local.")
	name, namespace, _ := strings.Cut(host, ".")
	service, err := d.services.Services(namespace).Get(name)
	if !inCluster || err != nil {
		return nil, false
	}
	if clusterIP, err := netip.ParseAddr(service.Spec.ClusterIP); err == nil {
		return []netip.Addr{clusterIP}, true
	}
	endpoints, err := d.endpoints.Endpoints(namespace).Get(name)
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

// targets returns the host:port of each ready endpoint of a backend.
func (d directory) targets(backend v1alpha1.IngressBackend) []string {
	service, err := d.services.Services(backend.ServiceNamespace).Get(backend.ServiceName)
	if err != nil {
		return nil
	}
	i := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool {
		return p.Port == backend.ServicePort.IntVal || p.Name == backend.ServicePort.String()
	})
	endpoints, err := d.endpoints.Endpoints(backend.ServiceNamespace).Get(backend.ServiceName)
	if i < 0 || err != nil {
		return nil
	}
	var targets []string
	for _, subset := range endpoints.Subsets {
		for _, port := range subset.Ports {
			if port.Name != service.Spec.Ports[i].Name {
				continue
			}
			for _, ready := range subset.Addresses {
				targets = append(targets, net.JoinHostPort(ready.IP, strconv.Itoa(int(port.Port))))
			}
		}
	}
	return targets
}
