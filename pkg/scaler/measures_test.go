package scaler_test

import (
	"fmt"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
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
	last      observe.Usage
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
		m.last = observe.Usage{Used: float64(measured) * m.open / resolution.Seconds(), Measured: measured}
		m.open, m.sampledAt = 0, w.now
	}
	reading := m.last
	reading.Age = w.now - m.sampledAt + resolution
	if w.facts["no-metrics-api"] {
		reading = observe.Usage{Fault: observe.Fault{Reason: observe.NoMetricsAPI}}
	}
	w.answerPoll(observe.MetricsAPI, reading)
}

// appGauge is the app's own figure, which its pods share evenly.
type appGauge struct {
	work   float64
	silent int32
}

func (w *world) readGauges() {
	ready := w.ready()
	reading := observe.Usage{Measured: max(0, ready-w.app.silent)}
	reading.Used = w.app.work * float64(reading.Measured) / float64(max(1, ready))
	reading.ByPod = map[string]float64{}
	for pod := range reading.Measured {
		reading.ByPod[fmt.Sprint(pod)] = w.app.work / float64(ready)
	}
	if reading.Measured < ready {
		reading.Fault = observe.Fault{Reason: observe.GaugeUnreadable}
	}
	w.answerPoll(observe.App, reading)
}

// answerPoll gives every measure of a source the same reading, if one is due. A standby polls nothing.
func (w *world) answerPoll(source observe.Source, reading observe.Usage) {
	if every := w.plan.MeasureEvery[source]; every > 0 && w.now%every == 0 {
		for _, m := range w.scaler.Settings().Poll(source).Measures {
			w.scaler.Measured(w.now, m, reading)
		}
	}
}
