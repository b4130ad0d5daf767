package attach

import (
	"net"
	"net/netip"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-autoscaler/headroom/pkg/internal/podstate"
)

// Pods are the two ends of the report path.
type Pods struct {
	// Activators and Relays have an address and have not ended. They may be
	// starting or terminating: both kinds hold connections then.
	Activators, Relays []*corev1.Pod
}

// Sort picks the activators and relays out of the pods of Serving's namespace.
func Sort(pods []*corev1.Pod) Pods {
	var sorted Pods
	for _, pod := range pods {
		if pod.Status.PodIP == "" || podstate.Finished(pod) {
			continue
		}
		switch pod.Labels[AppLabel] {
		case Activator:
			sorted.Activators = append(sorted.Activators, pod)
		case Relay:
			sorted.Relays = append(sorted.Relays, pod)
		}
	}
	return sorted
}

// FeedAddress is the host and port of a relay pod's feed.
func FeedAddress(relay *corev1.Pod) string {
	return net.JoinHostPort(relay.Status.PodIP, strconv.Itoa(FeedPort))
}

// Audit compares the activators with the connections that the relays hold.
type Audit struct {
	// Ready activators exist, and Unheard of them have no connection.
	Ready, Unheard int
	// Suspects are the unheard activators' names, in order. Where a mesh or NAT
	// hides addresses it also holds those that cannot be told from them.
	Suspects []string
}

// Audit says which of the ready activators have none of the connections.
func (p Pods) Audit(connections []netip.Addr) Audit {
	return p.audit(connections, podstate.Ready)
}

// Unconnected counts the activators, ready or still starting, that have none of the connections.
func (p Pods) Unconnected(connections []netip.Addr) int {
	return p.audit(connections, func(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil }).Unheard
}

// audit matches connections to activators by address. A connection from an
// address that no activator has came through a sidecar or NAT, and stands for
// any one activator.
func (p Pods) audit(connections []netip.Addr, counts func(*corev1.Pod) bool) Audit {
	var audit Audit
	anonymous := slices.Clone(connections)
	for _, pod := range p.Activators {
		before := len(anonymous)
		anonymous = slices.DeleteFunc(anonymous, func(addr netip.Addr) bool { return hasAddress(pod, addr) })
		if !counts(pod) {
			continue
		}
		audit.Ready++
		if len(anonymous) == before {
			audit.Suspects = append(audit.Suspects, pod.Name)
		}
	}
	if audit.Unheard = max(0, len(audit.Suspects)-len(anonymous)); audit.Unheard == 0 {
		audit.Suspects = nil
	}
	slices.Sort(audit.Suspects)
	return audit
}

func hasAddress(pod *corev1.Pod, addr netip.Addr) bool {
	is := func(ip corev1.PodIP) bool {
		own, err := netip.ParseAddr(ip.IP)
		return err == nil && own == addr
	}
	return is(corev1.PodIP{IP: pod.Status.PodIP}) || slices.ContainsFunc(pod.Status.PodIPs, is)
}
