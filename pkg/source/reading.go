// Package source reads load where it is measured: the activators' reports, from
// the relay's feed, and the queue-proxies' figures, from the pods.
package source

import (
	"fmt"
	"math"

	"knative.dev/serving/pkg/autoscaler/metrics"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

const (
	// maxReply is several times a real reply.
	maxReply = 1 << 10
	// maxPodLoad is far beyond what one pod can hold.
	maxPodLoad = 1e7
)

// Reading is one queue-proxy's account of its last second.
type Reading struct {
	// Concurrency is all the pod's requests in flight.
	Concurrency float64
	// DirectConcurrency and DirectRequests leave out what an activator sent.
	DirectConcurrency, DirectRequests float64
	// ProxiedRequests is the arrivals that an activator sent.
	ProxiedRequests float64
}

// Round is the readings of one Revision's pods, by pod name.
type Round struct {
	Readings map[string]Reading
	// sought of the ready pods were to be read.
	sought, ready int
}

// Scrape sums a Round. A sample is scaled up to all the ready pods.
func (r Round) Scrape() observe.Scrape {
	s := observe.Scrape{Answered: int32(len(r.Readings)), Asked: int32(r.sought)} //nolint:gosec // Pod counts.
	for _, reading := range r.Readings {
		share := float64(r.ready) / float64(r.sought)
		s.Concurrency += reading.DirectConcurrency * share
		s.Requests += reading.DirectRequests * share
		s.ProxiedConcurrency += (reading.Concurrency - reading.DirectConcurrency) * share
		s.ProxiedRequests += reading.ProxiedRequests * share
	}
	return s
}

func parseReading(body []byte) (string, Reading, error) {
	if len(body) > maxReply {
		return "", Reading{}, fmt.Errorf("the reply is over %d bytes", maxReply)
	}
	var stat metrics.Stat
	if err := stat.Unmarshal(body); err != nil {
		return "", Reading{}, err
	}
	for _, v := range [...]float64{stat.AverageConcurrentRequests, stat.AverageProxiedConcurrentRequests, stat.RequestCount, stat.ProxiedRequestCount} {
		if math.IsNaN(v) || v < 0 || v > maxPodLoad {
			return "", Reading{}, fmt.Errorf("%v is not a load", v)
		}
	}
	return stat.PodName, Reading{
		Concurrency:       stat.AverageConcurrentRequests,
		DirectConcurrency: less(stat.AverageConcurrentRequests, stat.AverageProxiedConcurrentRequests),
		DirectRequests:    less(stat.RequestCount, stat.ProxiedRequestCount),
		ProxiedRequests:   stat.ProxiedRequestCount,
	}, nil
}

// less subtracts, and takes what is left of two equal means to be nothing.
func less(all, proxied float64) float64 {
	if all-proxied < 1e-9 {
		return 0
	}
	return all - proxied
}
