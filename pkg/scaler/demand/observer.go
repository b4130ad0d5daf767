package demand

// The arrival rate is a mean over rateSeconds plus rateShare of a start time:
// the further ahead it is projected, the more evidence it needs.
const rateSeconds, rateShare = 5.0, 0.1

// observer is what the seconds so far say of the requests and the pods. It decides nothing.
type observer struct {
	serviceTime serviceTime
	supply      supply
	level       level
	plateau     plateau
	stall       stall
	wake        wake
	// rate is the recent arrivals per second, and waiting the recent length of the queue.
	rate, waiting float64
	// lastRates is the arrivals of the last seconds, newest first.
	lastRates [2]float64
	// age is for how many seconds requests have been waiting.
	age int
}

// busy is how many of the requests in flight hold a slot.
func busy(z Sizing, inFlight float64, ready int32) float64 {
	if z.Slots == 0 && ready > 0 {
		return inFlight
	}
	return min(inFlight, float64(ready)*float64(z.Slots))
}

// time takes in what a second says of the length of requests, and returns those that left in it.
func (o *observer) time(z Sizing, s second) (ended float64) {
	o.wake.begin(s, &o.serviceTime)
	return o.serviceTime.observe(s, o.wake.timed(busy(z, s.concurrency, s.ready)), o.rate)
}

// pass takes in the rest of that second, which is then no longer the newest.
func (o *observer) pass(z Sizing, s second, ended float64) {
	o.supply.tick()
	o.lastRates = [2]float64{s.rate, o.lastRates[0]}
	if !s.complete {
		return
	}
	waiting := s.concurrency - busy(z, s.concurrency, s.ready)
	o.level.observe(z.Metric, s)
	o.plateau.observe(waiting, s.arrivals)
	o.rate = o.rateWith(s.flow)
	o.stall.observe(s, ended, o.rate, &o.serviceTime)
	o.waiting += (waiting - o.waiting) / rateSeconds
	if o.age++; waiting == 0 {
		o.age, o.waiting = 0, 0
	}
}

func (o *observer) rateWith(newest flow) float64 {
	return o.rate + (newest.rate-o.rate)/(rateSeconds+rateShare*o.supply.startSeconds())
}

// lastingRate is the arrivals that each of the last few seconds has had: a step, and not a burst.
func (o *observer) lastingRate(newest flow) float64 {
	return min(newest.rate, o.lastRates[0], o.lastRates[1])
}

// stands reports whether a queue keeps its length although the slots seem to
// keep up with arrivals. Then either its callers send again as soon as they are
// answered, or they give up and are being taken for completions. Neither shows
// how many slots would do, so the whole queue counts.
func (o *observer) stands(z Sizing, rate, running float64) bool {
	// Callers who give up are taken to do so within patientSeconds.
	const patientSeconds = 20
	if o.level.seconds >= windowSeconds(z) {
		return true
	}
	if o.supply.starting > 0 && o.plateau.first > rate*patientSeconds {
		return false // Callers who stay for so long can wait for the pods that are on their way.
	}
	overloaded := rate*o.serviceTime.least() > rateMargin*running
	long := o.plateau.first > running/4 // A shorter one is the tail of a backlog, or chance.
	return !overloaded && (long && o.plateau.standing() || o.level.fixedSince(o.age))
}
