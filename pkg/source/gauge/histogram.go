package gauge

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

// maxBuckets bounds what is kept of each pod.
const maxBuckets = 100

// secondsIn has the units other than seconds that a histogram's name may end with.
var secondsIn = map[string]float64{"ms": 1e-3, "millis": 1e-3, "milliseconds": 1e-3, "microseconds": 1e-6}

// histogram sums the series that s picks. Its bounds must reach some seconds.
func (r reply) histogram(s Selector, reach float64) (sum observe.Histogram, err error) {
	family, found := r[s.Name]
	switch {
	case !found:
		return sum, errAbsent
	case family.GetType() != dto.MetricType_HISTOGRAM:
		return sum, fmt.Errorf("its type is %s, and not histogram", strings.ToLower(family.GetType().String()))
	}
	unit, named := secondsIn[s.Name[strings.LastIndexByte(s.Name, '_')+1:]]
	if !named {
		unit = 1
	}
	for _, series := range family.GetMetric() {
		if !s.picks(series.GetLabel()) {
			continue
		}
		h, err := buckets(series.GetHistogram(), unit)
		switch {
		case err != nil:
			return sum, err
		case h.Bounds[len(h.Bounds)-1] < reach:
			return sum, errors.New("its buckets end below the goal")
		case sum.Counts != nil && !slices.Equal(h.Bounds, sum.Bounds):
			return sum, errors.New("its series have different buckets")
		}
		sum.Add(h, 1)
	}
	if sum.Counts == nil {
		return sum, errUnmatched
	}
	return sum, nil
}

// buckets takes apart Prometheus' counts, each of which includes those before it.
func buckets(series *dto.Histogram, unit float64) (h observe.Histogram, err error) {
	// A count is in one of two fields, and the other reads as 0.
	total := float64(series.GetSampleCount()) + series.GetSampleCountFloat()
	var within, last float64
	for _, b := range series.GetBucket() {
		bound, count := b.GetUpperBound()*unit, float64(b.GetCumulativeCount())+b.GetCumulativeCountFloat()
		switch {
		case math.IsInf(bound, 1):
			total = count
		case bound <= 0: // Some libraries begin with a bucket for no time at all.
		case bound > last && bound <= maxValue && count >= within:
			h.Bounds, h.Counts, within, last = append(h.Bounds, bound), append(h.Counts, count-within), count, bound
		default:
			return h, errBuckets
		}
	}
	if sound := total >= within && total <= maxValue; !sound || len(h.Bounds) == 0 || len(h.Bounds) > maxBuckets {
		return h, errBuckets
	}
	h.Counts = append(h.Counts, total-within)
	return h, nil
}

var errBuckets = fmt.Errorf("it does not have 1 to %d buckets whose bounds and counts rise", maxBuckets)
