package relay

import (
	"net/netip"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
)

// peer is a pod or, with no namespace, an address.
type peer struct{ namespace, app string }

// admits follows the NetworkPolicy specification for a pod in Serving's namespace.
func admits(t *testing.T, policies []*networkingv1.NetworkPolicy, from peer, toApp string, port int32) bool {
	matches := func(selector *metav1.LabelSelector, key, value string) bool {
		s, err := metav1.LabelSelectorAsSelector(selector)
		if err != nil {
			t.Fatal(err)
		}
		return s.Matches(labels.Set{key: value})
	}
	isPeer := func(p networkingv1.NetworkPolicyPeer) bool {
		if p.IPBlock != nil {
			return from.namespace == "" && netip.MustParsePrefix(p.IPBlock.CIDR).Contains(netip.MustParseAddr(from.app))
		}
		inNamespace := from.namespace == serving
		if p.NamespaceSelector != nil {
			inNamespace = matches(p.NamespaceSelector, corev1.LabelMetadataName, from.namespace)
		}
		return inNamespace && (p.PodSelector == nil || matches(p.PodSelector, "app", from.app))
	}
	isPort := func(p networkingv1.NetworkPolicyPort) bool {
		return p.Port.IntVal <= port && port <= ptr.Deref(p.EndPort, p.Port.IntVal)
	}
	isolated := false
	for _, policy := range policies {
		if !matches(&policy.Spec.PodSelector, "app", toApp) {
			continue
		}
		isolated = true
		for _, rule := range policy.Spec.Ingress {
			if (len(rule.Ports) == 0 || slices.ContainsFunc(rule.Ports, isPort)) && (len(rule.From) == 0 || slices.ContainsFunc(rule.From, isPeer)) {
				return true
			}
		}
	}
	return !isolated
}

func TestWhoThePoliciesAdmit(t *testing.T) {
	var (
		activator  = peer{serving, "activator"}
		autoscaler = peer{serving, "autoscaler"}
		relay      = peer{serving, "headroom-relay"}
		controller = peer{"headroom-system", "headroom-controller"}
		// The kubelet, as Istio's ambient mode shows it.
		probe, probe6 = peer{"", "169.254.7.127"}, peer{"", "fd16:9254:7127:1337:ffff:ffff:ffff:ffff"}
	)
	everyone := []peer{activator, autoscaler, relay, controller, probe, probe6, {"headroom-system", "headroom-webhook"}, {"monitoring", "prometheus"},
		{"tenant", "activator"}, {"tenant", "autoscaler"}, {"tenant", "headroom-relay"}, {"tenant", "headroom-controller"}}
	policies := []*networkingv1.NetworkPolicy{testSettings().relayPolicy(), testSettings().upstreamPolicy()}
	for _, test := range []struct {
		app  string
		port int32
		want []peer
	}{
		{wiring.Relay, 8080, []peer{activator}},
		{wiring.Relay, 8081, []peer{controller}},
		{wiring.Autoscaler, 8080, []peer{activator, autoscaler, relay, probe, probe6}},
		{wiring.Relay, 9090, everyone},
		{wiring.Relay, 8008, everyone},
		{wiring.Relay, 9091, everyone},
		{wiring.Autoscaler, 9090, everyone},
		{wiring.Autoscaler, 8008, everyone},
		{wiring.Autoscaler, 15008, everyone},
		{wiring.Autoscaler, 15020, everyone},
		{wiring.Autoscaler, 8444, everyone},
		{wiring.Autoscaler, 4143, everyone},
		{wiring.Autoscaler, 8079, everyone},
		{wiring.Autoscaler, 8081, everyone},
		{wiring.Relay, 15008, everyone},
		{wiring.Relay, 8082, everyone},
		{wiring.Activator, 8012, everyone},
	} {
		got := slices.DeleteFunc(slices.Clone(everyone), func(from peer) bool { return !admits(t, policies, from, test.app, test.port) })
		if diff := cmp.Diff(test.want, got, cmp.AllowUnexported(peer{})); diff != "" {
			t.Errorf("Admitted to %s:%d (-want +got): %s", test.app, test.port, diff)
		}
	}
}
