package relay

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"time"

	"github.com/gorilla/websocket"
)

// serveActivator takes the stock autoscaler's place on its websocket port.
func (r *relay) serveActivator(w http.ResponseWriter, request *http.Request) {
	if !websocket.IsWebSocketUpgrade(request) {
		http.Error(w, "This port takes the activators' websockets.", http.StatusUpgradeRequired)
		return
	}
	if !r.counters.activators.enter(r.limits.activators) {
		r.counters.refused.Add(1)
		http.Error(w, "The relay holds as many connections as it can.", http.StatusServiceUnavailable)
		return
	}
	defer r.counters.activators.leave()
	conn, err := new(websocket.Upgrader).Upgrade(w, request, nil)
	if err != nil {
		return // Upgrade has answered.
	}
	defer conn.Close()
	defer context.AfterFunc(request.Context(), func() { _ = conn.Close() })()

	peer, _ := netip.ParseAddrPort(request.RemoteAddr) // The server made it from an address.
	r.hub.addActivator(conn, peer.Addr().Unmap().WithZone(""))
	defer r.hub.removeActivator(conn)
	r.config.Logger.Info("An activator connected", "from", request.RemoteAddr)
	err = r.receive(conn)
	r.config.Logger.Info("An activator's connection ended", "from", request.RemoteAddr, "cause", err.Error())
	r.turnAway(conn, err)
}

// receive forwards frames until the connection ends or breaks a limit.
func (r *relay) receive(conn *websocket.Conn) error {
	// Pings prove life between frames, but buy a frame no more time.
	inFrame := false
	pong := conn.PingHandler()
	conn.SetPingHandler(func(data string) error {
		if !inFrame {
			_ = conn.SetReadDeadline(time.Now().Add(r.limits.silence)) // The next read reports a closed socket.
		}
		return pong(data)
	})
	scratch := make([]byte, smallFrame)
	for {
		inFrame = false
		_ = conn.SetReadDeadline(time.Now().Add(r.limits.silence))
		kind, reader, err := conn.NextReader()
		if err != nil {
			return err
		}
		inFrame = true
		_ = conn.SetReadDeadline(time.Now().Add(r.limits.frameTime))
		frame, err := r.readFrame(reader, scratch)
		if err != nil {
			return err
		}
		if kind != websocket.BinaryMessage || !wellFormed(frame) {
			return errMalformed
		}
		r.counters.received.Add(1)
		m := message{data: frame, arrived: time.Now(), wake: isWake(frame)}
		r.upstream.send(m)
		r.hub.publish(m)
	}
}

// turnAway counts a connection that broke a limit, and tells it which.
func (r *relay) turnAway(conn *websocket.Conn, cause error) {
	var netErr net.Error
	var code int
	switch {
	case errors.Is(cause, errOversized):
		r.counters.oversized.Add(1)
		code = websocket.CloseMessageTooBig
	case errors.Is(cause, errMalformed):
		r.counters.malformed.Add(1)
		code = websocket.CloseUnsupportedData
	case errors.Is(cause, errNoMemory):
		r.counters.refused.Add(1)
		code = websocket.CloseTryAgainLater
	case errors.As(cause, &netErr) && netErr.Timeout():
		r.counters.timedOut.Add(1)
		return
	default:
		return
	}
	// A courtesy: the connection closes whether or not this arrives.
	_ = conn.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(code, cause.Error()), time.Now().Add(time.Second))
}
