package source

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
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

// keptConns reads pods, over one kept connection to each. An http.Transport would
// hold two goroutines for each pod, and wake both for every scrape. With 2,000 pods in the
// fleet benchmark, a controller and a relay take 60 MiB this way and 87 MiB that way.
type keptConns struct {
	dial    func(ctx context.Context, network, address string) (net.Conn, error)
	limit   int
	buffers sync.Pool

	mu sync.Mutex
	// idle holds no connection that is in use, or that has a reply still to come.
	idle map[target]*keptConn
}

type keptConn struct {
	net.Conn
	// request is the same for every scrape.
	request []byte
	expiry  *time.Timer
}

type replyBuffer struct {
	wire *bufio.Reader
	body bytes.Buffer
}

func newKeptConns(dial func(context.Context, string, string) (net.Conn, error)) *keptConns {
	k := &keptConns{dial: dial, limit: maxKept, idle: map[target]*keptConn{}}
	k.buffers.New = func() any { return &replyBuffer{wire: bufio.NewReaderSize(nil, maxReply)} }
	return k
}

// read waits for a reply until ctx's deadline, even if ctx is cancelled before.
func (k *keptConns) read(ctx context.Context, to target) (Reading, error) {
	if c := k.take(to); c != nil {
		// The pod may have closed it, or its address passed to another pod.
		if reading, err := k.exchange(ctx, to, c); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
			return reading, err
		}
	}
	c, err := k.connect(ctx, to)
	if err != nil {
		return Reading{}, err
	}
	return k.exchange(ctx, to, c)
}

func (k *keptConns) connect(ctx context.Context, to target) (*keptConn, error) {
	req, err := to.request(ctx)
	if err != nil {
		return nil, err
	}
	var request bytes.Buffer
	if err := req.Write(&request); err != nil {
		return nil, err
	}
	conn, err := k.dial(ctx, "tcp", req.URL.Host)
	if err != nil {
		return nil, err
	}
	c := &keptConn{Conn: conn, request: request.Bytes()}
	c.expiry = time.AfterFunc(keepFor, func() { k.drop(to, c) })
	return c, nil
}

// exchange keeps the connection only if the reply ended cleanly.
func (k *keptConns) exchange(ctx context.Context, to target, c *keptConn) (Reading, error) {
	buffer, _ := k.buffers.Get().(*replyBuffer)
	defer k.buffers.Put(buffer)
	reading, reusable, err := c.ask(ctx, buffer)
	if !reusable || !k.keep(to, c) {
		k.drop(to, c)
	}
	return reading, err
}

func (c *keptConn) ask(ctx context.Context, buffer *replyBuffer) (reading Reading, reusable bool, err error) {
	deadline, _ := ctx.Deadline()
	if err := c.SetDeadline(deadline); err != nil {
		return Reading{}, false, err
	}
	defer c.SetDeadline(time.Time{}) //nolint:errcheck // One that is left only wakes the process for nothing.
	if _, err := c.Write(c.request); err != nil {
		return Reading{}, false, err
	}
	buffer.wire.Reset(io.LimitReader(c, maxHead+maxReply))
	resp, err := http.ReadResponse(buffer.wire, nil) //nolint:bodyclose // That would read all of a bad reply, whose connection is closed instead.
	if err != nil {
		return Reading{}, false, err
	}
	_, reading, err = readReply(resp, &buffer.body)
	return reading, err == nil && !resp.Close && buffer.wire.Buffered() == 0, err
}

func (k *keptConns) take(to target) *keptConn {
	k.mu.Lock()
	defer k.mu.Unlock()
	c := k.idle[to]
	delete(k.idle, to)
	return c
}

// keep reports false if the target has a connection already, or there is no room.
func (k *keptConns) keep(to target, c *keptConn) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.idle[to] != nil || len(k.idle) >= k.limit {
		return false
	}
	k.idle[to] = c
	c.expiry.Reset(keepFor)
	return true
}

func (k *keptConns) drop(to target, c *keptConn) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.idle[to] == c {
		delete(k.idle, to)
	}
	c.expiry.Stop()
	_ = c.Close() // Nothing is waiting to be written.
}
