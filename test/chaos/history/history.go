// Package history is the account of a chaos run, and the checks on it. It is pure, and shares no code with
// the controller: what was right is worked out from the load and the faults that the run itself made.
package history

import "time"

// History is all that a run saw. Times count from its start.
type History struct {
	Seed uint64
	// Own is set for a run with only Headroom's own faults, in which nothing is excused.
	Own      bool
	Services []Service
	Faults   []Fault
	// Writes is each change to an object that Headroom maintains.
	Writes []Write
	// Restarts is when Headroom restarted the stock autoscaler.
	Restarts []time.Duration
	// Calm is when the last fault had ended and the load had stopped changing. End is when recording stopped.
	Calm, End time.Duration
	// Quiet is how long before End the last write must be.
	Quiet time.Duration
}

// Span is a stretch of time.
type Span struct{ From, To time.Duration }

func (s Span) overlaps(t Span) bool { return s.From <= t.To && t.From <= s.To }

// Service is one Knative Service's settings, and what happened to it.
type Service struct {
	Name string
	// KPA is set for a Service of Serving's own autoscaler. Its pace is not ours to check.
	KPA bool
	// Direct is set where requests pass the activators by.
	Direct bool
	// The bounds and velocities are each Revision's.
	Min, Max, Activation int
	Up, Down             Rule
	// Capacity is the requests that fill a pod, and Rest the count that is right once all is calm.
	Capacity, Rest int

	// Revisions, Ready and Levels are oldest first. Ready is the ready pods of the newest Revision.
	Revisions []Revision
	Ready     []Count
	Levels    []Level
	Served    int
	Lost      []Loss
	// Late is the requests that were served, but after too long a wait.
	Late []Span
}

// Revision is the pods that one Revision asked for, oldest first.
type Revision struct {
	Name   string
	Counts []Count
	// Replaced is when it lost its traffic to a newer one, or was overtaken before it had any. It is 0 until then.
	Replaced time.Duration `json:",omitempty"`
}

func (r *Revision) replacedBy(t time.Duration) bool { return r.Replaced > 0 && r.Replaced <= t }

// during returns the counts that may have been in force at some time in a span.
func during(counts []Count, span Span) []int {
	var found []int
	for i, count := range counts {
		if (i == 0 || count.From <= span.To) && (i == len(counts)-1 || counts[i+1].To >= span.From) {
			found = append(found, count.Replicas)
		}
	}
	return found
}

// Rule is a velocity: the most change from the count one Period ago, in Pods or in Percent. The zero value is no limit.
type Rule struct {
	Pods, Percent int
	Period        time.Duration
}

func (r Rule) change(from int) int { return r.Pods + (from*r.Percent+99)/100 }

// Count is a Deployment starting to ask for, or to have, Replicas, at some moment in a Span.
type Count struct {
	Span
	Replicas int
}

// Level is the number of callers from a time on. Each always has one request in flight.
type Level struct {
	At      time.Duration
	Callers int
}

// Loss is a request that failed.
type Loss struct {
	Span
	Error string
}

// Fault runs from before it was caused until after it was undone.
type Fault struct {
	Span
	Name string
	Harm Harm `json:",omitempty"`
	// NoReports is when it was certain that no report could reach any controller.
	NoReports *Span `json:",omitempty"`
}

// Harm is what a Fault may do through no failing of Headroom's. The zero value is nothing.
type Harm string

// The kinds of Harm.
const (
	// AnyRequest may fail or be late.
	AnyRequest Harm = "any request"
	// ProxiedRequest is a request that passes through an activator. It may fail or be late.
	ProxiedRequest Harm = "proxied request"
	// NoRelay and Revert may leave an activator connected straight to the stock autoscaler, which only a restart of that ends.
	NoRelay Harm = "no relay"
	Revert  Harm = "revert"
)

// Write is a change to an object.
type Write struct {
	At     time.Duration
	Object string
}
