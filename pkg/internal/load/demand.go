package load

import (
	"math"
	"time"
)

// Demand is the pods that a Revision's load needs, before any rule.
type Demand struct {
	// Newest is the load right now, and Mean the load over the window.
	Newest, Mean float64
	// Need is the pods that the newest load needs at full utilization.
	Need int32
	// Peak is the highest Need that still counts. Need <= Peak.
	Peak int32
	// Pods is the estimate. Need <= Pods, and under constant load it is
	// ceil(load / target). It is 0 only when there is no load to speak of.
	Pods int32
	// Present is the part of Pods that the load now present justifies adding.
	// The rest only keeps pods that exist. Need <= Present <= Pods.
	Present int32
}

// Pods is how many pods carry load at perPod each. It forgives the rounding
// error of a mean, saturates, and gives any load at all one pod.
func Pods(load, perPod float64) int32 {
	if load <= 0 {
		return 0
	}
	return int32(min(max(math.Ceil(load/perPod-1e-6), 1), math.MaxInt32))
}

// estimator is the demand estimate: all judgement about load is here.
type estimator struct {
	// window holds the seconds since load began, oldest first.
	window []flow
	// service is the time that a request holds a slot; 0 is not known.
	service time.Duration
}

// observe takes in one closed second.
func (e *estimator) observe(z Sizing, s second) {
	// A second with a source missing says only that load was at least this.
	if !s.complete && s.in(z.Metric) <= e.mean().in(z.Metric) {
		return
	}
	e.window = append(e.window, s.flow)
	if extra := len(e.window) - int(z.Window/time.Second); extra > 0 {
		e.window = e.window[extra:]
	}
	if e.mean() == (flow{}) {
		e.window = nil
	}
}

func (e *estimator) mean() (f flow) {
	for _, s := range e.window {
		f = f.plus(s)
	}
	return f.times(1 / float64(max(1, len(e.window))))
}

// idle reports whether seconds with no load would change nothing.
func (e *estimator) idle() bool { return len(e.window) == 0 }

func (e *estimator) serviceTime() time.Duration { return e.service }

func (e *estimator) assumeServiceTime(d time.Duration) {
	if e.service == 0 {
		e.service = d
	}
}

func (e *estimator) demand(z Sizing, newest flow, _ int32) Demand {
	mean := e.mean()
	if e.idle() {
		mean = newest
	}
	d := Demand{Newest: newest.in(z.Metric), Mean: mean.in(z.Metric)}
	// A request in flight needs a pod even when none is arriving.
	d.Need = max(Pods(d.Newest, z.Capacity), min(1, Pods(newest.concurrency, 1)))
	d.Peak = d.Need
	d.Pods = max(d.Need, Pods(d.Mean, z.Target))
	d.Present = max(d.Need, min(d.Pods, Pods(d.Newest, z.Target)))
	return d
}
