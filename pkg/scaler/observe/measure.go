package observe

import (
	"fmt"
	"time"
)

// The names of the Measures that are not gauges.
const (
	CPUName    = "cpu"
	MemoryName = "memory"
)

// FullRequest is the load, in Percent, of a pod that uses exactly what it requests.
const FullRequest = 100

// Unit is what a Measure's figures count.
type Unit uint8

const (
	// GaugeUnit is whatever the app's gauge counts.
	GaugeUnit Unit = iota
	// Percent is of one pod's request for CPU or memory.
	Percent
	// Millicores is of CPU.
	Millicores
	// Bytes is of memory.
	Bytes
	// Seconds is of a histogram of answers. Its Target is the time that must be told apart.
	Seconds
)

// Source is where Measures are read. Each is polled by itself, so that a slow one holds up no other.
type Source uint8

const (
	// MetricsAPI has CPU and memory.
	MetricsAPI Source = iota
	// App has its own gauges.
	App
	// Timings is the histogram of a latency goal, which the app or its queue-proxy has.
	Timings
	// Sources is how many there are.
	Sources
)

// Measure is a quantity that is polled from the ready pods, and summed over them.
type Measure struct {
	// Name is CPUName, MemoryName, or a gauge's or a histogram's name with its label matchers.
	Name string
	Unit Unit
	// Target is one pod's share of the sum. 0 < Target.
	Target float64
}

// IsGauge reports whether the app itself gives the figure.
func (m Measure) IsGauge() bool { return m.Unit == GaugeUnit }

// ShowsWork reports whether a figure is that of a gauge at work. Under 1% of the
// target it is not: an idle pod may keep a trace, such as one block of a cache.
func (m Measure) ShowsWork(figure float64) bool { return m.IsGauge() && figure >= m.Target/100 }

// Source is where m is read.
func (m Measure) Source() Source {
	switch {
	case m.IsGauge():
		return App
	case m.Unit == Seconds:
		return Timings
	}
	return MetricsAPI
}

// Capacity is one pod's load at full utilization.
func (m Measure) Capacity() float64 {
	if m.Unit == Percent {
		return max(m.Target, FullRequest)
	}
	return m.Target
}

// Endpoint is where in a pod its gauges are.
type Endpoint struct {
	// Port is 0 for the one that the app serves on.
	Port uint16
	// Path starts with a slash, and may have a query.
	Path string
}

func (e Endpoint) String() string { return fmt.Sprintf(":%d%s", e.Port, e.Path) }

// Poll is what to read from one Source.
type Poll struct {
	Source   Source
	Measures []Measure
	Endpoint Endpoint
}

// Usage is one reading of a Measure from a Revision's ready pods.
type Usage struct {
	// Used is the sum over the Measured pods, and ByPod its parts, by the pod's name.
	Used     float64
	Measured int32
	ByPod    map[string]float64
	// Timed takes the place of those for a histogram.
	Timed map[string]Histogram
	// Age is how long ago the oldest of their samples began.
	Age time.Duration
	// Fault is why some pods, or all, were not measured. It is not set for pods that are too young.
	Fault Fault
}

// Add counts one more pod. ByPod is not nil.
func (u *Usage) Add(pod string, used float64) {
	u.Used += used
	u.Measured++
	u.ByPod[pod] = used
}

// Fault is why a Measure cannot be read. The zero value is none.
type Fault struct {
	Reason FaultReason
	// Text is a clause for people. It holds no live figure, as it goes into a condition.
	Text string
}

// IsSet reports whether there is a fault.
func (f Fault) IsSet() bool { return f.Reason != "" }

// FaultReason is a condition's reason, so the values never change.
type FaultReason string

const (
	// NoMetricsAPI is a resource metrics API that is absent or failing.
	NoMetricsAPI FaultReason = "MetricsAPIUnavailable"
	// NoCPURequest is an app container with no CPU request to measure against.
	NoCPURequest FaultReason = "CPURequestMissing"
	// NoMemoryRequest is the same for memory.
	NoMemoryRequest FaultReason = "MemoryRequestMissing"
	// NoPodMetrics is an API that answers, but has long had nothing on any pod.
	NoPodMetrics FaultReason = "PodMetricsMissing"
	// GaugeUnreadable is any failure to read a gauge from a ready pod.
	GaugeUnreadable FaultReason = "GaugeUnreadable"
	// HistogramUnreadable is a latency goal's histogram that no ready pod gives.
	HistogramUnreadable FaultReason = "HistogramUnreadable"
)
