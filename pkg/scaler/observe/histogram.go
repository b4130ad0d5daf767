package observe

import (
	"math"
	"slices"
)

// Histogram counts answers by the seconds that they took. The zero value has none.
type Histogram struct {
	// Bounds rise, and are never changed. Counts has those up to each bound and beyond the one before, and then those beyond the last.
	Bounds, Counts []float64
}

// Add adds the counts of another, times weight. If that has other bounds, it takes their place.
func (h *Histogram) Add(o Histogram, weight float64) {
	if len(o.Counts) > 0 && !slices.Equal(h.Bounds, o.Bounds) {
		*h = Histogram{o.Bounds, make([]float64, len(o.Counts))}
	}
	for i, count := range o.Counts {
		h.Counts[i] += weight * count
	}
}

// Total is the number of answers.
func (h Histogram) Total() float64 { return h.from(0) }

func (h Histogram) from(bucket int) (sum float64) {
	for _, count := range h.Counts[bucket:] {
		sum += count
	}
	return sum
}

// tail is one bucket: its edges, and the answers beyond each. Within it they are taken to thin out
// exponentially, as slow ones do. A straight line would put most of a wide bucket's answers far too late.
type tail struct{ low, high, beyondLow, beyondHigh float64 }

func (h Histogram) tail(bucket int) tail {
	t := tail{high: h.Bounds[bucket], beyondLow: h.from(bucket), beyondHigh: h.from(bucket + 1)}
	if bucket > 0 {
		t.low = h.Bounds[bucket-1]
	}
	return t
}

// curve is an offset that lets the counts reach 0, and the logarithm of their fall over the bucket.
func (t tail) curve() (offset, fall float64) {
	offset = t.beyondLow / 100
	return offset, math.Log((t.beyondLow + offset) / (t.beyondHigh + offset))
}

// Over is how many answers took longer than some seconds.
func (h Histogram) Over(seconds float64) float64 {
	bucket, _ := slices.BinarySearch(h.Bounds, seconds)
	if seconds <= 0 || bucket == len(h.Bounds) || h.Counts[bucket] == 0 {
		return h.from(bucket)
	}
	t := h.tail(bucket)
	offset, fall := t.curve()
	return max(t.beyondHigh, (t.beyondLow+offset)*math.Exp(-fall*(seconds-t.low)/(t.high-t.low))-offset)
}

// Quantile is the seconds that a share of the answers stayed within, for a share below 1; 0 with no answer.
func (h Histogram) Quantile(share float64) float64 {
	late := (1 - share) * h.Total()
	if late <= 0 {
		return 0
	}
	for bucket := range h.Bounds {
		if t := h.tail(bucket); t.beyondHigh <= late {
			offset, fall := t.curve()
			return t.low + (t.high-t.low)*math.Log((t.beyondLow+offset)/(late+offset))/fall
		}
	}
	last := len(h.Bounds)
	return h.Bounds[last-1] * (1 + math.Log(h.Counts[last]/late))
}
