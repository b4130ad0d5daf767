package demand

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

// Readings follows one Measure of one Revision. The zero value has no reading.
//
// A reading may lag, and may leave pods out, so the true load lies between two
// figures. Only the lower may add pods, and only the higher may remove them.
type Readings struct {
	newest observe.Usage
	// began is when the newest reading's oldest sample did.
	began time.Duration
	// shrunkAt is when the number of ready pods last fell, if shrunk is set.
	shrunkAt time.Duration
	shrunk   bool
	ready    int32
	recent   highest
}

// Add takes in a reading.
func (r *Readings) Add(now time.Duration, u observe.Usage) { r.newest, r.began = u, now-u.Age }

// Newest returns the newest reading.
func (r *Readings) Newest() observe.Usage { return r.newest }

// Bounds returns the load that is certain now, and the most that it can have
// been within the window. A ready pod that was not measured adds nothing to the
// first, and a whole pod's capacity to the second.
func (r *Readings) Bounds(now time.Duration, m observe.Measure, window time.Duration, ready int32) (least, most float64) {
	if ready < r.ready {
		r.shrunk, r.shrunkAt = true, now
	}
	if r.ready = ready; ready == 0 {
		r.newest.Used, r.newest.Measured = 0, 0
	}
	least = r.newest.Used
	most = least + float64(max(0, ready-r.newest.Measured))*m.Capacity()

	// Samples from before a pod left lack the share that the others took over.
	remembered, outdated := most, r.shrunk && r.began < r.shrunkAt
	if m.IsGauge() {
		// A gauge has no lag, so its next reading settles every doubt.
		remembered, outdated = least, false
	}
	if ready > 0 && (r.newest.Measured == 0 || outdated) {
		remembered = max(remembered, r.recent.value())
	}
	r.recent.add(int(now/time.Second), max(1, int(window/time.Second)), remembered)
	return least, max(most, r.recent.value())
}
