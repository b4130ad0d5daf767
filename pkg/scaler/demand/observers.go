package demand

import (
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand/goal"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe/wait"
)

// observers is what follows a Meter's seconds beside the default estimator.
type observers struct {
	// line is nil until the first request, so a Revision that only sleeps has none.
	line *wait.Line
	// readyBefore is the ready pods a second ago, which is about when the load
	// in the newest reports was measured.
	readyBefore int32
	// pursuit is nil unless there has been a goal.
	pursuit *pursuit
}

// idle reports whether seconds with no load would change nothing.
func (o *observers) idle() bool {
	p := o.running()
	return (o.line == nil || o.line.Idle()) && (p == nil || p.estimator.Idle())
}

// observe takes in one closed second.
func (m *Meter) observe(s second) {
	ready := m.readyBefore
	if m.observers.idle() {
		ready = s.ready // The seconds before may have been skipped.
	}
	m.readyBefore = s.ready
	p := m.running()
	if m.line == nil {
		if s.arrivals == 0 && p == nil {
			return
		}
		m.line = new(wait.Line)
	}
	known := s.concurrency
	if ready > 0 && len(m.sources) > 1 {
		known = min(known, m.timed())
	}
	waiting := known - busy(m.sizing, known, ready)
	if p == nil {
		m.line.Second(s.arrivals, waiting, nil)
		return
	}
	m.line.Second(s.arrivals, waiting, p.estimator.Waited)
	learned, onPods := m.filling.memory(), m.spent-p.spent-waiting
	if ready == 0 {
		onPods = 0
	}
	p.observe(m.opened, m.sizing, goal.Second{
		Arrivals: s.arrivals, InFlight: s.concurrency, Waiting: waiting, Ready: ready, Busy: onPods,
		Capacity: learned.Capacity, Answer: learned.Answer.Seconds(), Futile: m.filling.finding(m.sizing, ready).Futile,
		Paced: m.filling.paced, Binds: m.filling.binds,
	}, s.complete)
	p.spent = m.spent
}
