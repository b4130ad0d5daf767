package goal

import (
	"math"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

const (
	// The limit is steered so that answers use this much of a mean, and of a percentile's late requests.
	meanAim, percentileAim = 0.95, 0.85
	// An excess of a tenth moves the limit by a tenth in the longer of these.
	steerSeconds, steerRequests = 1200, 2000
	// With a known capacity, the limit begins at usualShare of it, and never passes it.
	usualShare = 0.7
	// reach is how far below a pressure that has been seen to help the limit may go, with no further probe.
	reach = 2
)

// Reach is whether pods can answer within a latency goal.
type Reach uint8

const (
	// Untried has not seen enough answers.
	Untried Reach = iota
	// Within has seen them meet it.
	Within
	// Beyond has seen that even pods with room are too slow.
	Beyond
)

// Pressure is what has been learned of how busy a pod may be. The zero value is nothing.
type Pressure struct {
	// Limit is the most arrivals a second for each pod; 0 is any. Below Floor, more pods have not been seen to help.
	Limit, Floor float64
	Reach        Reach
}

// governor keeps the time on a pod within a latency goal, by a limit on the pressure.
//
// The limit falls while answers use more than the goal, and rises while they use less, so over
// time they use just that. A limit comes to be only through a probe or a capacity, and falls below its floor only through a probe.
type governor struct {
	Pressure
	answers answers
	probe   probe
}

// observe takes in a second.
func (v *governor) observe(g Goal, p Pod, s Second) {
	v.answers.observe(g, s, !v.probe.running())
	if s.Capacity > 0 && v.Limit == 0 && v.Reach != Beyond && !v.probe.running() {
		v.Limit, v.Floor = usualShare*s.Capacity, usualShare*s.Capacity/reach
	}
	if g.Percentile == 0 {
		v.steer(s.Busy/g.Limit.Seconds()-meanAim*s.Arrivals, s.Binds)
	}
	if s.Capacity > 0 {
		v.Limit = min(v.Limit, s.Capacity)
	}
	v.judge(g, p, s)
}

// timed takes in the pods' own figures for some answers. A share of late ones moves far more than the percentile does.
func (v *governor) timed(g Goal, fresh observe.Histogram, binds bool) {
	v.answers.timed.Add(fresh, 1)
	excess := fresh.Total() * (g.perLate()*v.answers.over(g, g.Limit.Seconds()) - percentileAim)
	v.steer(excess/math.Log(g.perLate()), binds)
}

// steer takes in how much more than their aim some requests have spent. A limit that costs no pod has no reason to rise.
func (v *governor) steer(excess float64, binds bool) {
	if v.Limit > 0 && !v.probe.running() && (excess > 0 || binds) {
		step := excess / max(steerSeconds*v.answers.rate(), steerRequests)
		v.Limit = max(v.Limit*math.Exp(-step), min(v.Floor, v.Limit))
	}
}

// limit is the one in force. That is a probe's, until it is back where it began.
func (v *governor) limit() float64 {
	switch p := &v.probe; {
	case p.stage == climbing:
		return p.missed.pressure / growth
	case p.stage == confirming && retreat*p.met.pressure < steadyShare*p.first.pressure:
		return retreat * p.met.pressure
	}
	return v.Limit
}
