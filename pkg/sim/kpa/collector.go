package kpa

import (
	"time"

	"k8s.io/apimachinery/pkg/types"
	"knative.dev/serving/pkg/apis/autoscaling"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/autoscaler/aggregation"
	"knative.dev/serving/pkg/autoscaler/config"
	"knative.dev/serving/pkg/autoscaler/metrics"
	"knative.dev/serving/pkg/autoscaler/scaling"
)

// buckets is either of Serving's two kinds of window.
type buckets interface {
	Record(time.Time, float64)
	WindowAverage(time.Time) float64
	IsEmpty(time.Time) bool
}

// collector is Serving's metric collector without its scraping goroutine. It
// keeps only the metric that the decider asks for.
type collector struct {
	stable, panic buckets
	rps           bool
	// scrapes is false where the activator never leaves the path: no data is then no load.
	scrapes    bool
	lastStable float64
}

func newCollector(m *v1alpha1.Metric, spec *scaling.DeciderSpec) *collector {
	window := func(length time.Duration) buckets {
		if m.AggregationAlgorithm() == autoscaling.MetricAggregationAlgorithmWeightedExponential {
			return aggregation.NewWeightedFloat64Buckets(length, config.BucketSize)
		}
		return aggregation.NewTimedFloat64Buckets(length, config.BucketSize)
	}
	return &collector{
		stable:  window(m.Spec.StableWindow),
		panic:   window(m.Spec.PanicWindow),
		rps:     spec.ScalingMetric == autoscaling.RPS,
		scrapes: spec.TargetBurstCapacity != -1,
	}
}

func (c *collector) record(now time.Duration, concurrency, requests float64) {
	value := concurrency
	if c.rps {
		value = requests
	}
	c.stable.Record(clock(now), value)
	c.panic.Record(clock(now), value)
}

// StableAndPanicConcurrency implements metrics.MetricClient.
func (c *collector) StableAndPanicConcurrency(_ types.NamespacedName, now time.Time) (float64, float64, error) {
	if c.scrapes && c.stable.IsEmpty(now) {
		return 0, 0, metrics.ErrNoData
	}
	c.lastStable = c.stable.WindowAverage(now)
	return c.lastStable, c.panic.WindowAverage(now), nil
}

// StableAndPanicRPS implements metrics.MetricClient.
func (c *collector) StableAndPanicRPS(key types.NamespacedName, now time.Time) (float64, float64, error) {
	return c.StableAndPanicConcurrency(key, now)
}
