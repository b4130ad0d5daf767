package relay

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/gorilla/websocket"
)

// feedProtocol is the websocket subprotocol of the feed. A binary message is an
// activator's frame, unchanged; a text message is a status, which also comes first.
const feedProtocol = "v1.feed.scaling.headroom.dev"

var errTooSlow = errors.New("the subscriber does not keep up")

func (r *relay) feedHandler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /feed", r.serveSubscriber)
	return mux
}

func (r *relay) serveSubscriber(w http.ResponseWriter, request *http.Request) {
	if !slices.Contains(websocket.Subprotocols(request), feedProtocol) {
		http.Error(w, "This relay speaks the websocket subprotocol "+feedProtocol+".", http.StatusUpgradeRequired)
		return
	}
	if !r.counters.subscribers.enter(r.limits.subscribers) {
		r.counters.refused.Add(1)
		http.Error(w, "The relay has as many subscribers as it can.", http.StatusServiceUnavailable)
		return
	}
	defer r.counters.subscribers.leave()
	upgrader := websocket.Upgrader{Subprotocols: []string{feedProtocol}}
	conn, err := upgrader.Upgrade(w, request, nil)
	if err != nil {
		return // Upgrade has answered.
	}
	defer conn.Close()
	if err := r.feed(request.Context(), conn); errors.Is(err, errTooSlow) {
		r.config.Logger.Warn("Cut off a controller", "at", request.RemoteAddr, "cause", err.Error())
	}
}

// feed sends a subscriber every frame, or else ends its link. A controller takes
// silence on a live link for idleness, so a gap must never be hidden from it.
func (r *relay) feed(ctx context.Context, conn *websocket.Conn) error {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	go func() { end(discardIncoming(conn)) }()

	s := &subscriber{queue: newQueue(r.limits.queueBytes), overflow: func(dropped int) {
		r.counters.feedOverflow.add(dropped)
		end(errTooSlow)
	}}
	r.hub.subscribe(s)
	defer r.hub.unsubscribe(s)
	for {
		m, ok := s.queue.pop(ctx)
		if !ok {
			return context.Cause(ctx)
		}
		kind := websocket.BinaryMessage
		if m.status {
			kind = websocket.TextMessage
		}
		stale := m.arrived.Add(r.limits.staleFeed)
		_ = conn.SetWriteDeadline(stale) // It only stores the time.
		if err := conn.WriteMessage(kind, m.data); err != nil {
			if time.Now().Before(stale) {
				end(err)
				return context.Cause(ctx)
			}
			r.counters.feedStale.add(1 + s.queue.expire(func(left message) bool { return !left.status }))
			return errTooSlow
		}
	}
}

// discardIncoming keeps control messages flowing, and returns when conn ends.
func discardIncoming(conn *websocket.Conn) error {
	conn.SetReadLimit(smallFrame)
	for {
		if _, _, err := conn.NextReader(); err != nil {
			return err
		}
	}
}
