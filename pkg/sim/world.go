package sim

import (
	"math"
	"time"
)

const never = time.Duration(math.MaxInt64)

// world is the clock of a run, and the cluster that its Services share.
type world struct {
	now time.Duration
	// common is the first Scenario, for what all have in common.
	common *Scenario
	// end is the earliest that the run may stop.
	end time.Duration

	tenants []*tenant
	nodes   nodes

	// mostPods and timeline are of all Services together.
	mostPods int32
	timeline Timeline
}

func newWorld(entrants []Entrant) *world {
	common := entrants[0].Scenario
	w := &world{common: common, nodes: nodes{room: common.Service.Room, delay: common.Service.NodeTime}}
	for _, e := range entrants {
		w.end, w.tenants = max(w.end, e.Scenario.Length()), append(w.tenants, newTenant(w, e))
	}
	return w
}

// wholeSecond reports on the second that ends at t, before anything arrives at
// t. A Row therefore shows new load one second before the answer to it.
func (w *world) wholeSecond(t time.Duration) {
	w.runUntil(t)
	for _, s := range w.tenants {
		s.report()
	}
	for _, s := range w.tenants {
		for _, r := range s.revisions {
			s.decide(r)
		}
	}
	w.runUntil(t + 1)
	w.now = t
	if w.common.Timeline {
		w.record()
	}
}

// record adds a Row for each Service, and their sum, with the reason of the one that asks for most pods.
func (w *world) record() {
	var sum Row
	most := int32(-1)
	for _, s := range w.tenants {
		row := s.record()
		if row.Desired > most {
			most, sum.Reason = row.Desired, row.Reason
		}
		sum.add(row)
	}
	if len(w.tenants) > 1 {
		w.timeline.add(sum)
	}
}

func (w *world) halfSecond(t time.Duration) {
	w.runUntil(t)
	for _, s := range w.tenants {
		for _, r := range s.revisions {
			r.scrape(t)
			s.decide(r)
		}
	}
}

// over reports whether the run has reached its end. A trace gets overtime for
// its backlog, but not for ever: there may never be a pod.
func (w *world) over() bool {
	if w.now < w.end {
		return false
	}
	drained := true
	for _, s := range w.tenants {
		drained = drained && len(s.requests) == 0 && len(s.callers.open) == 0
	}
	return w.common.For > 0 || drained || w.now >= w.end+max(w.end, minOvertime)
}

// asked is the pods that the autoscalers ask for.
func (w *world) asked() (pods int64) {
	for _, s := range w.tenants {
		for _, r := range s.revisions {
			pods += int64(r.order.Replicas)
		}
	}
	return pods
}

// runUntil handles every event before t, in order.
func (w *world) runUntil(t time.Duration) {
	for {
		var first *tenant
		var from *revision
		w.now = t
		for _, s := range w.tenants {
			if at, r := s.nextEvent(); at < w.now {
				w.now, first, from = at, s, r
			}
		}
		if first == nil {
			return
		}
		first.handle(from)
	}
}

func (w *world) result() *Result {
	if len(w.tenants) == 1 {
		return w.tenants[0].result()
	}
	total := &Result{Length: w.now - w.common.From, MostPods: w.mostPods, Timeline: w.timeline}
	var everyone callers
	for _, s := range w.tenants {
		part := s.result()
		total.PodSeconds += part.PodSeconds
		total.PodStarts += part.PodStarts
		total.ColdStarts += part.ColdStarts
		total.Unserved += part.Unserved
		total.Services = append(total.Services, part)
		everyone.include(&s.callers)
	}
	everyone.addTo(total)
	return total
}
