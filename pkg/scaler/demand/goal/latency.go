package goal

import (
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe/wait"
)

// Waits get at least leastLeft of a latency goal, however much of it the answers take.
const leastLeft = 0.1

// Timed takes in the answers that the pods have counted since the last call.
func (u *Tuner) Timed(fresh observe.Histogram) {
	if u.goal.IsTimed() {
		u.governor.timed(u.goal, fresh, u.binds)
	}
}

// divide gives the waits what the answers leave of a latency goal: so much time and, of a percentile, so many of its late requests.
//
// To the model fleets, a pod that slows has as many slots as it serves at full speed, and any more requests wait.
func (u *Tuner) divide(p *Pod, s *Second) {
	g, a := u.goal, &u.governor.answers
	limit, answer := g.Limit.Seconds(), a.typical(g)
	if slots := max(1, s.Capacity*s.Answer); s.Capacity > 0 && slots < p.Slots {
		p.Slots, s.Waiting, answer = slots, max(s.Waiting, s.InFlight-slots*float64(s.Ready)), min(answer, s.Answer)
		s.ServiceTime = min(s.ServiceTime, slots/s.Capacity)
	}
	u.waits.Limit = duration(max(limit-answer, leastLeft*limit))
	if g.Percentile > 0 {
		u.left = max(1-g.perLate()*a.over(g, limit), 2*leastLeft)
	}
}

// answered counts requests that have waited for some seconds, and now get answers like the recent ones: under a wait goal, in no time.
// It returns what each spends of the waits' part of the goal.
func (u *Tuner) answered(into *wait.Totals, requests, waited float64) (spent float64) {
	g, a := u.goal, &u.governor.answers
	limit := g.Limit.Seconds()
	if !g.IsTimed() {
		into.Add(requests, (waited+a.mean())/limit)
		return u.waits.spent(waited)
	}
	before := 1.0
	for i, bound := range wait.Bounds {
		over := a.over(g, bound*limit-waited)
		into.Buckets[i], before = into.Buckets[i]+requests*(before-over), over
	}
	into.Buckets[len(wait.Bounds)] += requests * before
	into.Requests += requests
	return g.perLate() * (a.over(g, limit-waited) - a.over(g, limit)) / u.left
}
