package main

import (
	"net/netip"
	"testing"

	"golang.org/x/net/dns/dnsmessage"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
)

type fakeService struct {
	name, clusterIP, alias string
	ready                  []string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newDirectory(t *testing.T, fakes ...fakeService) directory {
	t.Helper()
	services, endpoints := cache.NewIndexer(cache.MetaNamespaceKeyFunc, nil), cache.NewIndexer(cache.MetaNamespaceKeyFunc, nil)
	for _, fake := range fakes {
		meta := metav1.ObjectMeta{Namespace: "shop", Name: fake.name}
		subset := corev1.EndpointSubset{NotReadyAddresses: []corev1.EndpointAddress{{IP: "127.0.0.99"}}}
		for _, ip := range fake.ready {
			subset.Addresses = append(subset.Addresses, corev1.EndpointAddress{IP: ip})
		}
		must(t, endpoints.Add(&corev1.Endpoints{ObjectMeta: meta, Subsets: []corev1.EndpointSubset{subset}}))
		spec := corev1.ServiceSpec{ClusterIP: fake.clusterIP}
		if fake.alias != "" {
			spec = corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: fake.alias}
		}
		must(t, services.Add(&corev1.Service{ObjectMeta: meta, Spec: spec}))
	}
	return directory{services: corelisters.NewServiceLister(services), endpoints: corelisters.NewEndpointsLister(endpoints)}
}

func TestDNS(t *testing.T) {
	names := newDirectory(t,
		fakeService{name: "web", clusterIP: "10.96.0.7", ready: []string{"10.99.0.2"}},
		fakeService{name: "peers", clusterIP: "None", ready: []string{"10.99.0.3", "10.99.0.4"}},
		fakeService{name: "route", alias: "web.shop.svc.cluster.local"},
		fakeService{name: "unready", alias: "unready.shop.svc.cluster.local"},
		fakeService{name: "outside", alias: "example.com"},
		fakeService{name: "empty", clusterIP: "None"})
	for _, test := range []struct {
		name string
		kind dnsmessage.Type
		want string
	}{
		{"web.shop.svc.cluster.local.", dnsmessage.TypeA, "RCodeSuccess 10.96.0.7"},
		{"WEB.Shop.svc.cluster.local.", dnsmessage.TypeA, "RCodeSuccess 10.96.0.7"},
		{"web.shop.svc.cluster.local.", dnsmessage.TypeAAAA, "RCodeSuccess"},
		{"peers.shop.svc.cluster.local.", dnsmessage.TypeA, "RCodeSuccess 10.99.0.3 10.99.0.4"},
		{"route.shop.svc.cluster.local.", dnsmessage.TypeA, "RCodeSuccess 10.96.0.7"},
		{"unready.shop.svc.cluster.local.", dnsmessage.TypeA, "RCodeNameError"},
		{"outside.shop.svc.cluster.local.", dnsmessage.TypeA, "RCodeNameError"},
		{"empty.shop.svc.cluster.local.", dnsmessage.TypeA, "RCodeNameError"},
		{"web.shop.svc.cluster.local.shop.svc.cluster.local.", dnsmessage.TypeA, "RCodeNameError"},
		{"web.shop.", dnsmessage.TypeA, "RCodeNameError"},
	} {
		message := dnsmessage.Message{Questions: []dnsmessage.Question{
			{Name: dnsmessage.MustNewName(test.name), Type: test.kind, Class: dnsmessage.ClassINET},
		}}
		query, err := message.Pack()
		must(t, err)
		reply, err := answer(query, names)
		must(t, err)
		must(t, message.Unpack(reply))
		got := message.RCode.String()
		for _, record := range message.Answers {
			got += " " + netip.AddrFrom4(record.Body.(*dnsmessage.AResource).A).String()
		}
		if got != test.want {
			t.Errorf("%s %s: got %q, want %q", test.kind, test.name, got, test.want)
		}
	}
}
