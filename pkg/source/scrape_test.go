package source

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"knative.dev/networking/pkg/http/header"
	"knative.dev/serving/pkg/autoscaler/metrics"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

// scraperOf returns a Scraper whose every connection leads to one handler.
func scraperOf(t *testing.T, handler func(host string, w http.ResponseWriter, r *http.Request)) *Scraper {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host, _, err := net.SplitHostPort(r.Host)
		if err != nil {
			host = r.Host
		}
		handler(host, w, r)
	}))
	t.Cleanup(server.Close)
	transport := &http.Transport{DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
		if _, port, _ := net.SplitHostPort(address); port != "9090" {
			return nil, errors.New("not the queue-proxy's port")
		}
		return new(net.Dialer).DialContext(ctx, network, server.Listener.Addr().String())
	}}
	return &Scraper{pods: newKeptConns(transport.DialContext), services: transport}
}

func reply(w http.ResponseWriter, stat metrics.Stat) {
	body, _ := stat.Marshal()
	w.Header().Set("Content-Type", header.ProtobufMIMEType)
	_, _ = w.Write(body)
}

func somePods(n int) (pods []Pod) {
	for i := range n {
		pods = append(pods, Pod{Name: fmt.Sprint("pod-", i), IP: fmt.Sprint("address-", i)})
	}
	return pods
}

func TestProxiedRequestsAreLeftToTheActivator(t *testing.T) {
	s := scraperOf(t, func(_ string, w http.ResponseWriter, _ *http.Request) {
		reply(w, metrics.Stat{AverageConcurrentRequests: 5, AverageProxiedConcurrentRequests: 2, RequestCount: 10, ProxiedRequestCount: 9})
	})
	round := s.Read(t.Context(), Pods{Ready: somePods(50)})
	if diff := cmp.Diff(observe.Scrape{Concurrency: 150, Requests: 50, ProxiedConcurrency: 100, ProxiedRequests: 450, Answered: 50, Asked: 50}, round.Scrape()); diff != "" {
		t.Errorf("scrape (-want +got):\n%s", diff)
	}
	if got := round.Readings["pod-7"].Concurrency; got != 5 {
		t.Errorf("pod-7 has %v requests in all, want 5", got)
	}
}

func TestABadReplyIsUnknownNotZero(t *testing.T) {
	for name, answer := range map[string]http.HandlerFunc{
		"an error": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) },
		"a page":   func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("hello")) },
		"a redirect": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "http://address-0:9090/", http.StatusFound)
		},
		"NaN": func(w http.ResponseWriter, _ *http.Request) {
			reply(w, metrics.Stat{AverageConcurrentRequests: math.NaN()})
		},
		"negative": func(w http.ResponseWriter, _ *http.Request) { reply(w, metrics.Stat{RequestCount: -1}) },
		"absurd":   func(w http.ResponseWriter, _ *http.Request) { reply(w, metrics.Stat{AverageConcurrentRequests: 1e300}) },
		"too long": func(w http.ResponseWriter, _ *http.Request) {
			reply(w, metrics.Stat{PodName: string(make([]byte, maxReply))})
		},
	} {
		s := scraperOf(t, func(host string, w http.ResponseWriter, r *http.Request) {
			if host == "address-0" {
				reply(w, metrics.Stat{AverageConcurrentRequests: 1})
			} else {
				answer(w, r)
			}
		})
		got := s.Read(t.Context(), Pods{Ready: somePods(2)}).Scrape()
		if diff := cmp.Diff(observe.Scrape{Concurrency: 1, Answered: 1, Asked: 2}, got); diff != "" {
			t.Errorf("%s: scrape (-want +got):\n%s", name, diff)
		}
	}
}

func TestBehindAMesh(t *testing.T) {
	const pods = 40
	sample := observe.Scrape{Concurrency: 2 * pods, Answered: maxSample, Asked: maxSample}
	for route, want := range map[Route]observe.Scrape{
		ByAddress:          {Asked: pods},
		ByAddressOrService: sample,
		ByService:          sample,
		ByPassthrough:      {Concurrency: 2 * pods, Answered: pods, Asked: pods},
	} {
		var requests atomic.Int32
		s := scraperOf(t, func(host string, w http.ResponseWriter, r *http.Request) {
			if host != "private" || route == ByPassthrough && r.Header.Get(header.PassthroughLoadbalancingKey) != "true" {
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			}
			// The Service picks each pod twice running.
			reply(w, metrics.Stat{PodName: fmt.Sprint("pod-", requests.Add(1)/2%pods), AverageConcurrentRequests: 2})
		})
		got := s.Read(t.Context(), Pods{Ready: somePods(pods), Service: "private", Route: route}).Scrape()
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("route %d: scrape (-want +got):\n%s", route, diff)
		}
	}
}
