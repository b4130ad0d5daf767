package relay

import (
	"context"
	"net/netip"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-autoscaler/headroom/pkg/relay/attachment"
	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
	"github.com/headroom-autoscaler/headroom/pkg/source"
)

func TestWhoseConnectionsCount(t *testing.T) {
	const leaving, sidecar = "10.0.0.1", "127.0.0.6"
	for name, test := range map[string]struct {
		socket      string
		connections []string
		want        attachment.Activators
	}{
		"through a sidecar":                   {wiring.Relay, []string{sidecar}, attachment.Activators{Connected: 1}},
		"a sidecar's stands for none cut off": {"", []string{sidecar}, attachment.Activators{CutOff: 1}},
		"nor does that of one that leaves":    {"", []string{leaving}, attachment.Activators{CutOff: 1}},
		"on the stock autoscaler":             {wiring.Autoscaler, []string{leaving}, attachment.Activators{Direct: 1}},
	} {
		w := newWorld(t)
		w.addActivator()
		w.activators[1].socket = test.socket
		pods := wiring.SortList(w.pods())
		pods.Activators[0].DeletionTimestamp = &metav1.Time{}
		var connections []netip.Addr
		for _, address := range test.connections {
			connections = append(connections, netip.MustParseAddr(address))
		}
		if got := w.r.surveyActivators(t.Context(), pods, connections); got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}

func TestOnlyARelayThatIsNotHeardIsDialled(t *testing.T) {
	heard, silent := &corev1.Pod{}, &corev1.Pod{}
	s := surveyor{askRelay: func(_ context.Context, pod *corev1.Pod) (source.RelayStatus, error) {
		if pod == heard {
			t.Error("a relay was dialled, though its heartbeat is heard")
		}
		return source.RelayStatus{}, context.DeadlineExceeded
	}}.overhearing(func(pod *corev1.Pod) (source.RelayStatus, bool) {
		return source.RelayStatus{UpstreamDown: true, UptimeMillis: time.Hour.Milliseconds()}, pod == heard
	})
	pods := []*corev1.Pod{heard, silent}
	want := attachment.Relays{Ready: 2, Answering: 1, Isolated: 1, Silent: 1}
	if got, _ := s.surveyRelays(t.Context(), pods, pods); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
