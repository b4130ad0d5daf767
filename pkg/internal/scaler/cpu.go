package scaler

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/internal/load"
)

const (
	// measureEvery is a third of metrics-server's usual resolution, so that
	// polling adds little to its lag.
	measureEvery = 5 * time.Second
	// readingLife is how long a reading stands with no other to follow it.
	readingLife = 30 * time.Second
	// idleCPU is the use that, with no request either, is no demand.
	idleCPU = load.FullCPU / 10
)

// cpu is the state of a Revision that scales on CPU.
type cpu struct {
	gauge      load.Gauge
	measuredAt time.Duration
	// soundAt is the last time with no fault in the reading.
	soundAt time.Duration
}

// Measured takes in one reading of the pods' CPU use.
func (s *Scaler) Measured(now time.Duration, u load.Usage) {
	if s.cpu != nil {
		s.cpu.gauge.Measured(now, u)
		s.cpu.measuredAt = now
	}
}

// measure replaces the requests' demand in p with that of the CPU, if that is
// the metric. It reports whether the count must hold for want of a reading.
func (s *Scaler) measure(now time.Duration, w World, p *Plan) (blind bool) {
	if s.settings.Sizing.Metric != load.CPU {
		s.cpu = nil
		return false
	}
	if s.cpu == nil {
		s.cpu = &cpu{measuredAt: now, soundAt: now}
	}
	c := s.cpu
	if w.Ready > 0 {
		p.MeasureEvery = measureEvery
	}
	if now-c.measuredAt > readingLife {
		c.gauge.Measured(now, load.Usage{})
	}
	least, most := c.gauge.Bounds(now, s.settings.Sizing, w.Ready)
	reading := c.gauge.Reading()
	if reading.Fault == load.NoFault {
		c.soundAt = now
	} else if p.Gap == NoGap || p.Gap == Warming {
		p.Gap, p.DataAge = gapOf(reading.Fault), now-c.soundAt
	}

	// With no request, CPU counts only where a floor rules out zero anyway.
	requested := p.Load.Pods > 0
	counts := requested || s.settings.Policy.Min > 0 && !w.Unrouted
	p.Load = load.Demand{}
	working := least >= idleCPU || most >= idleCPU && s.history.Demand > 0 && reading.Measured > 0
	if requested || counts && working {
		p.Load = s.cpuDemand(least, most)
	}
	if blind = counts && reading.Measured == 0 && s.replicas > 0; blind && p.Gap == NoGap {
		p.Gap = Warming
	}
	return blind
}

// cpuDemand grows for the least use and shrinks for the most. A reading is a
// mean over many seconds already, so it counts at once.
func (s *Scaler) cpuDemand(least, most float64) load.Demand {
	z, band, previous := &s.settings.Sizing, &s.settings.Policy.Range, s.history.Demand
	d := load.Demand{Newest: least, Mean: least, Need: max(1, load.Pods(least, z.Capacity))}
	d.Present = max(d.Need, load.Pods(least, z.Target))
	keep := load.Pods(most, z.Target)
	if band.IsSet() && most >= band.Low*z.Capacity*float64(previous) {
		keep = previous
	}
	d.Peak = max(d.Need, min(keep, max(s.replicas, previous)))
	d.Pods = max(d.Present, d.Peak)
	return d
}

func gapOf(f load.UsageFault) Gap {
	switch f {
	case load.NoMetricsAPI:
		return NoMetricsAPI
	case load.NoCPURequest:
		return NoCPURequest
	default:
		return Unmeasured
	}
}
