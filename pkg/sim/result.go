package sim

import (
	"iter"
	"slices"
	"time"
)

// Result is what a run cost, and how long its requests took.
type Result struct {
	Length time.Duration
	// PodSeconds counts each pod from its creation until it is gone or the run ends.
	PodSeconds float64
	// PodStarts leaves out the pods that the run began with.
	PodStarts int
	// ColdStarts is the requests that found no ready pod, and no other request waiting for one.
	ColdStarts int
	// Requests arrived. Unserved of them still waited at the end, and count
	// with their wait so far.
	Requests, Unserved int
	// Serving ended TimedOut of them, and the callers of GaveUp left. They too
	// count with the time that they waited.
	TimedOut, GaveUp int
	// Retries is how often callers sent again. A request and its retries count as one in all else.
	Retries int
	// Wait is the time spent waiting for a slot, and Latency that from the first arrival to the end.
	Wait, Latency Times
	Timeline      Timeline
	// MostPods is the most that existed at once.
	MostPods int32
	// Revisions is empty if the Service is Plain.
	Revisions []RevisionResult
	// Services has the Result of each, if this is the sum of several.
	Services []*Result
}

// RevisionResult is one Revision's part of a Result.
type RevisionResult struct {
	Name string
	// ReadyAt counts only if it became Ready.
	CreatedAt, ReadyAt time.Duration
	Ready              bool
	// MissedAt is when it missed its progress deadline, or 0. A Broken one, whose Deploy Fails, is bound to.
	MissedAt time.Duration
	Broken   bool
	// Percent of the traffic and Pods are what it had at the end.
	Percent    int64
	Pods       int32
	PodSeconds float64
	Requests   int
	Timeline   Timeline
}

// Late reports whether it missed its progress deadline with pods that work.
func (r *RevisionResult) Late() bool { return r.MissedAt > 0 && !r.Broken }

// Lost is the requests that failed.
func (r *Result) Lost() int { return r.TimedOut + r.GaveUp }

// MeanPods is the mean number of pods that existed.
func (r *Result) MeanPods() float64 { return r.PodSeconds / max(r.Length, time.Second).Seconds() }

// Times sums up a time that each request took, in seconds.
type Times struct {
	Mean, P95, P99, Max float64
}

// summarize takes the requests that have no entry in times to have taken none.
func summarize(times []time.Duration, requests int) Times {
	if requests == 0 {
		return Times{}
	}
	slices.Sort(times)
	var sum float64
	for _, t := range times {
		sum += t.Seconds()
	}
	// A percentile is by nearest rank.
	percentile := func(p int) float64 {
		if rank := (requests*p+99)/100 - (requests - len(times)); rank > 0 {
			return times[rank-1].Seconds()
		}
		return 0
	}
	return Times{Mean: sum / float64(requests), P95: percentile(95), P99: percentile(99), Max: percentile(100)}
}

// Row is a Revision, or all of them, at one whole second.
type Row struct {
	// Load is the requests in flight, of which Waiting have no slot.
	Load, Waiting int32
	// Pods counts starting, ready and terminating pods.
	Desired, Ready, Pods int32
	Reason               string
	// WaitMillis and LatencyMillis are the longest that ended since the last Row, if the Scenario asks for them.
	WaitMillis, LatencyMillis int32
}

// add takes in all of another Row but its Reason.
func (r *Row) add(o Row) {
	r.Load, r.Waiting = r.Load+o.Load, r.Waiting+o.Waiting
	r.Desired, r.Ready, r.Pods = r.Desired+o.Desired, r.Ready+o.Ready, r.Pods+o.Pods
	r.WaitMillis, r.LatencyMillis = max(r.WaitMillis, o.WaitMillis), max(r.LatencyMillis, o.LatencyMillis)
}

// Timeline holds a Row for each second. Equal neighbours are stored once, so
// the quiet stretches of a long trace take no memory.
type Timeline struct {
	// pages are filled in turn, so that a long timeline is never copied to grow.
	pages   [][]span
	reasons []string
	seconds int
}

const pageSpans = 1024

type span struct {
	packedRow
	seconds int32
}

type packedRow struct {
	load, waiting, desired, ready, pods, reason, waitMillis, latencyMillis int32
}

func (t *Timeline) add(r Row) {
	reason := slices.Index(t.reasons, r.Reason)
	if reason < 0 {
		reason, t.reasons = len(t.reasons), append(t.reasons, r.Reason)
	}
	row := packedRow{r.Load, r.Waiting, r.Desired, r.Ready, r.Pods, int32(reason), r.WaitMillis, r.LatencyMillis} //nolint:gosec // There are few reasons.
	if len(t.pages) == 0 || len(t.pages[len(t.pages)-1]) == pageSpans {
		t.pages = append(t.pages, make([]span, 0, pageSpans))
	}
	page := &t.pages[len(t.pages)-1]
	if last := len(*page) - 1; last >= 0 && (*page)[last].packedRow == row {
		(*page)[last].seconds++
	} else {
		*page = append(*page, span{row, 1})
	}
	t.seconds++
}

// Len is the number of rows.
func (t *Timeline) Len() int { return t.seconds }

// All yields each second, from 0, with its Row.
func (t *Timeline) All() iter.Seq2[int, Row] {
	return func(yield func(int, Row) bool) {
		second := 0
		for _, page := range t.pages {
			for _, s := range page {
				row := Row{s.load, s.waiting, s.desired, s.ready, s.pods, t.reasons[s.reason], s.waitMillis, s.latencyMillis}
				for end := second + int(s.seconds); second < end; second++ {
					if !yield(second, row) {
						return
					}
				}
			}
		}
	}
}
