package demand

import (
	"math"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand/capacity"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

// filling sizes a Revision by its arrivals, once a pod's capacity for them is known or on trial.
// That is the estimate which the metric rps would give, with the capacity as its target.
type filling struct {
	// learner is nil until there is a request or a stored capacity, so a Revision that only sleeps has none.
	learner *capacity.Learner
	// byRate is nil unless there is load and a capacity. rate is the arrivals, over as long as a request takes.
	byRate *estimator
	rate   float64
	// added is the pods that the latest Estimate had only for that.
	added int32
}

func (z Sizing) utilization() float64 { return min(1, z.Target/z.Capacity) }

// atCapacity has slots without end: no request waits, but a pod that is let go too soon is missed for a start time.
func (z Sizing) atCapacity(perPod float64) Sizing {
	return Sizing{Metric: observe.RPS, Capacity: perPod, Target: perPod * z.utilization(), Slots: math.MaxInt32, Window: z.Window}
}

// observe takes in one closed second, after e has.
func (f *filling) observe(z Sizing, s second, e *estimator) {
	switch {
	case !z.Learn || f.learner == nil && e.idle():
		*f = filling{}
		return
	case f.learner == nil:
		f.learner = new(capacity.Learner)
	}
	switch supply := &e.backlog.supply; {
	case e.idle():
		f.learner.Idle()
	case s.complete && s.ready > 0:
		f.learner.Observe(capacity.Second{
			Arrivals: s.arrivals, InFlight: s.concurrency, Running: busy(z, s.concurrency, s.ready),
			Ready: s.ready, Starting: supply.starting, Added: f.added,
		}, supply.startSeconds())
	default:
		f.learner.Skip()
	}

	found := f.learner.Finding(z.utilization(), s.ready)
	if found.Capacity == 0 || e.idle() {
		f.byRate, f.rate = nil, e.backlog.rate
		return
	}
	if f.byRate == nil {
		f.byRate = new(estimator)
	}
	f.rate += (s.rate - f.rate) / max(1, min(f.learner.Quick(), z.Window.Seconds()))
	s.rate, f.byRate.backlog.supply = f.rate, e.backlog.supply
	f.byRate.observe(z.atCapacity(found.Capacity), s)
}

// raise adds to d the pods that the arrivals fill. Those that are only on trial are neither needed nor lasting.
func (f *filling) raise(z Sizing, newest flow, ready int32, d *Estimate) {
	if f.added = 0; f.learner == nil || !z.Learn {
		return
	}
	if d.Found = f.learner.Finding(z.utilization(), ready); f.byRate == nil || d.Found.Capacity == 0 || d.Pods == 0 {
		return
	}
	at := z.atCapacity(d.Found.Capacity)
	r := f.byRate.demand(at, flow{newest.concurrency, f.rate}, ready)
	most, sure := int32(math.MaxInt32), int32(math.MaxInt32)
	if d.Found.Most > 0 {
		most, sure = d.Found.Most, min(d.Found.Sure, d.Found.Most)
	}
	asLoad := func(rate float64) float64 { return min(rate/at.Target, float64(most)) * z.Target }

	before, unheld := d.Pods, max(d.Pods-d.Held, min(r.Pods-r.Held, most))
	if d.Need > 0 { // Otherwise there is no request, or only a ping.
		d.Need, d.Present, d.Filling = max(d.Need, min(r.Need, sure)), max(d.Present, min(r.Present, most)), asLoad(r.Counted())
	}
	d.Peak, d.Pods = max(d.Peak, min(r.Peak, most)), max(d.Pods, min(r.Pods, most))
	if d.Lasting = max(d.Lasting, min(r.Lasting, sure)); d.Found.Believed() > 0 {
		d.Arriving = max(d.Arriving, r.Pods)
	}
	d.Held, d.Mean, d.Rate = d.Pods-unheld, max(d.Mean, asLoad(r.Mean)), r.Mean
	if d.Pods > before {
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
