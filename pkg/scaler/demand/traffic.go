package demand

import "github.com/headroom-autoscaler/headroom/pkg/scaler/observe/wait"

// Traffic is a Revision's requests, whatever metric it scales on.
type Traffic struct {
	// Arrived is how many have come since the Meter began, and Waits is those that have stopped waiting.
	Arrived float64
	Waits   wait.Totals
	// InFlight is how many wait or run now.
	InFlight float64
	// Spent is the seconds that all of them have been in flight. Over their number, it is the mean response time.
	Spent float64
	// Quick is how many seconds an answer takes on a pod with room; 0 is not known.
	Quick float64
}

// Traffic returns the requests so far.
func (m *Meter) Traffic() Traffic {
	t := Traffic{Arrived: m.open.arrivals, InFlight: m.newest().concurrency, Spent: m.spent}
	if m.waits.line != nil {
		t.Arrived, t.Waits = t.Arrived+m.waits.line.Arrived(), m.waits.line.Totals()
	}
	if l := m.filling.learner; l != nil {
		t.Quick = l.Quick()
	}
	return t
}
