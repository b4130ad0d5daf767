package main

import (
	"context"
	"io"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"
)

var (
	// turn is the app's one worker. It makes a pod slow as it fills, at no cost in CPU.
	turn        = make(chan struct{}, 1)
	turnSeconds = prometheus.NewHistogram(prometheus.HistogramOpts{Name: "app_turn_seconds", Buckets: prometheus.ExponentialBuckets(0.05, 2, 10)})
	registry    = prometheus.NewRegistry()
)

func init() { registry.MustRegister(turnSeconds) }

// takeTurn waits for the worker, and holds it for d.
func takeTurn(ctx context.Context, d time.Duration) {
	if d == 0 {
		return
	}
	defer prometheus.NewTimer(turnSeconds).ObserveDuration()
	select {
	case turn <- struct{}{}:
		sleep(ctx, d)
		<-turn
	case <-ctx.Done():
	}
}

func writeTurns(w io.Writer) {
	families, _ := registry.Gather() // A lone histogram cannot fail.
	for _, family := range families {
		_, _ = expfmt.MetricFamilyToText(w, family) // Nobody is left to tell.
	}
}
