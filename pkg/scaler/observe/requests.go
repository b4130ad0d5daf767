// Package observe has what is seen of a Revision: the activators' reports, the
// pods' scrapes, and the measures that are polled from them. It is pure.
package observe

// Metric is the quantity that a Revision scales on.
type Metric uint8

const (
	// Concurrency is requests in flight, waiting ones included.
	Concurrency Metric = iota
	// RPS is requests that arrive per second.
	RPS
	// CPU is the pods' use of CPU, in percent of one pod's request.
	CPU
)

// Report is one activator's message about one Revision, exactly as it was on
// the wire: its reader must undo the activator's first-request adjustment.
type Report struct {
	// Source is the activator's pod name.
	Source string
	// Concurrency is the mean of waiting and running requests over the last second.
	Concurrency float64
	// Requests is how many arrived in that second.
	Requests float64
}

// Scrape is one round of readings from a Revision's ready pods.
type Scrape struct {
	// Concurrency and Requests are sums over the pods that answered. They leave
	// out the requests that came through an activator, which Reports count.
	Concurrency, Requests float64
	// ProxiedConcurrency and ProxiedRequests are the sums of what they leave out.
	ProxiedConcurrency, ProxiedRequests float64
	// Answered of the Asked pods gave a reading.
	Answered, Asked int32
}
