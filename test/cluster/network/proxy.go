package main

import (
	"context"
	"errors"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httputil"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/tools/cache"
)

// proxy forwards HTTP/1 requests straight to endpoints, as Envoy-based ingresses do. It neither waits
// for an endpoint nor tries a second one, so that a test sees every gap that an autoscaler leaves.
type proxy struct {
	ingresses cache.Indexer
	backends  directory
	transport http.RoundTripper

	mu       sync.Mutex
	inFlight map[string]int // By target.
}

func newProxy(ingresses cache.Indexer, backends directory) *proxy {
	return &proxy{
		ingresses: ingresses,
		backends:  backends,
		inFlight:  map[string]int{},
		transport: &http.Transport{
			DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
			MaxIdleConnsPerHost: 256,
			IdleConnTimeout:     30 * time.Second,
			DisableCompression:  true,
		},
	}
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	path, ok := route(p.ingresses, r)
	if !ok {
		http.Error(w, "ingress: no route for this host", http.StatusNotFound)
		return
	}
	split := pickSplit(path.Splits, rand.IntN(100))
	targets := p.backends.targets(split.IngressBackend)
	if len(targets) == 0 {
		http.Error(w, "ingress: no ready endpoint for "+split.ServiceName, http.StatusServiceUnavailable)
		return
	}
	target := p.acquire(targets)
	defer p.release(target)

	forward := httputil.ReverseProxy{
		Transport:    p.transport,
		ErrorHandler: badGateway,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host = "http", target
			r.SetXForwarded()
			if path.RewriteHost != "" {
				r.Out.Host = path.RewriteHost
			}
			for _, headers := range []map[string]string{path.AppendHeaders, split.AppendHeaders} {
				for name, value := range headers {
					r.Out.Header.Set(name, value)
				}
			}
		},
	}
	forward.ServeHTTP(w, r)
}

// acquire picks one of the targets with the fewest requests in flight.
func (p *proxy) acquire(targets []string) string {
	rand.Shuffle(len(targets), func(i, j int) { targets[i], targets[j] = targets[j], targets[i] })
	p.mu.Lock()
	defer p.mu.Unlock()
	target := slices.MinFunc(targets, func(a, b string) int { return p.inFlight[a] - p.inFlight[b] })
	p.inFlight[target]++
	return target
}

func (p *proxy) release(target string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.inFlight[target]--; p.inFlight[target] == 0 {
		delete(p.inFlight, target)
	}
}

func badGateway(w http.ResponseWriter, r *http.Request, err error) {
	if !errors.Is(err, context.Canceled) {
		log.Printf("Request for %q: %v", r.Host, err)
	}
	http.Error(w, "ingress: "+err.Error(), http.StatusBadGateway)
}
