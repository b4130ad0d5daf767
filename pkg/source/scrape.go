package source

import (
	"context"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// roundTimeout bounds one way of reaching a Revision's pods.
	roundTimeout = 2 * time.Second
	// podsAtOnce is how many pods of one Revision are asked at a time.
	podsAtOnce = 32
	// maxSample is how many different pods are sought through a Service, and
	// triesPerPod how many tries each gets, as the Service picks at random.
	maxSample   = 16
	triesPerPod = 4
)

// Pod is a ready pod.
type Pod struct{ Name, IP string }

// Pods says where a Revision's ready pods can be read.
type Pods struct {
	Ready []Pod
	// Service is the host of the private Service; empty if there is none yet.
	Service string
	Route   Route
}

// Route is how pods can be reached.
type Route uint8

const (
	// ByAddress is each pod at its own address.
	ByAddress Route = iota
	// ByAddressOrService falls back on the Service when no pod answers at its address.
	ByAddressOrService
	// ByService is for a mesh that hides pod addresses.
	ByService
	// ByPassthrough is for a mesh that passes a request to a pod's address when told to.
	ByPassthrough
)

// Scraper reads queue-proxies.
type Scraper struct {
	// A connection to a pod is kept. One to a Service is not, so that the next
	// request may reach another pod.
	pods     *keptConns
	services http.RoundTripper
}

// NewScraper returns a Scraper for Serving's queue-proxy port.
func NewScraper() *Scraper {
	return &Scraper{
		pods:     newKeptConns(new(net.Dialer).DialContext),
		services: &http.Transport{DisableKeepAlives: true, DisableCompression: true, MaxResponseHeaderBytes: maxHead},
	}
}

// Read reads every ready pod, or a sample of them through the private Service.
func (s *Scraper) Read(ctx context.Context, p Pods) Round {
	round := Round{sought: len(p.Ready), ready: len(p.Ready)}
	if len(p.Ready) == 0 {
		return round
	}
	if p.Route != ByService {
		round.Readings = s.gather(ctx, len(p.Ready), len(p.Ready), func(ctx context.Context, i int) (string, Reading, error) {
			to := target{host: p.Ready[i].IP}
			if p.Route == ByPassthrough {
				to.passthrough = p.Service
			}
			reading, err := s.pods.read(ctx, to)
			return p.Ready[i].Name, reading, err
		})
	}
	if len(round.Readings) == 0 && p.Service != "" && (p.Route == ByService || p.Route == ByAddressOrService) {
		round.sought = min(len(p.Ready), maxSample)
		round.Readings = s.gather(ctx, round.sought*triesPerPod, round.sought, func(ctx context.Context, _ int) (string, Reading, error) {
			return target{host: p.Service}.read(ctx, s.services)
		})
	}
	return round
}

// gather makes up to tries calls of read, until enough different pods have answered.
func (s *Scraper) gather(ctx context.Context, tries, enough int, read func(context.Context, int) (string, Reading, error)) map[string]Reading {
	ctx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()
	var (
		mu       sync.Mutex
		readings = make(map[string]Reading, enough)
		group    errgroup.Group
	)
	group.SetLimit(min(enough, podsAtOnce))
	for i := 0; i < tries && ctx.Err() == nil; i++ {
		group.Go(func() error {
			name, reading, err := read(ctx, i)
			mu.Lock()
			defer mu.Unlock()
			if err == nil && len(readings) < enough {
				readings[name] = reading
			}
			if len(readings) == enough {
				cancel()
			}
			return nil
		})
	}
	_ = group.Wait() // A pod that fails is only missing from the readings.
	return readings
}
