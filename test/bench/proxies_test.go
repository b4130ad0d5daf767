//go:build e2e

package bench

import (
	"math/rand/v2"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"sync/atomic"

	"knative.dev/networking/pkg/http/header"
	"knative.dev/serving/pkg/autoscaler/metrics"
	"knative.dev/serving/pkg/networking"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

const podsEach = 4

// podAddress is in the spare range, all of which the local cluster's node answers for.
func podAddress(member, pod int) netip.Addr {
	n := 256 + member*podsEach + pod
	return netip.AddrFrom4([4]byte{10, 98, byte(n >> 8), byte(n)})
}

// proxies answers for the queue-proxies of all the fleet's pods.
type proxies struct {
	direct  bool
	scrapes atomic.Int64
	// surge gives the first Revision five times the load.
	surge atomic.Bool
}

func startProxies(r *rig.Rig, direct bool) *proxies {
	p := &proxies{direct: direct}
	listener, err := net.Listen("tcp", ":"+strconv.Itoa(networking.AutoscalingQueueMetricsPort))
	r.Must(err)
	server := &http.Server{Handler: p}
	go func() { _ = server.Serve(listener) }() // It ends with Close.
	r.T.Cleanup(func() { _ = server.Close() })
	return p
}

// load is a Revision's. At Serving's defaults it needs four pods, and leaves no room for a burst.
func (p *proxies) load(first bool) load {
	concurrency := 240 + 20*rand.Float64()
	if first && p.surge.Load() {
		concurrency *= 5
	}
	return load{concurrency, 10 * concurrency}
}

func (p *proxies) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	p.scrapes.Add(1)
	pod, _ := netip.ParseAddrPort(request.Host) // Both classes ask by address.
	l := p.load(pod.Addr().Less(podAddress(1, 0)))
	stat := metrics.Stat{
		PodName: "service-00001-deployment-" + request.Host, ProcessUptime: 3600,
		AverageConcurrentRequests: l.concurrency / podsEach, RequestCount: l.requests / podsEach,
	}
	if !p.direct {
		stat.AverageProxiedConcurrentRequests, stat.ProxiedRequestCount = stat.AverageConcurrentRequests, stat.RequestCount
	}
	body, _ := stat.Marshal() // It has no field that can fail.
	w.Header().Set("Content-Type", header.ProtobufMIMEType)
	_, _ = w.Write(body) // The autoscaler counts a failure itself.
}
