package prewarm

import (
	"math"
	"time"
)

const (
	// riseSpan is how long the load must have been up to be a rush.
	riseSpan = 3 * time.Minute
	// levelTime is how far back the usual load looks.
	levelTime = 5 * time.Minute
	// mostPods keeps a rush's size to five digits.
	mostPods = 99_999
)

// rises finds the moments at which the load steps up, by a cumulative sum: it adds up the load above
// one and a half times the usual, less that below. A rush began when a sum that has lasted last left zero.
type rises struct {
	// pods has been the load since at, and level is the usual one.
	at          time.Duration
	pods, level float64
	// sum has been above zero since onset. minutes is the load in each minute from then on.
	sum     float64
	onset   time.Duration
	minutes [riseSpan / time.Minute]float64
}

// observe takes in the load, in pods, from now on.
func (r *rises) observe(now time.Duration, pods float64) (rush Event, found bool) {
	for r.at < now {
		if r.sum == 0 {
			r.onset, r.minutes = r.at, [len(r.minutes)]float64{}
		}
		until, excess := now, r.pods-r.level-max(r.level, 1)/2
		minute := int((r.at - r.onset) / time.Minute)
		if r.sum > 0 || excess > 0 {
			until = min(now, r.onset+time.Duration(minute+1)*time.Minute)
		}
		passed := until - r.at
		r.at, r.sum = until, max(0, r.sum+excess*passed.Seconds())
		r.minutes[minute] += r.pods * passed.Minutes()
		switch {
		case r.sum == 0:
			r.forget()
		case until == r.onset+riseSpan:
			rush, found = r.conclude(), true
		}
	}
	r.pods = pods
	return rush, found
}

// forget counts what has turned out to be no rush towards the usual load.
func (r *rises) forget() {
	passed := (r.at - r.onset).Minutes()
	if passed > 0 {
		r.level += (r.total()/passed - r.level) * -math.Expm1(-passed/levelTime.Minutes())
	}
}

// conclude sizes a rush by its busiest minute. What follows is measured against it.
func (r *rises) conclude() Event {
	var most float64
	for _, pods := range r.minutes {
		most = max(most, pods)
	}
	r.sum, r.level = 0, r.total()/riseSpan.Minutes()
	return Event{At: r.onset, Pods: int32(min(max(math.Ceil(most-1e-6), 1), mostPods))}
}

func (r *rises) total() (podMinutes float64) {
	for _, pods := range r.minutes {
		podMinutes += pods
	}
	return podMinutes
}
