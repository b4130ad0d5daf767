package relay

import (
	"context"
	"errors"
	"io"
	"net"
	"time"
)

// maxPassthrough bounds each passed-through port's connections. They serve a
// few scrapers, and must not take the memory that reports need.
const maxPassthrough = 64

// passThrough joins each connection on listener to a new one to target, until ctx ends.
func passThrough(ctx context.Context, listener net.Listener, target string) {
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	var places occupancy
	for {
		client, err := listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // Out of descriptors, say.
			time.Sleep(maxRedial)
		case !places.enter(maxPassthrough):
			_ = client.Close()
		default:
			go func() {
				defer places.leave()
				join(ctx, client, target)
			}()
		}
	}
}

// join ends when the server does: its own timeouts deal with an idle client.
func join(ctx context.Context, client net.Conn, target string) {
	defer client.Close()
	dialer := net.Dialer{Timeout: dialTimeout}
	server, err := dialer.DialContext(ctx, "tcp", target)
	if err != nil {
		return // The client sees a closed connection, as near as can be to a refused one.
	}
	defer server.Close()
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	go func() {
		_, _ = io.Copy(server, client)
		if tcp, ok := server.(*net.TCPConn); ok {
			_ = tcp.CloseWrite()
		}
	}()
	_, _ = io.Copy(client, server)
}
