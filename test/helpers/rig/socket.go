package rig

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"time"

	"github.com/gorilla/websocket"
)

// Socket is a websocket to the test image, through the ingress. It is open until Close, or until the test ends.
type Socket struct {
	// Reply is the first message, in which the pod names itself.
	Reply

	rig  *Rig
	conn *websocket.Conn
}

// Dial opens a websocket, and waits until a pod has taken it.
func (s *Service) Dial() *Socket {
	r := s.rig
	r.T.Helper()
	dialer := websocket.Dialer{HandshakeTimeout: r.Timeout}
	conn, response, err := dialer.DialContext(r.Ctx, "ws://"+r.Ingress, http.Header{"Host": {s.Host()}})
	if err != nil && response != nil {
		err = fmt.Errorf("%w: %s", err, response.Status)
	}
	r.Must(err)
	r.T.Cleanup(func() { conn.Close() })
	socket := &Socket{rig: r, conn: conn}
	r.Must(conn.SetReadDeadline(time.Now().Add(r.Timeout)))
	r.Must(conn.ReadJSON(&socket.Reply))
	r.Logf("a socket is open to %s", socket.Pod)
	return socket
}

// Echo sends a new message, and returns an error unless the same comes back.
func (s *Socket) Echo() error {
	sent := rand.Text()
	if err := s.conn.SetReadDeadline(time.Now().Add(s.rig.Timeout)); err != nil {
		return err
	}
	if err := s.conn.WriteMessage(websocket.TextMessage, []byte(sent)); err != nil {
		return fmt.Errorf("writing to %s: %w", s.Pod, err)
	}
	_, got, err := s.conn.ReadMessage()
	if err != nil {
		return fmt.Errorf("reading from %s: %w", s.Pod, err)
	}
	return Equal(string(got), sent)
}

// Close ends the socket with the closing handshake, and fails the test if it had ended already.
func (s *Socket) Close() {
	r := s.rig
	r.T.Helper()
	r.Must(s.conn.SetReadDeadline(time.Now().Add(r.Timeout)))
	r.Must(s.conn.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(websocket.CloseNormalClosure, "")))
	if _, _, err := s.conn.ReadMessage(); !websocket.IsCloseError(err, websocket.CloseNormalClosure) {
		r.T.Fatalf("closing the socket to %s: got %v, want a normal closure", s.Pod, err)
	}
	r.Must(s.conn.Close())
}
