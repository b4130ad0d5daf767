package source

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"knative.dev/networking/pkg/http/header"
	"knative.dev/serving/pkg/networking"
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
	port string
	// A connection to a pod is kept. One to a Service is not, so that the next
	// request may reach another pod.
	pods, services http.RoundTripper
}

// NewScraper returns a Scraper for Serving's queue-proxy port.
func NewScraper() *Scraper {
	return &Scraper{
		port:     strconv.Itoa(networking.AutoscalingQueueMetricsPort),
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
			_, reading, err := s.get(ctx, s.pods, p.Ready[i].IP, &p)
			return p.Ready[i].Name, reading, err
		})
	}
	if len(round.Readings) == 0 && p.Service != "" && (p.Route == ByService || p.Route == ByAddressOrService) {
		round.sought = min(len(p.Ready), maxSample)
		round.Readings = s.gather(ctx, round.sought*triesPerPod, round.sought, func(ctx context.Context, _ int) (string, Reading, error) {
			return s.get(ctx, s.services, p.Service, &p)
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

// get returns the name and the reading of the pod that answers at host.
func (s *Scraper) get(ctx context.Context, transport http.RoundTripper, host string, p *Pods) (string, Reading, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+net.JoinHostPort(host, s.port)+"/metrics", nil)
	if err != nil {
		return "", Reading{}, err
	}
	req.Header.Set("Accept", header.ProtobufMIMEType)
	if p.Route == ByPassthrough {
		req.Host = p.Service
		req.Header.Set(header.PassthroughLoadbalancingKey, "true")
	}
	// A bare transport follows no redirect: a pod cannot send us elsewhere.
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return "", Reading{}, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK || resp.Header.Get("Content-Type") != header.ProtobufMIMEType {
		return "", Reading{}, fmt.Errorf("%s is not a queue-proxy: status %s", host, resp.Status)
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxReply+1))
	if err != nil {
		return "", Reading{}, err
	}
	return parseReading(body)
}
