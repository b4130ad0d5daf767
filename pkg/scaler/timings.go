package scaler

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

// queueProxyHistogram is the time in the app, at the port on which a queue-proxy serves its request metrics.
const (
	queueProxyHistogram = "kn_serving_invocation_duration_seconds"
	queueProxyPort      = 9091
)

// timingFault is why a latency goal's histogram cannot be read, and when that last did not matter.
type timingFault struct {
	observe.Fault
	soundAt time.Duration
}

// timings is the poll for a percentile of the latency. With no such goal it has no measure.
func (s *Settings) timings() observe.Poll {
	g, poll := s.Sizing.Goal, observe.Poll{Source: observe.Timings, Endpoint: s.Sizing.Endpoint}
	if !g.IsTimed() {
		return poll
	}
	if g.Of == "" {
		g.Of, poll.Endpoint = queueProxyHistogram, observe.Endpoint{Port: queueProxyPort, Path: "/metrics"}
	}
	poll.Measures = []observe.Measure{{Name: g.Of, Unit: observe.Seconds, Target: g.Limit.Seconds()}}
	return poll
}

func (s *Scaler) timed(m observe.Measure, u observe.Usage) {
	if wanted := s.settings.timings().Measures; len(wanted) > 0 && wanted[0] == m {
		s.timingFault.Fault = u.Fault
		s.meter.Timed(u.Timed)
	}
}

// pollTimings asks for the histogram, and says if it is missing. A pod may have none until it has ended a request.
func (s *Scaler) pollTimings(now time.Duration, w World, p *Plan) {
	f := &s.timingFault
	if !s.settings.Sizing.Goal.IsTimed() || w.Ready == 0 || w.Unrouted {
		*f = timingFault{soundAt: now}
		return
	}
	p.MeasureEvery[observe.Timings] = pollEvery[observe.Timings]
	if !f.IsSet() || p.Load.Outlook.ServiceTime == 0 || p.Load.Mean == 0 {
		f.soundAt = now
	} else if age := now - f.soundAt - 2*pollEvery[observe.Timings]; age > 0 && !p.Fault.IsSet() {
		p.Fault, p.FaultAge = f.Fault, age
	}
}
