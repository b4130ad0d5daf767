// Package sim replays traffic against an autoscaler in a closed loop: requests
// wait for a free slot, the autoscaler hears of them as it would in a cluster,
// and the pods that it asks for take time to start and to stop.
//
// A run is deterministic. Time is a duration since the run began.
package sim

import (
	"context"
	"fmt"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/sim/trace"
)

const (
	// DefaultStopTime is how long Serving's queue-proxy keeps a deleted pod alive.
	DefaultStopTime = observe.DrainTime
	// MaxPods and MaxLoad bound the memory of a run.
	MaxPods = 2_000_000
	MaxLoad = 1_000_000

	// halfTick puts scrapes out of step with the activator's reports, by the
	// mean lag between two unrelated one-second timers.
	halfTick = time.Second / 2
	// minOvertime is the least that a run goes on for requests that still wait.
	minOvertime = time.Hour
)

// Scenario is everything about a run but the autoscaler.
type Scenario struct {
	// Requests, in order of arrival, or else Steps, in order of time, are the traffic.
	Requests []trace.Request
	Steps    []Step
	// For is the length of the run. 0 is until the last request ends.
	For time.Duration
	// From is the whole second at which the Result starts to count. What comes
	// before it only brings the Revision to a realistic state.
	From time.Duration
	// Limits end the Requests that take too long. They do not apply to Steps.
	Limits Limits

	// Slots is containerConcurrency; 0 is unlimited.
	Slots int32
	// App does not slow the requests of Steps.
	App App
	// StartTime is from a pod's creation until it is ready. StopTime is from its
	// deletion until it is gone, or longer if it still has requests.
	StartTime, StopTime time.Duration
	// StartSpread is how much sooner or later than StartTime a pod may be ready.
	StartSpread time.Duration
	// Deadline is the progress deadline; 0 is Serving's default.
	Deadline time.Duration
	Start    Start
	Service  Service

	// Timeline asks for a Row for each second, and Longest for its longest wait and latency, which take much more memory.
	Timeline, Longest bool
}

// Length is how long the traffic lasts. A run may go on for the requests that still wait then.
func (s *Scenario) Length() time.Duration {
	if s.For > 0 {
		return s.For
	}
	return trace.Length(s.Requests)
}

// Step sets the requests in flight from a time on. They end only when a later
// Step says so, newest first.
type Step struct {
	At   time.Duration
	Load int
}

// Start is a Revision as it enters a run.
type Start struct {
	// Name and At are set by Run. At is 0 but for a Revision that a Deploy makes.
	Name string
	At   time.Duration
	// Pods are ready or, after a Deploy, have just been asked for.
	Pods int32
	// New is a Revision that has just been created, so that initial-scale applies.
	New bool
	// KeepFor is how long the autoscaler keeps Pods, whatever the load. See WarmUp.
	KeepFor time.Duration
	// Deadline is the progress deadline. Run takes it from the Scenario.
	Deadline time.Duration
	// AlwaysSchedulable is Serving's pod-is-always-schedulable. Run sets it where nodes come.
	AlwaysSchedulable bool
}

// ByWarmStart is the reason for pods that only Start.KeepFor keeps.
const ByWarmStart = "WarmStart"

// WarmUp is how long an autoscaler needs to see the true load of a trace. A trace
// lacks the requests that were in flight as it began, so the load takes as long
// as a request to build up, and then a window to be averaged.
func WarmUp(requests []trace.Request, window time.Duration) time.Duration {
	var seconds, count float64
	for _, r := range requests {
		if r.Arrival >= window {
			break
		}
		seconds, count = seconds+r.Duration.Seconds(), count+1
	}
	return window + time.Duration(seconds/max(count, 1)*float64(time.Second))
}

// Autoscaler is a class of autoscaler, as the cluster sees it. One value serves one Revision in one run.
type Autoscaler interface {
	// Begin comes before any other call.
	Begin(Start)
	// Sibling returns the Autoscaler of the Service's next Revision, which has the same settings.
	Sibling() Autoscaler
	// Observe comes before each Step, unless the Service is Plain.
	Observe(*Cluster)
	// Report delivers an activator's message.
	Report(now time.Duration, r observe.Report)
	// Scraped delivers the pods' readings, once a second.
	Scraped(now time.Duration, s observe.Scrape)
	// Step follows each of those, each whole second and each change in the ready pods.
	// startTime is how long pods are known to take to start, or 0.
	Step(now time.Duration, ready int32, startTime time.Duration) Order
}

// Order is what an Autoscaler asks of the cluster.
type Order struct {
	Replicas int32
	Reason   string
	// Serve takes the activator out of the path.
	Serve bool
	// IdleFirst removes the least busy pods first, as pod-deletion-cost does.
	IdleFirst bool
	// Ready is set once Serving may route to the Revision.
	Ready bool
	// TimeEvery is how often it reads the pods' histogram; 0 is never.
	TimeEvery time.Duration
}

// Run plays the scenario to its end.
func Run(ctx context.Context, s *Scenario, a Autoscaler) (*Result, error) {
	return RunTogether(ctx, []Entrant{{s, a}})
}

// Entrant is one Service in a run.
type Entrant struct {
	Scenario   *Scenario
	Autoscaler Autoscaler
}

// RunTogether plays one or more Services on one clock and in one cluster, until the last
// has ended. Their Scenarios must agree in For, From, Timeline, Room and NodeTime.
func RunTogether(ctx context.Context, entrants []Entrant) (*Result, error) {
	w := newWorld(entrants)
	for second := time.Duration(0); ; second += time.Second {
		if second%(64*time.Second) == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		w.wholeSecond(second)
		if w.asked() > MaxPods {
			return nil, fmt.Errorf("at %v the autoscaler asks for %d pods, and the simulator holds at most %d: set max-scale",
				second, w.asked(), MaxPods)
		}
		if w.over() {
			return w.result(), nil
		}
		w.halfSecond(second + halfTick)
	}
}
