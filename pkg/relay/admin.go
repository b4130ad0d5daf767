package relay

import (
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
)

type counter struct{ atomic.Int64 }

func (c *counter) add(n int) { c.Add(int64(n)) }

// occupancy counts the holders of a limited number of places.
type occupancy struct{ atomic.Int64 }

func (o *occupancy) enter(limit int) bool {
	if o.Add(1) > int64(limit) {
		o.leave()
		return false
	}
	return true
}

func (o *occupancy) leave() { o.Add(-1) }

type counters struct {
	activators, subscribers occupancy
	// Frames.
	received, forwarded                                      counter
	upstreamStale, upstreamOverflow, feedStale, feedOverflow counter
	// Connections.
	oversized, malformed, timedOut, refused counter
}

func (r *relay) adminHandler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {
		r.hub.activatorCount() // Hangs if the hub does.
	})
	mux.HandleFunc("GET /readyz", r.serveReadiness)
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		r.writeMetrics(w)
	})
	return mux
}

// serveReadiness keeps activators from a relay that has never reached the stock
// autoscaler, which would cut the KPA off. Losing it later changes nothing: the
// activators, and Headroom's services, then do better with a relay than without.
func (r *relay) serveReadiness(w http.ResponseWriter, _ *http.Request) {
	switch {
	case r.draining.Load():
		http.Error(w, "Draining.", http.StatusServiceUnavailable)
	case !r.upstream.reached.Load():
		http.Error(w, "The stock autoscaler has not answered at "+r.upstream.url+".", http.StatusServiceUnavailable)
	}
}

// writeMetrics prints Prometheus text itself: the client library would double the relay's size.
func (r *relay) writeMetrics(w io.Writer) {
	type sample struct {
		labels string
		value  int64
	}
	family := func(name, kind, help string, samples ...sample) {
		fmt.Fprintf(w, "# HELP headroom_relay_%[1]s %[3]s\n# TYPE headroom_relay_%[1]s %[2]s\n", name, kind, help)
		for _, s := range samples {
			fmt.Fprintf(w, "headroom_relay_%s%s %d\n", name, s.labels, s.value)
		}
	}
	c := &r.counters
	var connected int64
	if r.upstream.connected.Load() {
		connected = 1
	}
	family("activators", "gauge", "Activators connected.", sample{"", c.activators.Load()})
	family("subscribers", "gauge", "Controllers connected.", sample{"", c.subscribers.Load()})
	family("upstream_connected", "gauge", "1 while the stock autoscaler is connected.", sample{"", connected})
	family("frames_received_total", "counter", "Frames read from activators.", sample{"", c.received.Load()})
	family("frames_forwarded_total", "counter", "Frames written to the stock autoscaler.", sample{"", c.forwarded.Load()})
	family("frames_dropped_total", "counter", "Frames that a destination did not get.",
		sample{`{destination="autoscaler",reason="stale"}`, c.upstreamStale.Load()},
		sample{`{destination="autoscaler",reason="overflow"}`, c.upstreamOverflow.Load()},
		sample{`{destination="controller",reason="stale"}`, c.feedStale.Load()},
		sample{`{destination="controller",reason="overflow"}`, c.feedOverflow.Load()})
	family("connections_dropped_total", "counter", "Connections closed or refused for breaking a limit.",
		sample{`{reason="oversized"}`, c.oversized.Load()},
		sample{`{reason="malformed"}`, c.malformed.Load()},
		sample{`{reason="timeout"}`, c.timedOut.Load()},
		sample{`{reason="capacity"}`, c.refused.Load()})
}
