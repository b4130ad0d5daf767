package wiring

import (
	"net"
	"net/netip"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"knative.dev/serving/pkg/networking"

	"github.com/headroom-autoscaler/headroom/pkg/source/podstate"
)

// Pods are those on the report path. They have an address and have not ended.
// They may be starting or terminating, as they hold connections then too.
type Pods struct {
	Activators, Relays, Autoscalers []*corev1.Pod
}

// Sort picks them out of the pods of Serving's namespace.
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
		case Autoscaler:
			sorted.Autoscalers = append(sorted.Autoscalers, pod)
		}
	}
	return sorted
}

// SortList is Sort for the answer to a request.
func SortList(list *corev1.PodList) Pods {
	pods := make([]*corev1.Pod, len(list.Items))
	for i := range list.Items {
		pods[i] = &list.Items[i]
	}
	return Sort(pods)
}

// ReadyRelays are the endpoints that Serving's autoscaler Service has, or would have, when attached.
func (p Pods) ReadyRelays(service *corev1.Service) []*corev1.Pod {
	selector := labels.SelectorFromSet(SelectorFor(service, Relay))
	return slices.DeleteFunc(slices.Clone(p.Relays), func(pod *corev1.Pod) bool {
		return !podstate.Ready(pod) || !selector.Matches(labels.Set(pod.Labels))
	})
}

// FeedAddress is the host and port of a relay pod's feed.
func FeedAddress(relay *corev1.Pod) string {
	return net.JoinHostPort(relay.Status.PodIP, strconv.Itoa(FeedPort))
}

// Audit compares the activators with the connections that the relays hold.
type Audit struct {
	// Ready activators exist. Unheard ones may hold requests, and have no connection.
	Ready, Unheard int
	// Suspects are the unheard activators' names, in order. Where a mesh or NAT
	// hides addresses it also holds those that cannot be told from them.
	Suspects []string
}

// Audit says which of the activators that may hold requests have none of the connections.
// If none is ready, they all count: nothing else could tell of a request.
func (p Pods) Audit(connections []netip.Addr) Audit {
	var audit Audit
	matched, anonymous := p.Match(connections)
	for _, pod := range p.Activators {
		if podstate.Ready(pod) {
			audit.Ready++
		}
	}
	for _, pod := range p.Activators {
		if !matched[pod] && (podstate.Ready(pod) || turnedUnready(pod) || audit.Ready == 0) {
			audit.Suspects = append(audit.Suspects, pod.Name)
		}
	}
	if audit.Unheard = max(0, len(audit.Suspects)-anonymous); audit.Unheard == 0 {
		audit.Suspects = nil
	}
	slices.Sort(audit.Suspects)
	return audit
}

// turnedUnready reports whether a pod was ready, and its processes still run: it gets no new
// requests, but keeps those that it has. That ends when it is restarted for its liveness, or deleted.
// Only the kubelet writes ContainersReady, so a pod whose node is lost does not count.
func turnedUnready(pod *corev1.Pod) bool {
	unready := podstate.Condition(pod, corev1.ContainersReady, corev1.ConditionFalse)
	statuses := pod.Status.ContainerStatuses
	if unready == nil || pod.DeletionTimestamp != nil || len(statuses) == 0 {
		return false
	}
	return !slices.ContainsFunc(statuses, func(s corev1.ContainerStatus) bool {
		return s.State.Running == nil || !s.State.Running.StartedAt.Before(&unready.LastTransitionTime)
	})
}

// ActivatorAddress is the host and port of an activator's health check.
func ActivatorAddress(activator *corev1.Pod) string {
	return net.JoinHostPort(activator.Status.PodIP, strconv.Itoa(networking.BackendHTTPPort))
}

// Match finds the activators that have a connection, by address. An anonymous connection, from
// an address that no activator has, came through a sidecar or NAT, and stands for any one activator.
func (p Pods) Match(connections []netip.Addr) (matched map[*corev1.Pod]bool, anonymous int) {
	matched = map[*corev1.Pod]bool{}
	for _, addr := range connections {
		if i := slices.IndexFunc(p.Activators, func(pod *corev1.Pod) bool { return hasAddress(pod, addr) }); i >= 0 {
			matched[p.Activators[i]] = true
		} else {
			anonymous++
		}
	}
	return matched, anonymous
}

func hasAddress(pod *corev1.Pod, addr netip.Addr) bool {
	is := func(ip corev1.PodIP) bool {
		own, err := netip.ParseAddr(ip.IP)
		return err == nil && own == addr
	}
	return is(corev1.PodIP{IP: pod.Status.PodIP}) || slices.ContainsFunc(pod.Status.PodIPs, is)
}
