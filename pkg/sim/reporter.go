package sim

import (
	"time"

	"knative.dev/networking/pkg/http/stats"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

const activatorName = "activator"

// firstRequest is what an activator sends at once for a Revision that it has no count for.
var firstRequest = observe.Report{Source: activatorName, Concurrency: 1, Requests: 1}

// reporter measures load as the activator and the queue-proxies do, with their own averager.
type reporter struct {
	// proxied is nil while the activator has forgotten the Revision.
	proxied *stats.RequestStats
	// announced is the requests of this period that were already reported.
	announced float64

	// pods counts the requests that went past the activator; snapshot is its last second.
	pods     *stats.RequestStats
	snapshot stats.RequestStatsReport
}

func newReporter() reporter { return reporter{pods: stats.NewRequestStats(clock(0))} }

func clock(now time.Duration) time.Time { return time.Unix(0, int64(now)) }

// began counts a request in, and reports whether the activator announces it.
func (r *reporter) began(now time.Duration, direct bool) (first bool) {
	if first = !direct && r.proxied == nil; first {
		r.proxied, r.announced = stats.NewRequestStats(clock(now)), 1
	}
	r.counter(direct).HandleEvent(stats.ReqEvent{Time: clock(now), Type: stats.ReqIn})
	return first
}

func (r *reporter) ended(now time.Duration, direct bool) {
	r.counter(direct).HandleEvent(stats.ReqEvent{Time: clock(now), Type: stats.ReqOut})
}

func (r *reporter) counter(direct bool) *stats.RequestStats {
	if direct {
		return r.pods
	}
	return r.proxied
}

// report closes a second. The activator has a message unless it has forgotten
// the Revision, which it does after reporting a second with no load.
func (r *reporter) report(now time.Duration) (observe.Report, bool) {
	r.snapshot = r.pods.Report(clock(now))
	if r.proxied == nil {
		return observe.Report{}, false
	}
	second := r.proxied.Report(clock(now))
	message := observe.Report{
		Source:      activatorName,
		Concurrency: max(second.AverageConcurrency-r.announced, 0),
		Requests:    second.RequestCount - r.announced,
	}
	r.announced = 0
	if second.AverageConcurrency == 0 {
		r.proxied = nil
	}
	return message, true
}

// direct is what scraping every pod would add to the activator's reports.
func (r *reporter) direct() (concurrency, requests float64) {
	return r.snapshot.AverageConcurrency, r.snapshot.RequestCount
}
