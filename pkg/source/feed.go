package source

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"
)

// The relay's feed is a websocket. A binary message is an activator's frame,
// unchanged; a text message is a RelayStatus. The relay outlives controllers and
// may be upgraded before or after them, so each end must speak the previous
// release's subprotocol as well as its own.
const (
	feedProtocol = "v1.feed.scaling.headroom.dev"
	// maxFeedMessage is above the relay's own limit on a frame.
	maxFeedMessage = 8 << 20
	// feedPatience is three of the relay's heartbeats.
	feedPatience = 3 * time.Second
	// statusLife is how long a status stands: until the next heartbeat is overdue.
	statusLife = 1500 * time.Millisecond

	minFeedRetry = 50 * time.Millisecond
	maxFeedRetry = 500 * time.Millisecond
)

var errFeedBehind = errors.New("the feed has fallen behind, and its reports are stale")

// RelayStatus opens the feed, and follows each change and each heartbeat.
type RelayStatus struct {
	UptimeMillis int64 `json:"uptimeMillis"`
	// Activators has the address of each activator connection that the relay holds.
	Activators []netip.Addr `json:"activators"`
	// UpstreamDown says that it has no connection to the stock autoscaler. An older relay never does.
	UpstreamDown bool `json:"upstreamDown"`
}

// Feed follows one relay. Its functions are called from Run's goroutine.
type Feed struct {
	// Address is the host and port of the relay's feed.
	Address string
	Decoder *FrameDecoder
	// Connected gets the address of each activator connection that the relay
	// holds: when the link comes up, and when they change.
	Connected func([]netip.Addr)
	// Lost says that the link broke or could not be made. Until the next call of
	// Connected the relay vouches for nobody. It is not repeated for each retry.
	Lost func(error)

	// newest is nil while the link is down.
	newest atomic.Pointer[heardStatus]
}

type heardStatus struct {
	RelayStatus
	at time.Time
}

// Status returns what the relay last said, if the link is up and its heartbeat is not overdue.
func (f *Feed) Status(now time.Time) (RelayStatus, bool) {
	if heard := f.newest.Load(); heard != nil && now.Sub(heard.at) < statusLife {
		return heard.RelayStatus, true
	}
	return RelayStatus{}, false
}

// Run keeps the link up until ctx ends.
func (f *Feed) Run(ctx context.Context) {
	retry := minFeedRetry
	for first := true; ; first = false {
		wasUp, err := f.follow(ctx)
		if ctx.Err() != nil {
			return
		}
		if wasUp || first {
			f.Lost(err)
			retry = minFeedRetry
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(retry):
			retry = min(2*retry, maxFeedRetry)
		}
	}
}

func (f *Feed) follow(ctx context.Context) (wasUp bool, err error) {
	link, err := dialFeed(ctx, f.Address)
	if err != nil {
		return false, err
	}
	defer link.close()
	defer f.newest.Store(nil)
	var connected []netip.Addr
	for {
		status, err := link.nextStatus(func(frame []byte) {
			// The decoder counts a malformed frame. The link carries other
			// activators' frames too, so it stays up.
			_ = f.Decoder.Decode(frame, time.Now())
		})
		if err != nil {
			return wasUp, err
		}
		f.newest.Store(&heardStatus{status, time.Now()})
		if !wasUp || !slices.Equal(connected, status.Activators) {
			wasUp, connected = true, status.Activators
			f.Connected(connected)
		}
	}
}

// AskRelay asks the relay at address, once, for its status.
func AskRelay(ctx context.Context, address string) (RelayStatus, error) {
	link, err := dialFeed(ctx, address)
	if err != nil {
		return RelayStatus{}, err
	}
	defer link.close()
	return link.nextStatus(func([]byte) {})
}

type feedLink struct {
	conn    *websocket.Conn
	unwatch func() bool
	buffer  bytes.Buffer
	// started is when the relay started by our clock, if no status was delayed.
	started time.Time
}

func dialFeed(ctx context.Context, address string) (*feedLink, error) {
	dialer := websocket.Dialer{HandshakeTimeout: feedPatience, Subprotocols: []string{feedProtocol}}
	conn, response, err := dialer.DialContext(ctx, "ws://"+address+"/feed", nil) //nolint:bodyclose // The dialer closes it.
	if err != nil && response != nil {
		return nil, fmt.Errorf("the relay at %s refused feed protocol %s: %s", address, feedProtocol, response.Status)
	} else if err != nil {
		return nil, fmt.Errorf("dialling the relay at %s: %w", address, err)
	}
	if conn.Subprotocol() != feedProtocol {
		_ = conn.Close()
		return nil, fmt.Errorf("the server at %s does not speak feed protocol %s", address, feedProtocol)
	}
	conn.SetReadLimit(maxFeedMessage)
	return &feedLink{conn: conn, unwatch: context.AfterFunc(ctx, func() { _ = conn.Close() })}, nil
}

func (l *feedLink) close() {
	l.unwatch()
	_ = l.conn.Close()
}

// nextStatus reads up to the next status, and lends each frame before it to onFrame.
func (l *feedLink) nextStatus(onFrame func([]byte)) (RelayStatus, error) {
	var status RelayStatus
	if err := l.conn.SetReadDeadline(time.Now().Add(feedPatience)); err != nil {
		return status, err
	}
	for {
		kind, reader, err := l.conn.NextReader()
		if err != nil {
			return status, err
		}
		l.buffer.Reset()
		if _, err := l.buffer.ReadFrom(reader); err != nil {
			return status, err
		}
		if kind == websocket.BinaryMessage {
			onFrame(l.buffer.Bytes())
			continue
		}
		if err := json.Unmarshal(l.buffer.Bytes(), &status); err != nil {
			return status, fmt.Errorf("reading the relay's status: %w", err)
		}
		return status, l.checkLag(status, time.Now())
	}
}

// checkLag notices a backlog in the socket, which no deadline would: a slow
// reader always finds a heartbeat waiting. It needs no agreement of wall clocks.
func (l *feedLink) checkLag(status RelayStatus, now time.Time) error {
	started := now.Add(-time.Duration(status.UptimeMillis) * time.Millisecond)
	if l.started.IsZero() || started.Before(l.started) {
		l.started = started
	}
	if started.Sub(l.started) > feedPatience {
		return errFeedBehind
	}
	// A millisecond a heartbeat is more than two clocks drift apart.
	l.started = l.started.Add(time.Millisecond)
	return nil
}
