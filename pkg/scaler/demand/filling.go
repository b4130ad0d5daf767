package demand

import (
	"math"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand/capacity"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

// filling sizes a Revision by its arrivals, once a pod's capacity for them is known or on trial, or a latency
// goal limits them. That is the estimate which the metric rps would give, with such a figure as its target.
type filling struct {
	// learner is nil until there is a request or a stored capacity, so a Revision that only sleeps has none.
	learner *capacity.Learner
	// byRate is nil unless there is load and such a figure. rate is the arrivals, over as long as a request takes.
	byRate *estimator
	rate   float64
	// paced is the pods for the arrivals in the latest Estimate. binds is set if it had some
	// only for them, and added is those of them that the capacity asked for.
	paced, added int32
	binds        bool
}

// pressure is a latency goal's limit on the arrivals a second for each pod; 0 is none.
type pressure struct {
	limit   float64
	probing bool
}

// burstPressure is how many times that limit a pod may get for a few seconds.
const burstPressure = 1.5

func (z Sizing) utilization() float64 { return min(1, z.Target/z.Capacity) }

// byRate has slots without end: no request waits, but a pod that is let go too soon is missed for a start time.
// Its Capacity is 0 if nothing limits the arrivals.
func (z Sizing) byRate(found capacity.Finding, p pressure) Sizing {
	at := Sizing{Metric: observe.RPS, Capacity: found.Capacity, Target: found.Capacity * z.utilization(), Slots: math.MaxInt32, Window: z.Window}
	if p.limit > 0 && (found.Most == 0 || p.limit < at.Target) {
		at.Capacity, at.Target = max(found.Capacity, burstPressure*p.limit), p.limit
	}
	return at
}

func (f *filling) finding(z Sizing, ready int32) capacity.Finding {
	if f.learner == nil || !z.Learn {
		return capacity.Finding{}
	}
	return f.learner.Finding(z.utilization(), ready)
}

// observe takes in one closed second, after e has.
func (f *filling) observe(z Sizing, p pressure, s second, e *estimator) {
	f.learn(z, s, e)
	at := z.byRate(f.finding(z, s.ready), p)
	if at.Capacity == 0 || e.quiet(z) {
		f.byRate, f.rate = nil, e.rate
		return
	}
	if f.byRate == nil {
		f.byRate = new(estimator)
	}
	answer := e.serviceTime.least()
	if f.learner != nil {
		answer = f.learner.Quick()
	}
	f.rate += (s.rate - f.rate) / max(1, min(answer, z.Window.Seconds()))
	s.rate, f.byRate.supply = f.rate, e.supply
	f.byRate.observe(at, s)
}

func (f *filling) learn(z Sizing, s second, e *estimator) {
	switch {
	case !z.Learn || f.learner == nil && e.quiet(z):
		f.learner = nil
		return
	case f.learner == nil:
		f.learner = new(capacity.Learner)
	}
	switch supply := &e.supply; {
	case e.quiet(z):
		f.learner.Idle()
	case s.complete && s.ready > 0:
		f.learner.Observe(capacity.Second{
			Arrivals: s.arrivals, InFlight: s.concurrency, Running: busy(z, s.concurrency, s.ready),
			Ready: s.ready, Starting: supply.starting, Added: f.added,
		}, supply.startSeconds())
	default:
		f.learner.Skip()
	}
}

// raise adds to d the pods that the arrivals fill. Those that are only on trial are neither needed nor lasting.
func (f *filling) raise(z Sizing, p pressure, newest flow, ready int32, d *Estimate) {
	f.paced, f.added, f.binds = 0, 0, false
	d.Found, d.Pressure, d.Probing = f.finding(z, ready), p.limit, p.probing
	if f.byRate == nil || d.Pods == 0 {
		return
	}
	at := z.byRate(d.Found, p)
	if at.Capacity == 0 {
		return
	}
	r := f.byRate.demand(at, flow{newest.concurrency, f.rate}, ready)
	most, sure := int32(math.MaxInt32), int32(math.MaxInt32)
	switch {
	case d.Found.Most > 0 && at.Target != p.limit:
		most, sure = d.Found.Most, min(d.Found.Sure, d.Found.Most)
	case d.Found.Most > 0 || p.probing:
		sure = max(d.Found.Sure, d.Lasting)
	default:
		d.Arriving = max(d.Arriving, r.Pods)
	}
	asLoad := func(rate float64) float64 { return min(rate/at.Target, float64(most)) * z.Target }

	before, unheld := d.Pods, max(d.Pods-d.Held, min(r.Pods-r.Held, most))
	if d.Need > 0 { // Otherwise there is no request, or only a ping.
		d.Need, d.Present, d.Filling = max(d.Need, min(r.Need, sure)), max(d.Present, min(r.Present, most)), asLoad(r.Counted())
	}
	f.paced = min(r.Pods, most)
	d.Peak, d.Pods, d.Lasting = max(d.Peak, min(r.Peak, most)), max(d.Pods, f.paced), max(d.Lasting, min(r.Lasting, sure))
	d.Held, d.Mean, d.Rate = d.Pods-unheld, max(d.Mean, asLoad(r.Mean)), r.Mean
	switch f.binds = d.Pods > before; {
	case !f.binds:
	case at.Target == p.limit:
		d.Basis = AtPressure
	default:
		d.Basis, f.added = AtCapacity, max(0, min(d.Pods, ready+d.Outlook.Starting)-before)
	}
}

func (f *filling) memory() capacity.Memory {
	if f.learner == nil {
		return capacity.Memory{}
	}
	return f.learner.Memory()
}

func (f *filling) restore(m capacity.Memory) {
	if f.learner == nil && m.Capacity > 0 {
		f.learner = new(capacity.Learner)
	}
	if f.learner != nil {
		f.learner.Restore(m)
	}
}
