package relay

import (
	"math"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
)

// controllerApp is the controller pods' app label.
const controllerApp = "headroom-controller"

// knownPorts are named one by one for network plug-ins that ignore the end of a range: ours,
// OpenShift's metrics proxy, Istio's ambient tunnel, and its sidecar's metrics and probes.
var knownPorts = []int32{metricsPort, profilingPort, adminPort, 8444, 15008, 15020, 15021, 15090}

// ambientProbes are the addresses from which the kubelet's probes seem to come under Istio's ambient mode.
var ambientProbes = []networkingv1.NetworkPolicyPeer{
	{IPBlock: &networkingv1.IPBlock{CIDR: "169.254.7.127/32"}},
	{IPBlock: &networkingv1.IPBlock{CIDR: "fd16:9254:7127:1337:ffff:ffff:ffff:ffff/128"}},
}

// relayPolicy lets only activators report and only controllers listen. Reports
// carry no proof of their origin, so this is all that stops a forgery.
func (s settings) relayPolicy() *networkingv1.NetworkPolicy {
	controllers := networkingv1.NetworkPolicyPeer{
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: s.ownNamespace}},
		PodSelector:       selectApp(controllerApp),
	}
	return s.policy(wiring.Relay, wiring.Relay,
		networkingv1.NetworkPolicyIngressRule{Ports: tcp(websocketPort), From: neighbours(wiring.Activator)},
		networkingv1.NetworkPolicyIngressRule{Ports: tcp(wiring.FeedPort), From: []networkingv1.NetworkPolicyPeer{controllers}},
		openOutside(websocketPort, wiring.FeedPort))
}

// upstreamPolicy admits the relay to the stock autoscaler. It also admits the
// activators, for whenever the relay is out of the path, the stock autoscaler's
// replicas, which forward reports to each other, and its probes, which use the same port.
func (s settings) upstreamPolicy() *networkingv1.NetworkPolicy {
	reporters := neighbours(wiring.Relay, wiring.Activator, wiring.Autoscaler)
	return s.policy(wiring.Upstream, wiring.Autoscaler,
		networkingv1.NetworkPolicyIngressRule{Ports: tcp(websocketPort), From: append(reporters, ambientProbes...)},
		openOutside(websocketPort, websocketPort))
}

// openOutside admits anyone to every TCP port but those from first to last. A policy
// closes whatever it does not name, and meshes and platforms add ports of their own.
func openOutside(first, last int32) networkingv1.NetworkPolicyIngressRule {
	ranges := tcp(1, last+1)
	ranges[0].EndPort, ranges[1].EndPort = ptr.To(first-1), ptr.To[int32](math.MaxUint16)
	return networkingv1.NetworkPolicyIngressRule{Ports: append(ranges, tcp(knownPorts...)...)}
}

func (s settings) policy(name, app string, rules ...networkingv1.NetworkPolicyIngressRule) *networkingv1.NetworkPolicy {
	return &networkingv1.NetworkPolicy{
		TypeMeta:   metav1.TypeMeta{APIVersion: "networking.k8s.io/v1", Kind: "NetworkPolicy"},
		ObjectMeta: s.meta(name),
		Spec: networkingv1.NetworkPolicySpec{
			PodSelector: *selectApp(app),
			PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress},
			Ingress:     rules,
		},
	}
}

// neighbours are pods in Serving's namespace only: a tenant can copy a label, but not a namespace.
func neighbours(apps ...string) []networkingv1.NetworkPolicyPeer {
	peers := make([]networkingv1.NetworkPolicyPeer, len(apps))
	for i, app := range apps {
		peers[i].PodSelector = selectApp(app)
	}
	return peers
}

func tcp(numbers ...int32) []networkingv1.NetworkPolicyPort {
	ports := make([]networkingv1.NetworkPolicyPort, len(numbers))
	for i, number := range numbers {
		ports[i] = networkingv1.NetworkPolicyPort{Protocol: ptr.To(corev1.ProtocolTCP), Port: ptr.To(intstr.FromInt32(number))}
	}
	return ports
}
