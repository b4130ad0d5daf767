// Package history makes a trace of what Prometheus remembers of a Knative
// Service. It reads Serving's own series, so it works for any class.
package history

import (
	"context"
	"fmt"
	"math"
	"time"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/sim/trace"
)

const (
	// appTime is the queue-proxy's histogram of the time that requests spend in the app, waiting left out.
	// A server that takes it by OTLP may leave off the unit, as Mimir does.
	appTime, appTimeBare = appTimeBare + "_seconds", "kn_serving_invocation_duration"
	// stableConcurrency is the autoscaler's mean over its window, waiting included.
	stableConcurrency = "kn_revision_concurrency_stable"
	// mostSteps is well within Prometheus's limit of 11,000 for one query.
	mostSteps = 6000
)

// Query is one Service's history, up to End.
type Query struct {
	Server             *Server
	Namespace, Service string
	End                time.Time
	Since              time.Duration
}

func (q *Query) step() time.Duration {
	return (q.Since / mostSteps).Truncate(time.Second) + time.Second
}

func (q *Query) labels() string {
	return fmt.Sprintf("{k8s_namespace_name=%q,kn_service_name=%q}", q.Namespace, q.Service)
}

func (q *Query) run(ctx context.Context, promQL string) (model.Matrix, error) {
	return q.Server.queryRange(ctx, promQL, promv1.Range{Start: q.End.Add(-q.Since), End: q.End, Step: q.step()})
}

// Read prefers the queue-proxies' counters. Without them it needs o.Duration.
func (q *Query) Read(ctx context.Context, o *trace.Options) (*trace.Trace, error) {
	t := &trace.Trace{Form: fmt.Sprintf("the last %s of %s/%s from Prometheus", annotation.FormatDuration(q.Since), q.Namespace, q.Service), Heeded: map[string]bool{}}
	pods, metric, err := q.readCounters(ctx)
	if err != nil {
		return nil, err
	}
	var series *trace.Series
	if len(pods) > 0 {
		series = spread(pods, q.step())
		t.Fields = []string{"rate and latency in s from " + metric}
	} else {
		if series, err = q.readConcurrency(ctx, o.Duration); err != nil {
			return nil, err
		}
		t.Fields = []string{"concurrency from " + stableConcurrency}
		t.Warnings = []string{"the autoscaler's concurrency is a mean over its window, and counts requests that wait. The queue-proxy's " + appTime + " is better"}
	}
	if err := series.Generate(t, o); err != nil {
		return nil, fmt.Errorf("%s: %w", t.Form, err)
	}
	if lacking := q.Since - t.Span(); lacking > q.Since/10 {
		t.Notes = append(t.Notes, fmt.Sprintf("The requests span only %v of that time. In the rest the Service was idle, or the server has no samples.", t.Span().Round(time.Second)))
	}
	return t, nil
}

func (q *Query) readConcurrency(ctx context.Context, duration time.Duration) (*trace.Series, error) {
	// Several autoscalers may each hold a Revision's series.
	matrix, err := q.run(ctx, fmt.Sprintf("sum(max by (kn_revision_name) (%s%s))", stableConcurrency, q.labels()))
	const cure = "set request-metrics-protocol in Serving's config-observability, and collect the queue-proxies' metrics"
	switch {
	case err != nil:
		return nil, err
	case len(matrix) == 0:
		return nil, fmt.Errorf("%s has no %s_count%s in the last %s: if the Service had requests, %s", q.Server, appTime, q.labels(), annotation.FormatDuration(q.Since), cure)
	case duration == 0:
		return nil, fmt.Errorf("%s has the Service's concurrency, but not its requests: give their length with --duration, or %s", q.Server, cure)
	}
	series := &trace.Series{Step: q.step(), Dated: true}
	for _, sample := range matrix[0].Values {
		p := trace.NewPoint(time.Duration(sample.Timestamp.UnixNano()))
		inOrder := len(series.Points) == 0 || p.At > series.Points[len(series.Points)-1].At
		if p.Concurrency = float64(sample.Value); !math.IsInf(p.Concurrency, 0) && inOrder && q.End.Sub(sample.Timestamp.Time()).Abs() <= q.Since+lookBack {
			series.Points = append(series.Points, p)
		}
	}
	return series, nil
}
