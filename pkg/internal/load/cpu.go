package load

import "time"

const (
	// FullCPU is the load of a pod that uses exactly the CPU it requests.
	FullCPU = 100
	// unlimitedSlots stands in for containerConcurrency 0, as it does in Serving.
	unlimitedSlots = 100
)

// UsageFault is why CPU use could not be read.
type UsageFault uint8

const (
	// NoFault is a good reading, even of no pod: they may all be too young.
	NoFault UsageFault = iota
	// NoMetricsAPI is a resource metrics API that is absent or failing.
	NoMetricsAPI
	// NoCPURequest is an app container with no CPU request to measure against.
	NoCPURequest
	// NoPodMetrics is an API that answers, but has long had nothing on any pod.
	NoPodMetrics
)

// Usage is one reading of the CPU that a Revision's ready pods use.
type Usage struct {
	// Used is the sum over the Measured pods, each in percent of its request.
	Used     float64
	Measured int32
	// Age is how long ago the oldest of their samples began.
	Age   time.Duration
	Fault UsageFault
}

// Requests is the Sizing for following requests. Under CPU they only wake a
// Revision, keep it awake and choose its path.
func (z Sizing) Requests() Sizing {
	if z.Metric != CPU {
		return z
	}
	slots := float64(z.Slots)
	if slots == 0 {
		slots = unlimitedSlots
	}
	return Sizing{Capacity: slots, Target: slots, Slots: z.Slots, Window: z.Window}
}

// Gauge follows the CPU use of one Revision. The zero value has no reading.
//
// A reading lags, and may leave pods out, so the true use lies between two
// figures. Only the lower may add pods, and only the higher may remove them.
type Gauge struct {
	reading Usage
	// began is when the reading's oldest sample did.
	began time.Duration
	// shrunkAt is when the number of ready pods last fell, if shrunk is set.
	shrunkAt time.Duration
	shrunk   bool
	ready    int32
	recent   highest
}

// Measured takes in a reading.
func (g *Gauge) Measured(now time.Duration, u Usage) { g.reading, g.began = u, now-u.Age }

// Reading returns the newest reading.
func (g *Gauge) Reading() Usage { return g.reading }

// Bounds returns the use that is certain now, and the most that it can have
// been within the window. A ready pod that was not measured adds nothing to the
// first, and a whole pod's capacity to the second.
func (g *Gauge) Bounds(now time.Duration, z Sizing, ready int32) (least, most float64) {
	if ready < g.ready {
		g.shrunk, g.shrunkAt = true, now
	}
	if g.ready = ready; ready == 0 {
		g.reading.Used, g.reading.Measured = 0, 0
	}
	least = g.reading.Used
	most = least + float64(max(0, ready-g.reading.Measured))*z.Capacity
	// Samples from before a pod left lack the share that the others took over.
	if ready > 0 && (g.reading.Measured == 0 || g.shrunk && g.began < g.shrunkAt) {
		most = max(most, g.recent.value())
	}
	g.recent.add(int(now/time.Second), max(1, int(z.Window/time.Second)), most)
	return least, g.recent.value()
}
