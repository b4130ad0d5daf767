package telemetry

import (
	"errors"

	"go.opentelemetry.io/otel/metric"
)

// registry makes the instruments of one meter, and remembers them for its callback.
type registry struct {
	meter metric.Meter
	all   []metric.Observable
	err   error
}

// gauge is an observable instrument, read at each collection. A series that a
// collection does not observe is gone from it, so nothing is ever unregistered.
type gauge = metric.Float64ObservableGauge

func (r *registry) gauge(name, unit, description string) gauge {
	g, err := r.meter.Float64ObservableGauge(name, metric.WithUnit(unit), metric.WithDescription(description))
	r.all, r.err = append(r.all, g), errors.Join(r.err, err)
	return g
}

func (r *registry) counter(name, unit, description string) metric.Float64ObservableCounter {
	c, err := r.meter.Float64ObservableCounter(name, metric.WithUnit(unit), metric.WithDescription(description))
	r.all, r.err = append(r.all, c), errors.Join(r.err, err)
	return c
}

func (r *registry) register(collect metric.Callback) error {
	_, err := r.meter.RegisterCallback(collect, r.all...)
	return errors.Join(r.err, err)
}
