package source

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
)

// scriptedRelay sends its messages, a frame unless it starts with a brace, and then hangs.
func scriptedRelay(t *testing.T, protocol string, messages ...string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		upgrader := websocket.Upgrader{Subprotocols: []string{protocol}}
		conn, err := upgrader.Upgrade(w, r, nil)
		if err != nil {
			return
		}
		defer conn.Close()
		for _, message := range messages {
			kind := websocket.BinaryMessage
			if strings.HasPrefix(message, "{") {
				kind = websocket.TextMessage
			}
			_ = conn.WriteMessage(kind, []byte(message))
		}
		_, _, _ = conn.ReadMessage()
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestFeedSurvivesABadFrameAndNoticesAHungRelay(t *testing.T) {
	t.Parallel()
	const status = `{"uptimeMillis":5,"activators":["10.0.0.1"],"addedLater":true}`
	decoder, heard := recordingDecoder()
	var told [][]netip.Addr
	feed := Feed{
		Address: scriptedRelay(t, feedProtocol, status, "\xff", string(encodeFrame(wireMessage("a", 1, 1))), status),
		Decoder: decoder,
	}
	began := time.Now()
	feed.Connected = func(addresses []netip.Addr) {
		told = append(told, addresses)
		if got, ok := feed.Status(began); !ok || got.UptimeMillis != 5 {
			t.Errorf("Status = %+v, %v, want the relay's", got, ok)
		}
		if _, ok := feed.Status(time.Now().Add(statusLife)); ok {
			t.Error("A status stands though the next is overdue")
		}
	}
	wasUp, err := feed.follow(t.Context())
	if !wasUp || err == nil || !strings.Contains(err.Error(), "timeout") {
		t.Errorf("follow = %v, %v, want a link that timed out", wasUp, err)
	}
	if _, ok := feed.Status(began); ok {
		t.Error("A status stands though the link is down")
	}
	if len(told) != 1 || len(told[0]) != 1 || told[0][0].String() != "10.0.0.1" {
		t.Errorf("Connected got %v, want 10.0.0.1 once", told)
	}
	if len(*heard) != 1 || decoder.Counts().MalformedFrames != 1 {
		t.Errorf("Heard %v with counts %+v, want one report and one malformed frame", *heard, decoder.Counts())
	}
}

func TestFeedRefusesAnotherVersion(t *testing.T) {
	_, err := AskRelay(t.Context(), scriptedRelay(t, "v2.feed.scaling.headroom.dev", `{"activators":["10.0.0.1"]}`))
	if err == nil || !strings.Contains(err.Error(), feedProtocol) {
		t.Errorf("Error = %v, want one that names the protocol", err)
	}
}

func TestFeedTellsABacklogFromClockDrift(t *testing.T) {
	var link feedLink
	now, uptime := frameNow, int64(0)
	beat := func(took time.Duration) error {
		now, uptime = now.Add(took), uptime+1000
		return link.checkLag(RelayStatus{UptimeMillis: uptime}, now)
	}
	for range 24 * 3600 {
		if err := beat(time.Second + 500*time.Microsecond); err != nil {
			t.Fatal("Drift of 500 ppm ended the link:", err)
		}
	}
	if err := beat(3 * time.Second); err != nil {
		t.Fatal("Two seconds behind:", err)
	}
	if err := beat(3 * time.Second); !errors.Is(err, errFeedBehind) {
		t.Errorf("Four seconds behind: %v, want %v", err, errFeedBehind)
	}
}
