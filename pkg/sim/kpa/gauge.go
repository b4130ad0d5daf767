package kpa

import (
	"context"

	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/metric/noop"
)

const panicGaugeName = "kn.revision.panic.mode"

// panicGauge is a MeterProvider that keeps one instrument: the decider says
// whether it is in a panic nowhere else.
type panicGauge struct {
	noop.MeterProvider
	callback metric.Callback
	observer panicObserver
}

func (g *panicGauge) Meter(string, ...metric.MeterOption) metric.Meter { return panicMeter{gauge: g} }

func (g *panicGauge) read() bool {
	return g.callback(context.Background(), &g.observer) == nil && g.observer.panicking
}

type panicMeter struct {
	noop.Meter
	gauge *panicGauge
}

type panicInstrument struct{ noop.Int64ObservableGauge }

func (panicMeter) Int64ObservableGauge(name string, _ ...metric.Int64ObservableGaugeOption) (metric.Int64ObservableGauge, error) {
	if name == panicGaugeName {
		return panicInstrument{}, nil
	}
	return noop.Int64ObservableGauge{}, nil
}

func (m panicMeter) RegisterCallback(f metric.Callback, _ ...metric.Observable) (metric.Registration, error) {
	m.gauge.callback = f
	return noop.Registration{}, nil
}

type panicObserver struct {
	noop.Observer
	panicking bool
}

func (o *panicObserver) ObserveInt64(instrument metric.Int64Observable, value int64, _ ...metric.ObserveOption) {
	if _, ok := instrument.(panicInstrument); ok {
		o.panicking = value > 0
	}
}
