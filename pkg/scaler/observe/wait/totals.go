// Package wait estimates how long requests wait for a slot, from load that is
// reported once a second. It is pure.
package wait

import "slices"

// Bounds are the upper edges of the buckets of Totals, in seconds. Reports
// cannot tell waits below the first from none.
var Bounds = [...]float64{0.1, 0.25, 0.5, 1, 2, 5, 10, 20, 45, 90, 180, 600}

// Totals is a histogram of waits. Counts are estimates, and so are fractions.
type Totals struct {
	// Requests is how many have stopped waiting, or never did; Seconds is the sum of their waits.
	Requests, Seconds float64
	// Buckets counts those that waited for more than the bound before and up
	// to the bound of the same index. The last has no upper bound.
	Buckets [len(Bounds) + 1]float64
	// Longest is the longest wait. In a Line's running Totals, it is that of the latest queue.
	Longest float64
}

// Add counts requests that each waited for seconds.
func (t *Totals) Add(requests, seconds float64) {
	i, _ := slices.BinarySearch(Bounds[:], seconds)
	t.Buckets[i] += requests
	t.Requests += requests
	t.Seconds += requests * seconds
	t.Longest = max(t.Longest, seconds)
}

// Merge adds u, times weight.
func (t *Totals) Merge(u *Totals, weight float64) {
	t.Longest = max(t.Longest, u.Longest)
	t.Requests += weight * u.Requests
	t.Seconds += weight * u.Seconds
	for i := range t.Buckets {
		t.Buckets[i] += weight * u.Buckets[i]
	}
}

// Since returns the waits that came after an earlier reading of a Line's Totals.
func (t *Totals) Since(before *Totals) Totals {
	after := *t
	after.Merge(before, -1)
	after.Longest = 0
	for i := 1; i < len(after.Buckets); i++ {
		if after.Buckets[i] > dust {
			if after.Longest = max(t.Longest, Bounds[i-1]); i < len(Bounds) {
				after.Longest = min(after.Longest, Bounds[i])
			}
		}
	}
	return after
}

// Mean is the mean wait in seconds; 0 with no request.
func (t *Totals) Mean() float64 {
	if t.Requests <= 0 {
		return 0
	}
	return t.Seconds / t.Requests
}

// Quantile is the wait in seconds that a share q of the requests stayed within.
// It interpolates within a bucket, up to the longest wait, gives 0 for the first, and at most the last bound.
func (t *Totals) Quantile(q float64) float64 {
	rank := q*t.Requests - t.Buckets[0]
	if rank <= 0 {
		return 0
	}
	for i := 1; i < len(Bounds); i++ {
		if rank <= t.Buckets[i] {
			top := Bounds[i]
			if t.Longest >= Bounds[i-1] {
				top = min(top, t.Longest)
			}
			return Bounds[i-1] + (top-Bounds[i-1])*rank/t.Buckets[i]
		}
		rank -= t.Buckets[i]
	}
	return Bounds[len(Bounds)-1]
}
