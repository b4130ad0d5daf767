//go:build e2e

package bench

import (
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/gorilla/websocket"
	"k8s.io/apimachinery/pkg/types"
	"knative.dev/serving/pkg/autoscaler/metrics"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

// dial opens a websocket until the test ends, and passes each binary message to receive.
func dial(r *rig.Rig, url string, protocols []string, receive func([]byte)) *websocket.Conn {
	dialer := websocket.Dialer{Subprotocols: protocols, HandshakeTimeout: 10 * time.Second}
	conn, _, err := dialer.DialContext(r.Ctx, url, nil)
	r.Must(err)
	r.T.Cleanup(func() { _ = conn.Close() })
	go func() {
		for kind, data, err := conn.ReadMessage(); err == nil; kind, data, err = conn.ReadMessage() {
			if kind == websocket.BinaryMessage {
				receive(data)
			}
		}
	}()
	return conn
}

// tap notes when the real activator's reports leave the relays.
type tap struct {
	rig *rig.Rig

	mu      sync.Mutex
	reports map[string][]heard
	// beat is when the newest periodic report came.
	beat time.Time
}

type heard struct {
	at   time.Time
	stat *metrics.Stat
}

func (h heard) announces() bool {
	return h.stat.AverageConcurrentRequests == 1 && h.stat.RequestCount == 1
}

func newTap(r *rig.Rig) *tap {
	t := &tap{rig: r, reports: map[string][]heard{}}
	for _, pod := range relayPart.pods(r) {
		dial(r, "ws://"+net.JoinHostPort(pod.Status.PodIP, "8081")+"/feed", []string{"v1.feed.scaling.headroom.dev"}, t.receive)
	}
	return t
}

func (t *tap) receive(data []byte) {
	at := time.Now()
	var frame metrics.WireStatMessages
	if frame.Unmarshal(data) != nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, m := range frame.Messages {
		if h := (heard{at, m.Stat}); m.Namespace == t.rig.Namespace {
			t.reports[m.Name] = append(t.reports[m.Name], h)
			if !h.announces() {
				t.beat = at
			}
		}
	}
}

// until returns the time until the activator's cycle is next at a phase.
func (t *tap) until(phase time.Duration) (wait time.Duration) {
	t.rig.Eventually("the activator's cycle", func() error {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.beat.IsZero() {
			return errors.New("it has sent no report")
		}
		wait = (time.Second + phase - time.Since(t.beat)%time.Second) % time.Second
		return nil
	})
	return wait
}

// shown returns when the first report since a time came that shows a number of held requests: by its
// mean concurrency, or from zero, where no request can have ended, by its count of arrivals.
func (t *tap) shown(revision string, since time.Time, requests int) (at time.Time) {
	t.rig.Eventually("a report of the load", func() error {
		t.mu.Lock()
		defer t.mu.Unlock()
		// An activator announces a first request, and leaves it out of its next report.
		announced := 0.0
		for _, h := range t.reports[revision] {
			if at = h.at; at.Before(since) {
				continue
			}
			if max(h.stat.AverageConcurrentRequests, announced*h.stat.RequestCount)+announced > float64(requests-1) {
				return nil
			}
			if announced = 0; h.announces() {
				announced = 1
			}
		}
		return fmt.Errorf("none of %d shows %d requests", len(t.reports[revision]), requests)
	})
	return at
}

// activator sends the frames that a real one would.
type activator struct {
	rig *rig.Rig

	mu   sync.Mutex
	conn *websocket.Conn
	// loads is the requests in flight, for each Revision that has any.
	loads map[types.NamespacedName]load
}

// load is requests in flight, and arrivals in a second.
type load struct{ concurrency, requests float64 }

// newActivator reports to the relay for Headroom, and past it for the KPA, which has none of its own.
func newActivator(r *rig.Rig, c class) *activator {
	service := map[class]string{headroom: "autoscaler", kpa: "headroom-stock-autoscaler"}[c]
	a := &activator{rig: r, loads: map[types.NamespacedName]load{}}
	a.conn = dial(r, fmt.Sprintf("ws://%s.%s.svc.cluster.local:8080", service, rig.ServingNamespace), nil, func([]byte) {})
	var running sync.WaitGroup
	r.T.Cleanup(running.Wait)
	running.Go(func() {
		// The KPA adds up the reports of each second on the clock, so these keep clear of its edges.
		time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(1300 * time.Millisecond)))
		for tick := time.Tick(time.Second); r.T.Context().Err() == nil; <-tick {
			a.report()
		}
	})
	return a
}

func (a *activator) report() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.loads) > 0 {
		a.send(a.loads)
	} else if err := a.conn.WriteMessage(websocket.PingMessage, nil); err != nil {
		a.rig.T.Error("pinging the autoscaler: ", err)
	}
}

// send writes one frame. The caller holds a.mu.
func (a *activator) send(loads map[types.NamespacedName]load) {
	var messages []metrics.StatMessage
	for key, l := range loads {
		stat := metrics.Stat{PodName: "activator-6d84b95f47-bench", AverageConcurrentRequests: l.concurrency, RequestCount: l.requests}
		messages = append(messages, metrics.StatMessage{Key: key, Stat: stat})
	}
	frame := metrics.ToWireStatMessages(messages)
	data, err := frame.Marshal()
	if err == nil {
		err = a.conn.WriteMessage(websocket.BinaryMessage, data)
	}
	if err != nil {
		a.rig.T.Error("sending a report: ", err)
	}
}

// once sends one report now.
func (a *activator) once(key types.NamespacedName, l load) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.send(map[types.NamespacedName]load{key: l})
}

// set changes what is reported each second.
func (a *activator) set(key types.NamespacedName, l load) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.loads[key] = l
}

// wake announces a first request, which then waits.
func (a *activator) wake(key types.NamespacedName) {
	a.once(key, load{1, 1})
	a.set(key, load{concurrency: 1})
}
