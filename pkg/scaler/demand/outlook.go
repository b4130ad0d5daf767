package demand

import "time"

// Outlook is what the estimate believes.
type Outlook struct {
	// ServiceTime is how long a request holds a slot, and StartTime how long a
	// pod takes to start. Each is 0 while it is not known.
	ServiceTime, StartTime time.Duration
	// Waiting is the requests in flight that have no slot.
	Waiting float64
	// Starting is the pods on their way.
	Starting int32
	// Queue is which way Waiting has gone in the last seconds.
	Queue Direction
	// Rising is set if Need is for more load than there is yet.
	Rising bool
	// Long is set if requests are known to be long enough to queue behind.
	Long bool
	// Stalled is set while requests arrive and next to none ends.
	Stalled bool
}

// Direction is which way a figure is going.
type Direction int8

// The directions.
const (
	Steady Direction = iota
	Growing
	Shrinking
)

// longRequest is the service time, in seconds, beside which the activator's hop is nothing.
const longRequest = 3

func (e *estimator) outlook(z Sizing, f flow, ready int32) Outlook {
	o := Outlook{
		ServiceTime: e.serviceTime.likely(), StartTime: e.supply.startTime, Starting: e.supply.starting,
		Waiting: f.concurrency - busy(z, f.concurrency, ready), Long: e.serviceTime.least() >= longRequest,
	}
	o.Stalled = e.stall.stalled
	// Less than a request, or than the lag of the mean behind a new level, is no change.
	switch change, slack := o.Waiting-e.waiting, max(1, e.waiting/100); {
	case change > slack:
		o.Queue = Growing
	case change < -slack && o.Waiting < e.plateau.last:
		o.Queue = Shrinking
	}
	return o
}
