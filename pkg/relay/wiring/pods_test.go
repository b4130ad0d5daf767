package wiring

import (
	"net/netip"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func pod(app, name string, ready corev1.ConditionStatus, ips ...string) *corev1.Pod {
	p := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "serving", Name: name, Labels: map[string]string{AppLabel: app}},
		Status:     corev1.PodStatus{PodIP: ips[0], Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}},
	}
	for _, ip := range ips {
		p.Status.PodIPs = append(p.Status.PodIPs, corev1.PodIP{IP: ip})
	}
	return p
}

func TestAudit(t *testing.T) {
	leaving, evicted := pod(Activator, "leaving", "True", "10.0.0.4"), pod(Activator, "evicted", "True", "10.0.0.5")
	leaving.DeletionTimestamp, evicted.Status.Phase = &metav1.Time{}, corev1.PodFailed
	pods := Sort([]*corev1.Pod{
		pod(Activator, "b", "True", "10.0.0.2", "fd00::2"), pod(Activator, "a", "True", "10.0.0.1"),
		pod(Activator, "starting", "False", "10.0.0.3"), leaving, evicted, pod(Relay, "relay", "True", "10.0.1.1"),
	})
	for name, test := range map[string]struct {
		connections []string
		want        Audit
	}{
		"none":                           {nil, Audit{2, 2, []string{"a", "b"}}},
		"both":                           {[]string{"10.0.0.1", "10.0.0.2"}, Audit{Ready: 2}},
		"one by its second address":      {[]string{"10.0.0.1", "fd00::2"}, Audit{Ready: 2}},
		"one twice":                      {[]string{"10.0.0.1", "10.0.0.1"}, Audit{2, 1, []string{"b"}}},
		"unready ones stand for nobody":  {[]string{"10.0.0.1", "10.0.0.3", "10.0.0.4"}, Audit{2, 1, []string{"b"}}},
		"both through a sidecar":         {[]string{"127.0.0.6", "127.0.0.6"}, Audit{Ready: 2}},
		"one of two through a sidecar":   {[]string{"127.0.0.6"}, Audit{2, 1, []string{"a", "b"}}},
		"one direct and one through NAT": {[]string{"10.0.0.2", "192.168.0.9"}, Audit{Ready: 2}},
	} {
		var connections []netip.Addr
		for _, address := range test.connections {
			connections = append(connections, netip.MustParseAddr(address))
		}
		if diff := cmp.Diff(test.want, pods.Audit(connections)); diff != "" {
			t.Errorf("%s (-want +got): %s", name, diff)
		}
	}
}

func TestAnUnreadyActivatorIsUnheardWhileItMayHoldRequests(t *testing.T) {
	at := func(second int64) metav1.Time { return metav1.NewTime(time.Unix(second, 0)) }
	running := func(since int64) corev1.ContainerState {
		return corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: at(since)}}
	}
	for name, test := range map[string]struct {
		// The containers have been as ready as this since second 100.
		ready           corev1.ConditionStatus
		state           corev1.ContainerState
		deleted, isOnly bool
		unheard         int
	}{
		"it hangs":                 {ready: "False", state: running(10), unheard: 1},
		"it hangs, and is deleted": {ready: "False", state: running(10), deleted: true},
		"it has crashed":           {ready: "False", state: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{}}},
		"it has been restarted":    {ready: "False", state: running(200)},
		"it has never been ready":  {ready: "False", state: running(100)},
		"nor has any other":        {ready: "False", state: running(100), isOnly: true, unheard: 1},
		"its node is lost":         {ready: "True", state: running(10)},
	} {
		unready := pod(Activator, "unready", "False", "10.0.0.2")
		unready.Status.Conditions = append(unready.Status.Conditions, corev1.PodCondition{Type: corev1.ContainersReady, Status: test.ready, LastTransitionTime: at(100)})
		unready.Status.ContainerStatuses = []corev1.ContainerStatus{{State: test.state}}
		if test.deleted {
			unready.DeletionTimestamp = &metav1.Time{}
		}
		pods, connections := []*corev1.Pod{unready}, []netip.Addr{}
		if !test.isOnly {
			pods, connections = append(pods, pod(Activator, "well", "True", "10.0.0.1")), append(connections, netip.MustParseAddr("10.0.0.1"))
		}
		if got := Sort(pods).Audit(connections); got.Unheard != test.unheard {
			t.Errorf("%s: %+v, want %d unheard", name, got, test.unheard)
		}
		if got := Sort(pods).Audit(append(connections, netip.MustParseAddr("10.0.0.2"))); got.Unheard != 0 {
			t.Errorf("%s, but it is connected: %+v", name, got)
		}
	}
}
