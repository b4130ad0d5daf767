package history

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/headroom-autoscaler/headroom/pkg/sim/trace"
)

// reading is one pod's counters when they were collected.
type reading struct {
	// at is since the Unix epoch.
	at                time.Duration
	requests, seconds float64
}

// lookBack is longer than any server's.
const lookBack = time.Hour

// readCounters returns each pod's readings, oldest first, and the name of their histogram.
func (q *Query) readCounters(ctx context.Context) (pods [][]reading, metric string, err error) {
	// A push may put the Service's name on every series. Otherwise it is on target_info.
	targets, err := q.run(ctx, "count by (job, instance) (target_info"+q.labels()+")")
	for _, metric = range []string{appTime, appTimeBare} {
		if err == nil {
			pods, err = q.readHistogram(ctx, metric, targets)
		}
		if len(pods) > 0 {
			break
		}
	}
	return pods, metric, err
}

// anyOf is a matcher for the values that targets have for a label.
func anyOf(targets model.Matrix, label model.LabelName) string {
	var values []string
	for _, target := range targets {
		values = append(values, regexp.QuoteMeta(string(target.Metric[label])))
	}
	slices.Sort(values)
	return fmt.Sprintf("%s=~%q", label, strings.Join(slices.Compact(values), "|"))
}

// readHistogram selects no series of another Service's, which a large cluster's server would refuse to load. PromQL's rate()
// will not do: it misses what a pod served before its first sample, which for a quiet Service is everything.
func (q *Query) readHistogram(ctx context.Context, metric string, targets model.Matrix) ([][]reading, error) {
	var replies [3]map[model.Fingerprint][]model.SamplePair
	for i, parts := range [3][3]string{{"max", "timestamp", "_count"}, {"sum", "", "_count"}, {"sum", "", "_sum"}} {
		series := fmt.Sprintf("%s(%s%s)", parts[1], metric+parts[2], q.labels())
		if len(targets) > 0 {
			// Another Service's pod may have had the same address at another time.
			series += fmt.Sprintf(" or (%s(%s{%s,%s}) and on (job, instance) target_info%s)",
				parts[1], metric+parts[2], anyOf(targets, model.JobLabel), anyOf(targets, model.InstanceLabel), q.labels())
		}
		matrix, err := q.run(ctx, fmt.Sprintf("%s by (job, instance, pod, k8s_pod_name) (%s)", parts[0], series))
		if err != nil || len(matrix) == 0 {
			return nil, err
		}
		replies[i] = map[model.Fingerprint][]model.SamplePair{}
		for _, series := range matrix {
			replies[i][series.Metric.Fingerprint()] = series.Values
		}
	}
	var pods [][]reading
	for _, pod := range slices.Sorted(maps.Keys(replies[0])) {
		if readings := q.join(replies[0][pod], replies[1][pod], replies[2][pod]); len(readings) > 0 {
			pods = append(pods, readings)
		}
	}
	return pods, nil
}

// join keeps one reading for each time that the pod was collected.
func (q *Query) join(times, counts, sums []model.SamplePair) (readings []reading) {
	earliest, latest := float64(q.End.Add(-q.Since-lookBack).Unix()), float64(q.End.Add(lookBack).Unix())
	for _, t := range times {
		r := reading{at: time.Duration(float64(t.Value) * 1e9), requests: valueAt(counts, t.Timestamp), seconds: valueAt(sums, t.Timestamp)}
		sound := float64(t.Value) >= earliest && float64(t.Value) <= latest && r.requests >= 0 && r.seconds >= 0
		if sound && (len(readings) == 0 || r.at > readings[len(readings)-1].at) {
			readings = append(readings, r)
		}
	}
	return readings
}

func valueAt(samples []model.SamplePair, t model.Time) float64 {
	if i, ok := slices.BinarySearchFunc(samples, t, func(s model.SamplePair, t model.Time) int { return cmp.Compare(s.Timestamp, t) }); ok {
		return float64(samples[i].Value)
	}
	return math.NaN()
}

// spread shares each rise of the counters evenly over the time in which it came.
func spread(pods [][]reading, leastStep time.Duration) *trace.Series {
	step, begin := max(leastStep, interval(pods)), time.Duration(math.MaxInt64)
	for _, readings := range pods {
		begin = min(begin, readings[0].at)
	}
	var steps []reading
	add := func(from, to reading) {
		for at := from.at; at < to.at; {
			i := int((at - begin) / step)
			end := min(to.at, begin+time.Duration(i+1)*step)
			share := float64(end-at) / float64(to.at-from.at)
			steps = append(steps, make([]reading, max(0, i+1-len(steps)))...)
			steps[i].requests += share * (to.requests - from.requests)
			steps[i].seconds += share * (to.seconds - from.seconds)
			at = end
		}
	}
	for _, readings := range pods {
		for i, r := range readings {
			switch {
			case i > 0 && r.requests >= readings[i-1].requests && r.seconds >= readings[i-1].seconds:
				add(readings[i-1], r)
			case r.at >= begin+step:
				// A new pod counts from zero. What one had as the history began may be from long before.
				add(reading{at: r.at - step}, r)
			}
		}
	}
	series := &trace.Series{Step: step, Dated: true}
	for i, s := range steps {
		p := trace.NewPoint(begin + time.Duration(i+1)*step)
		p.Rate, p.Latency = s.requests/step.Seconds(), s.seconds/s.requests
		series.Points = append(series.Points, p)
	}
	return series
}

// interval is the usual time between two readings of a pod, or 0.
func interval(pods [][]reading) time.Duration {
	var gaps []time.Duration
	for _, readings := range pods {
		for i := 1; i < len(readings); i++ {
			gaps = append(gaps, readings[i].at-readings[i-1].at)
		}
	}
	if len(gaps) == 0 {
		return 0
	}
	slices.Sort(gaps)
	return gaps[len(gaps)/2].Round(time.Second)
}
