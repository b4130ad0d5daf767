package reports

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"
	"knative.dev/pkg/logging"
	"knative.dev/serving/pkg/autoscaler/metrics"

	"github.com/headroom-autoscaler/headroom/pkg/relay"
	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/source"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for end := time.Now().Add(30 * time.Second); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatal("Gave up waiting for " + what)
		}
	}
}

func readyPod(app, name, ip string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: wiring.ServingNamespace(), Name: name, Labels: map[string]string{wiring.AppLabel: app}},
		Status:     corev1.PodStatus{PodIP: ip, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
	}
}

// testRelay is a real relay, whose stock autoscaler never answers.
type testRelay struct {
	activators, feed string
	stop             context.CancelFunc
}

func startRelay(t *testing.T) testRelay {
	listen := func() net.Listener { return must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")) }
	fakeKPA := listen()
	config := relay.Config{Activators: listen(), Feed: listen(), Admin: listen(), Upstream: fakeKPA.Addr().String(), Logger: slog.New(slog.DiscardHandler)}
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := relay.Run(ctx, config); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(func() { fakeKPA.Close(); running.Wait() })
	return testRelay{config.Activators.Addr().String(), config.Feed.Addr().String(), stop}
}

func (r testRelay) connect(t *testing.T) *websocket.Conn {
	conn, _, err := websocket.DefaultDialer.Dial("ws://"+r.activators, nil) //nolint:bodyclose // The dialer closes it.
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		defer conn.Close()
		defer context.AfterFunc(t.Context(), func() { conn.Close() })()
		_, _, _ = conn.ReadMessage()
	}()
	return conn
}

func TestStreamFollowsRelaysAndActivators(t *testing.T) {
	relays := map[string]testRelay{"first": startRelay(t), "second": startRelay(t)}
	kube := fake.NewSimpleClientset(readyPod(wiring.Activator, "near", "127.0.0.1"), readyPod(wiring.Relay, "first", "10.0.1.1"))
	pods := kube.CoreV1().Pods(wiring.ServingNamespace())
	var hearing atomic.Pointer[Hearing]
	var report atomic.Value
	stream := start(logging.WithLogger(t.Context(), zap.NewNop().Sugar()), kube, Sink{
		Report: func(namespace, revision string, r observe.Report) {
			report.Store(fmt.Sprint(namespace, "/", revision, r))
		},
		Hearing: func(h Hearing) {
			if last := hearing.Swap(&h); last != nil && *last == h {
				t.Errorf("Told %+v twice", h)
			}
		},
	}, func(pod *corev1.Pod) string { return relays[pod.Name].feed }, func(context.Context, *corev1.Pod) source.ActivatorHealth { return source.HasNoSocket })
	await := func(links, ready int, unheard ...string) {
		t.Helper()
		want := Hearing{Ready: ready, Unheard: len(unheard)}
		eventually(t, fmt.Sprintf("%+v over %d links", want, links), func() bool {
			got := hearing.Load()
			return got != nil && *got == want && stream.Relays() == links && slices.Equal(stream.Unheard(), unheard)
		})
	}
	awaitReport := func(conn *websocket.Conn, revision string) {
		t.Helper()
		frame := must((&metrics.WireStatMessages{Messages: []*metrics.WireStatMessage{
			{Namespace: "shop", Name: revision, Stat: &metrics.Stat{PodName: "near", AverageConcurrentRequests: 2.5, RequestCount: 7}}}}).Marshal())
		if err := conn.WriteMessage(websocket.BinaryMessage, frame); err != nil {
			t.Fatal(err)
		}
		eventually(t, "the report of "+revision, func() bool { return report.Load() == "shop/"+revision+"{near 2.5 7}" })
	}

	await(1, 1, "near")
	conn := relays["first"].connect(t)
	await(1, 1)
	awaitReport(conn, "a")
	eventually(t, "the first relay's status", func() bool {
		status, _ := stream.Status(readyPod(wiring.Relay, "first", "10.0.1.1"))
		return len(status.Activators) == 1
	})
	if status, ok := stream.Status(readyPod(wiring.Relay, "second", "10.0.1.2")); ok {
		t.Errorf("A relay with no link has the status %+v", status)
	}

	must(pods.Create(t.Context(), readyPod(wiring.Relay, "second", "10.0.1.2"), metav1.CreateOptions{}))
	must(pods.Create(t.Context(), readyPod(wiring.Activator, "far", "10.0.0.2"), metav1.CreateOptions{}))
	await(2, 2, "far")

	relays["first"].stop()
	await(1, 2, "far", "near")
	conn = relays["second"].connect(t)
	await(1, 2, "far")
	awaitReport(conn, "b")

	if err := pods.Delete(t.Context(), "second", metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	await(0, 2, "far", "near")
	if got, want := stream.Counts(), (Counts{Frames: 2, Reports: 2}); got != want {
		t.Errorf("Counts = %+v, want %+v", got, want)
	}
}
