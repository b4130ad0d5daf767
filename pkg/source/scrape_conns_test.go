package source

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"knative.dev/networking/pkg/http/header"
	"knative.dev/serving/pkg/autoscaler/metrics"
)

// goodReply is a whole reply with a concurrency.
func goodReply(concurrency float64) string {
	body, _ := (&metrics.Stat{AverageConcurrentRequests: concurrency}).Marshal()
	return fmt.Sprintf("HTTP/1.1 200 OK\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n%s", header.ProtobufMIMEType, len(body), body)
}

// pipedPod is one pod, which answers its first request as it likes and every later one with 2.
type pipedPod struct {
	first                  func(net.Conn)
	requests, dialed, open atomic.Int32
}

func (p *pipedPod) dial(context.Context, string, string) (net.Conn, error) {
	client, server := net.Pipe()
	p.dialed.Add(1)
	p.open.Add(1)
	go func() {
		defer p.open.Add(-1)
		for in := bufio.NewReader(server); ; {
			if _, err := http.ReadRequest(in); err != nil {
				return
			}
			if p.requests.Add(1) == 1 {
				p.first(server)
			} else {
				_, _ = io.WriteString(server, goodReply(2))
			}
		}
	}()
	return client, nil
}

func TestAConnectionIsKeptOnlyWhileItIsSound(t *testing.T) {
	says := func(text string) func(net.Conn) {
		return func(c net.Conn) { _, _ = io.WriteString(c, text) }
	}
	for name, c := range map[string]struct {
		first    func(net.Conn)
		answered int32
		dials    int32
	}{
		"a good reply":      {says(goodReply(1)), 1, 1},
		"closed after it":   {func(c net.Conn) { says(goodReply(1))(c); _ = c.Close() }, 1, 2},
		"two replies":       {says(goodReply(1) + goodReply(9)), 1, 2},
		"a late reply":      {func(c net.Conn) { time.Sleep(roundTimeout + time.Second); says(goodReply(9))(c) }, 0, 2},
		"a reply cut short": {says(goodReply(1)[:len(goodReply(1))-1]), 0, 2},
		"not HTTP":          {says("hello\r\n\r\n"), 0, 2},
		"endless headers":   {says("HTTP/1.1 200 OK\r\n" + strings.Repeat("A: b\r\n", maxHead)), 0, 2},
		"an endless body":   {says("HTTP/1.1 200 OK\r\nContent-Length: 999999\r\n\r\n" + strings.Repeat("x", maxHead)), 0, 2},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				pod := &pipedPod{first: c.first}
				conns := newKeptConns(pod.dial)
				s, pods := &Scraper{pods: conns}, Pods{Ready: somePods(1)}
				if got := s.Read(t.Context(), pods).Scrape(); got.Answered != c.answered {
					t.Errorf("the first round is %+v, want %d answered", got, c.answered)
				}
				for range 10 {
					time.Sleep(5 * time.Second)
					if got := s.Read(t.Context(), pods).Scrape(); got.Concurrency != 2 {
						t.Fatalf("a later round is %+v, want a concurrency of 2", got)
					}
				}
				time.Sleep(keepFor)
				synctest.Wait()
				if dialed, open := pod.dialed.Load(), pod.open.Load(); dialed != c.dials || open != 0 || len(conns.idle) != 0 {
					t.Errorf("%d dialed, %d left open and %d kept; want %d, 0 and 0", dialed, open, len(conns.idle), c.dials)
				}
			})
		})
	}
}

func TestPodsBeyondTheLimitAreReadButNotKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pod := &pipedPod{first: func(c net.Conn) { _, _ = io.WriteString(c, goodReply(2)) }}
		conns := newKeptConns(pod.dial)
		conns.limit = 3
		for range 2 {
			got := (&Scraper{pods: conns}).Read(t.Context(), Pods{Ready: somePods(5)}).Scrape()
			if synctest.Wait(); got.Answered != 5 || pod.open.Load() != 3 {
				t.Errorf("%d answered and %d connections are open, want 5 and 3", got.Answered, pod.open.Load())
			}
		}
		time.Sleep(keepFor + time.Second)
	})
}

// BenchmarkScrape reads one pod. The figures include the pod's side.
func BenchmarkScrape(b *testing.B) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		reply(w, metrics.Stat{PodName: "pod", AverageConcurrentRequests: 60})
	}))
	defer server.Close()
	dial := func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, server.Listener.Addr().String())
	}
	kept, transport := newKeptConns(dial), &http.Transport{DialContext: dial}
	for name, read := range map[string]func(context.Context, target) (Reading, error){
		"kept": kept.read,
		"net-http": func(ctx context.Context, to target) (Reading, error) {
			_, reading, err := to.read(ctx, transport)
			return reading, err
		},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if got, err := read(b.Context(), target{host: "pod"}); got.Concurrency != 60 {
					b.Fatalf("got %+v, %v", got, err)
				}
			}
		})
	}
}
