package relay

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/headroom-autoscaler/headroom/pkg/internal/attach"
)

// controllerApp is the controller pods' app label.
const controllerApp = "headroom-controller"

// relayPolicy lets only activators report and only controllers listen. Reports
// carry no proof of their origin, so this is all that stops a forgery. The
// monitoring ports stay as open as the stock autoscaler's were.
func (s settings) relayPolicy() *networkingv1.NetworkPolicy {
	controllers := networkingv1.NetworkPolicyPeer{
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: s.ownNamespace}},
		PodSelector:       selectApp(controllerApp),
	}
	return s.policy(attach.Relay, attach.Relay,
		networkingv1.NetworkPolicyIngressRule{Ports: tcp(websocketPort), From: neighbours(attach.Activator)},
		networkingv1.NetworkPolicyIngressRule{Ports: tcp(attach.FeedPort), From: []networkingv1.NetworkPolicyPeer{controllers}},
		networkingv1.NetworkPolicyIngressRule{Ports: tcp(metricsPort, profilingPort, adminPort)})
}

// stockPolicy admits the relay to the stock autoscaler. It also admits the
// activators, for whenever the relay is out of the path, and the stock
// autoscaler's replicas, which forward reports to each other.
func (s settings) stockPolicy() *networkingv1.NetworkPolicy {
	return s.policy(attach.Stock, attach.Autoscaler,
		networkingv1.NetworkPolicyIngressRule{Ports: tcp(websocketPort), From: neighbours(attach.Relay, attach.Activator, attach.Autoscaler)},
		networkingv1.NetworkPolicyIngressRule{Ports: tcp(metricsPort, profilingPort)})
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
