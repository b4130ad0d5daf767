package demand

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

// WithUnreported counts as direct whatever the pods took from activators beyond
// what those have reported. While an activator is unheard, that is all there is
// to know of its requests.
func (m *Meter) WithUnreported(s observe.Scrape) observe.Scrape {
	if s.Answered > 0 {
		reported := m.proxied().times(float64(s.Answered) / float64(s.Asked))
		s.Concurrency += max(0, s.ProxiedConcurrency-reported.concurrency)
		s.Requests += max(0, s.ProxiedRequests-reported.rate)
	}
	return s
}

// Awaited takes in requests that no activator reports, and that wait for the first pod. arrived of them are new.
// They count as direct load until the next readings.
func (m *Meter) Awaited(now time.Duration, waiting, arrived float64) {
	m.advance(now)
	if m.open.arrivals += arrived; arrived > 0 {
		m.lastArrival = now
	}
	m.direct, m.lastRequest = flow{concurrency: waiting}, now
}
