package scaler

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

const (
	// readingLife is how many polls a reading stands for, with no other to follow it.
	readingLife = 6
	// idleShare is the part of one pod's CPU or memory that, with no request either, is no demand.
	idleShare = 0.1
	// gaugePatience is how long pods with no request are kept for a gauge that cannot be read or, with no
	// route either, does not change. They may be at work, but a misspelt name or a leak must not keep them for ever.
	gaugePatience = 15 * time.Minute
)

// situation is what a measure's demand depends on, apart from its readings.
type situation struct {
	World
	now, window, lastRequest time.Duration
	replicas                 int32
	// requested is set while requests need a pod, and working while a gauge shows work.
	requested, working bool
	// stuck is set once no gauge has changed for gaugePatience, with no route and no request.
	stuck bool
	// floored is set where a floor rules out zero.
	floored bool
}

// awake reports whether something needs a pod. CPU and memory never do: an idle pod uses both.
func (s *situation) awake() bool { return s.requested || s.working && !s.stuck }

// counts reports whether CPU and memory may count: only where they do not stand in the way of zero.
func (s *situation) counts() bool { return s.awake() || s.floored }

// follower is the state of one polled measure.
type follower struct {
	observe.Measure
	demand.Readings
	measuredAt time.Duration
	// soundAt is the last time with no fault in the reading.
	soundAt time.Duration
	// workedAt is the last time with a gauge that showed work, if worked is set.
	workedAt time.Duration
	worked   bool
	// changedAt is the last time with a route, a request, or a change in a pod's gauge. Since the first
	// two ended, byPod has each pod's last figure: the sum also changes when a pod does not answer.
	changedAt time.Duration
	byPod     map[string]float64
	// least and most are the bounds of the load, and pods is an extra measure's demand.
	least, most float64
	pods        int32
}

func newFollower(now time.Duration) *follower {
	return &follower{measuredAt: now, soundAt: now, changedAt: now}
}

func (f *follower) add(now time.Duration, u observe.Usage) {
	for pod, figure := range u.ByPod {
		if last := f.byPod[pod]; f.byPod != nil && figure != last && f.ShowsWork(max(figure, last)) {
			f.byPod[pod], f.changedAt = figure, now
		}
	}
	u.ByPod = nil
	f.Add(now, u)
	f.measuredAt = now
}

func (f *follower) observe(in *situation) {
	if in.now-f.measuredAt > readingLife*pollEvery[f.Source()] {
		f.Add(in.now, observe.Usage{})
	}
	f.least, f.most = f.Bounds(in.now, f.Measure, in.window, in.Ready)
	if !f.Newest().Fault.IsSet() {
		f.soundAt = in.now
	}
	if f.ShowsWork(f.least) {
		f.worked, f.workedAt = true, in.now
	}
	if !in.Unrouted || in.requested {
		f.changedAt, f.byPod = in.now, nil
	} else if f.byPod == nil {
		f.byPod = map[string]float64{}
	}
}

// working reports whether a gauge showed work within the window.
func (f *follower) working(in *situation) bool { return f.worked && in.now-f.workedAt < in.window }

// inUse reports whether a measure that had a demand of previous has one now.
func (f *follower) inUse(in *situation, previous int32) bool {
	if in.awake() || f.IsGauge() {
		return in.awake()
	}
	idle := idleShare * f.Target
	if f.Unit == observe.Percent {
		idle = idleShare * observe.FullRequest
	}
	return in.floored && (f.least >= idle || f.most >= idle && previous > 0 && f.Newest().Measured > 0)
}

// metricDemand is the demand of a polled measure that is the metric. It grows for the least
// load and shrinks for the most. A reading is a mean over many seconds already, so it counts at once.
func (f *follower) metricDemand(in *situation, band *rules.Range, previous int32) demand.Estimate {
	if !f.inUse(in, previous) {
		return demand.Estimate{}
	}
	d := demand.Estimate{Newest: f.least, Mean: f.least, Need: max(1, demand.Pods(f.least, f.Capacity()))}
	d.Present = max(d.Need, demand.Pods(f.least, f.Target))
	keep := demand.Pods(f.most, f.Target)
	if band.IsSet() && f.most >= band.Low*f.Capacity()*float64(previous) {
		keep = previous
	}
	d.Peak = max(d.Need, min(keep, max(in.replicas, previous)))
	d.Pods, d.Lasting, d.Work, d.Offered = max(d.Present, d.Peak), d.Present, d.Newest, d.Newest
	return d
}

// extraDemand is the same for an extra measure. With no request, an unrouted Revision only finishes its work.
func (f *follower) extraDemand(in *situation) (d rules.Extra) {
	if f.inUse(in, f.pods) {
		d.Present = demand.Pods(f.least, f.Target)
		if in.Unrouted && !in.requested {
			d.Present = min(d.Present, in.replicas)
		}
		d.Pods = max(d.Present, min(demand.Pods(f.most, f.Target), in.replicas))
	}
	f.pods = d.Pods
	return d
}

// holds reports whether an extra measure lacks so much that the count must not fall.
func (f *follower) holds(in *situation) bool {
	reading := f.Newest()
	silent := in.Ready - reading.Measured
	switch {
	case silent <= 0:
		return false
	case !f.IsGauge():
		return in.counts() && reading.Measured == 0
	case in.awake():
		return silent >= reading.Measured
	case !reading.Fault.IsSet():
		return true // The next reading will tell.
	case in.stuck:
		return false
	case f.worked && in.now-f.workedAt < gaugePatience:
		return true
	}
	// An unrouted Revision gets no new work, and its successor may need the room.
	return !in.Unrouted && in.now-max(in.lastRequest, f.soundAt) < gaugePatience
}

func (f *follower) result() MeasureResult {
	reading := f.Newest()
	return MeasureResult{Measure: f.Measure, Value: reading.Used, Measured: reading.Measured, Pods: f.pods, Fault: reading.Fault}
}
