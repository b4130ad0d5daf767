package scaler_test

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/internal/load"
)

const resolution = 15 * time.Second

// metricsServer samples pods that share their work evenly.
type metricsServer struct {
	// work is in percent of one pod's request; limit, if set, caps each pod.
	work, limit float64
	// hidden pods have no metrics.
	hidden int32
	// open sums what each pod has used since the last sample.
	open      float64
	last      load.Usage
	sampledAt time.Duration
}

// measure lets a second pass, and hands over the last sample if one is asked for.
func (w *world) measure() {
	m := &w.metrics
	each := m.work / float64(max(1, w.ready()))
	if m.limit > 0 {
		each = min(each, m.limit)
	}
	if m.open += each; w.now%resolution == 0 {
		measured := -m.hidden
		for _, at := range w.readyAt {
			if at <= w.now-resolution {
				measured++
			}
		}
		measured = max(0, measured)
		m.last = load.Usage{Used: float64(measured) * m.open / resolution.Seconds(), Measured: measured}
		m.open, m.sampledAt = 0, w.now
	}
	if w.plan.MeasureEvery == 0 || w.now%w.plan.MeasureEvery != 0 {
		return
	}
	reading := m.last
	reading.Age = w.now - m.sampledAt + resolution
	if w.facts["no-metrics-api"] {
		reading = load.Usage{Fault: load.NoMetricsAPI}
	}
	w.scaler.Measured(w.now, reading)
}
