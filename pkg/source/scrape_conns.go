package source

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"sync"
	"time"
)

const (
	// keepFor is how long an unused connection is kept: several rounds at the slowest pace.
	keepFor = 20 * time.Second
	// maxKept leaves file descriptors for the API server and the relays. Pods beyond it are dialled each time.
	maxKept = 1 << 14
	// maxHead bounds a reply's status line and headers.
	maxHead = 8 * maxReply
)

// keptConns is an http.RoundTripper for small GET requests, which keeps one
// connection to each address. An http.Transport would hold two goroutines for
// each pod, and wake both for every scrape. With 2,000 pods in the fleet
// benchmark, a controller and a relay take 60 MiB this way and 87 MiB that way.
type keptConns struct {
	dial    func(ctx context.Context, network, address string) (net.Conn, error)
	limit   int
	buffers sync.Pool

	mu sync.Mutex
	// idle holds no connection that is in use, or that has a reply still to come.
	idle map[string]*keptConn
}

type keptConn struct {
	net.Conn
	expiry *time.Timer
}

func newKeptConns(dial func(context.Context, string, string) (net.Conn, error)) *keptConns {
	k := &keptConns{dial: dial, limit: maxKept, idle: map[string]*keptConn{}}
	k.buffers.New = func() any {
		return bufio.NewReadWriter(bufio.NewReaderSize(nil, maxReply), bufio.NewWriterSize(nil, maxReply))
	}
	return k
}

// RoundTrip returns a body of at most maxReply+1 bytes, already read.
func (k *keptConns) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, address := req.Context(), req.URL.Host
	if c := k.take(address); c != nil {
		// The pod may have closed it, or its address passed to another pod.
		if resp, err := k.exchange(c, req); err == nil || ctx.Err() != nil {
			return resp, err
		}
	}
	conn, err := k.dial(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	c := &keptConn{Conn: conn}
	c.expiry = time.AfterFunc(keepFor, func() { k.drop(address, c) })
	return k.exchange(c, req)
}

// exchange keeps the connection only if the reply ended cleanly.
func (k *keptConns) exchange(c *keptConn, req *http.Request) (*http.Response, error) {
	unwatch := context.AfterFunc(req.Context(), func() { _ = c.Close() })
	resp, reusable, err := k.ask(c, req)
	if !unwatch() || !reusable || !k.keep(req.URL.Host, c) {
		k.drop(req.URL.Host, c)
	}
	return resp, err
}

func (k *keptConns) ask(c net.Conn, req *http.Request) (resp *http.Response, reusable bool, err error) {
	buffer, _ := k.buffers.Get().(*bufio.ReadWriter)
	defer k.buffers.Put(buffer)
	buffer.Writer.Reset(c)
	buffer.Reader.Reset(io.LimitReader(c, maxHead+maxReply))
	if err := req.Write(buffer.Writer); err != nil {
		return nil, false, err
	}
	if err := buffer.Flush(); err != nil {
		return nil, false, err
	}
	if resp, err = http.ReadResponse(buffer.Reader, req); err != nil {
		return nil, false, err
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxReply+1))
	if err != nil {
		return nil, false, err
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, resp.StatusCode == http.StatusOK && !resp.Close && len(body) <= maxReply && buffer.Reader.Buffered() == 0, nil
}

func (k *keptConns) take(address string) *keptConn {
	k.mu.Lock()
	defer k.mu.Unlock()
	c := k.idle[address]
	delete(k.idle, address)
	return c
}

// keep reports false if the address has a connection already, or there is no room.
func (k *keptConns) keep(address string, c *keptConn) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.idle[address] != nil || len(k.idle) >= k.limit {
		return false
	}
	k.idle[address] = c
	c.expiry.Reset(keepFor)
	return true
}

func (k *keptConns) drop(address string, c *keptConn) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.idle[address] == c {
		delete(k.idle, address)
	}
	c.expiry.Stop()
	_ = c.Close() // Nothing is waiting to be written.
}
