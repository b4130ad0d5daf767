package demand

import "github.com/headroom-autoscaler/headroom/pkg/scaler/observe/wait"

// waits follows the requests through their queue.
type waits struct {
	// line is nil until the first request, so a Revision that only sleeps has none.
	line *wait.Line
	// readyBefore is the ready pods a second ago, which is about when the load
	// in the newest reports was measured.
	readyBefore int32
}

// waitsIdle reports whether seconds with no load would change nothing in the waits, or for a goal.
func (m *Meter) waitsIdle() bool {
	p := m.running()
	return (m.waits.line == nil || m.waits.line.Idle()) && (p == nil || p.tuner.Idle())
}

// followWaits takes in one closed second, after the estimator has.
func (m *Meter) followWaits(s second) {
	w, p := &m.waits, m.running()
	ready := w.readyBefore
	if m.waitsIdle() {
		ready = s.ready // The seconds before may have been skipped.
	}
	if w.readyBefore = s.ready; w.line == nil {
		if s.arrivals == 0 && p == nil {
			return
		}
		w.line = new(wait.Line)
	}
	known := s.concurrency
	if ready > 0 && len(m.sources) > 1 {
		known = min(known, m.timed())
	}
	waiting := known - busy(m.sizing, known, ready)
	if p == nil {
		w.line.Second(s.arrivals, waiting, nil)
		return
	}
	m.tune(s, w.line.Second(s.arrivals, waiting, p.tuner.Waited), waiting, ready)
}
