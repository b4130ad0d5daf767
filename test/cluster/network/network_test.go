package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/net/dns/dnsmessage"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"knative.dev/networking/pkg/apis/networking/v1alpha1"
)

type fakeService struct {
	name, clusterIP string
	ready           []string
	port            int32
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
		subset := corev1.EndpointSubset{
			NotReadyAddresses: []corev1.EndpointAddress{{IP: "127.0.0.99"}},
			Ports:             []corev1.EndpointPort{{Name: "https", Port: 1}, {Name: "http", Port: fake.port}},
		}
		for _, ip := range fake.ready {
			subset.Addresses = append(subset.Addresses, corev1.EndpointAddress{IP: ip})
		}
		must(t, endpoints.Add(&corev1.Endpoints{ObjectMeta: meta, Subsets: []corev1.EndpointSubset{subset}}))
		must(t, services.Add(&corev1.Service{ObjectMeta: meta, Spec: corev1.ServiceSpec{
			ClusterIP: fake.clusterIP, Ports: []corev1.ServicePort{{Name: "https", Port: 443}, {Name: "http", Port: 80}},
		}}))
	}
	return directory{services: corelisters.NewServiceLister(services), endpoints: corelisters.NewEndpointsLister(endpoints)}
}

func newIngress(host, service string) *v1alpha1.Ingress {
	return &v1alpha1.Ingress{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: host},
		Spec: v1alpha1.IngressSpec{Rules: []v1alpha1.IngressRule{{
			Hosts: []string{host},
			HTTP: &v1alpha1.HTTPIngressRuleValue{Paths: []v1alpha1.HTTPIngressPath{{Splits: []v1alpha1.IngressBackendSplit{{
				IngressBackend: v1alpha1.IngressBackend{ServiceNamespace: "shop", ServiceName: service, ServicePort: intstr.FromInt32(80)},
				Percent:        100,
				AppendHeaders:  map[string]string{"Knative-Serving-Revision": service},
			}}}}},
		}}},
	}
}

func TestDNS(t *testing.T) {
	names := newDirectory(t,
		fakeService{name: "web", clusterIP: "10.96.0.7", ready: []string{"10.99.0.2"}},
		fakeService{name: "peers", clusterIP: "None", ready: []string{"10.99.0.3", "10.99.0.4"}},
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

func TestIngressServesWhatItAnnounces(t *testing.T) {
	pod := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Host+" as "+r.Header.Get("Knative-Serving-Revision"))
	}))
	defer pod.Close()
	address := netip.MustParseAddrPort(pod.Listener.Addr().String())
	backends := newDirectory(t,
		fakeService{name: "web-1", ready: []string{address.Addr().String()}, port: int32(address.Port())},
		fakeService{name: "starting-1"})

	for _, test := range []struct {
		service, host string
		servable      bool
		want          string
	}{
		{"web-1", "web.test", true, "200 web.test as web-1"},
		{"web-1", "web.test:80", true, "200 web.test:80 as web-1"},
		{"web-1", "other.test", true, "404 ingress: no route for this host"},
		{"starting-1", "web.test", false, "503 ingress: no ready endpoint for starting-1"},
		{"absent-1", "web.test", false, "503 ingress: no ready endpoint for absent-1"},
	} {
		ingress := newIngress("web.test", test.service)
		if got := (&announcer{backends: backends}).servable(ingress); got != test.servable {
			t.Errorf("servable with backend %s = %t, want %t", test.service, got, test.servable)
		}
		ingresses := cache.NewIndexer(cache.MetaNamespaceKeyFunc, hostIndexers)
		must(t, ingresses.Add(ingress))
		response := httptest.NewRecorder()
		newProxy(ingresses, backends).ServeHTTP(response, httptest.NewRequest(http.MethodGet, "http://"+test.host, nil))
		if got := fmt.Sprint(response.Code, " ", strings.TrimSpace(response.Body.String())); got != test.want {
			t.Errorf("%s with backend %s: got %q, want %q", test.host, test.service, got, test.want)
		}
	}
}

func TestSplitsGetTheirShares(t *testing.T) {
	splits := []v1alpha1.IngressBackendSplit{{Percent: 0}, {Percent: 90}, {Percent: 10}}
	got := map[int]int{}
	for point := range 100 {
		got[pickSplit(splits, point).Percent]++
	}
	if diff := cmp.Diff(map[int]int{90: 90, 10: 10}, got); diff != "" {
		t.Errorf("points by percent (-want +got):\n%s", diff)
	}
}

func TestRequestsSpreadOverTargets(t *testing.T) {
	p := newProxy(nil, directory{})
	for range 6 {
		p.acquire([]string{"a", "b", "c"})
	}
	if diff := cmp.Diff(map[string]int{"a": 2, "b": 2, "c": 2}, p.inFlight); diff != "" {
		t.Errorf("in flight (-want +got):\n%s", diff)
	}
}
