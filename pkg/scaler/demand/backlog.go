package demand

const (
	// A backlog that new pods find is given drainSeconds to be served, plus
	// drainShare of a start time. A slow start has made it wait long already,
	// and a little more then matters less than more of those pods.
	drainSeconds = 10.0
	drainShare   = 0.2
	// The arrival rate is a mean over rateSeconds plus rateShare of a start time:
	// the further ahead it is projected, the more evidence it needs.
	rateSeconds = 5.0
	rateShare   = 0.1
	// rateMargin covers the lag and the chance error of that rate, while a queue is young.
	rateMargin = 1.3
	// insured is how many of the requests that wait for a first pod get a slot
	// each, whatever is believed of them. A second cold start costs far more.
	insured = 10
	// Callers who give up are taken to do so within patientSeconds.
	patientSeconds = 20
)

// backlog decides how many slots a load needs when some of it is waiting.
//
// Take 20 requests a second, of 0.1 s each, that wait 30 s for a first pod. The KPA
// buys a slot for each of the 600. But 2 slots keep up with arrivals, and 4 more
// serve the backlog in 16 s. Requests of a minute do need a slot each.
type backlog struct {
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

// count is what the load of one moment asks for, in slots.
type count struct {
	// needed is what to have when a pod ordered now is ready. offered is what a
	// fleet with no queue would have in use, and is never above the load.
	needed, offered float64
}

// busy is how many of the requests in flight hold a slot.
func busy(z Sizing, inFlight float64, ready int32) float64 {
	if z.Slots == 0 && ready > 0 {
		return inFlight
	}
	return min(inFlight, float64(ready)*float64(z.Slots))
}

// observe takes in a second, and counts it as it counted while it was the newest.
func (b *backlog) observe(z Sizing, s second) count {
	running := busy(z, s.concurrency, s.ready)
	b.wake.begin(s, &b.serviceTime)
	ended := b.serviceTime.observe(s, b.wake.timed(running), b.rate)
	c := b.count(z, s.flow, s.ready)
	b.endWake(z, s)
	b.supply.tick()
	b.lastRates = [2]float64{s.rate, b.lastRates[0]}
	if !s.complete {
		return c
	}
	waiting := s.concurrency - running
	b.level.observe(z.Metric, s)
	b.plateau.observe(waiting, s.arrivals)
	b.rate = b.rateWith(s.flow)
	b.stall.observe(s, ended, b.rate, &b.serviceTime)
	b.waiting += (waiting - b.waiting) / rateSeconds
	if b.age++; waiting == 0 {
		b.age, b.waiting = 0, 0
	}
	return c
}

func (b *backlog) rateWith(newest flow) float64 {
	return b.rate + (newest.rate-b.rate)/(rateSeconds+rateShare*b.supply.startSeconds())
}

// lastingRate is the arrivals that each of the last few seconds has had: a step, and not a burst.
func (b *backlog) lastingRate(newest flow) float64 {
	return min(newest.rate, b.lastRates[0], b.lastRates[1])
}

func (b *backlog) drain() float64 { return drainSeconds + drainShare*b.supply.startSeconds() }

func (b *backlog) count(z Sizing, f flow, ready int32) count {
	running := busy(z, f.concurrency, ready)
	switch {
	case ready > 0 && running < f.concurrency && b.stands(z, b.rateWith(f), running):
		return count{needed: f.concurrency, offered: f.concurrency}
	case b.wake.holds(f, ready):
		return b.countPile(z, f, ready)
	}
	return b.countAt(z, f, ready, b.serviceTime.believed(), b.serviceTime.usual())
}

// countAt goes by a service time to plan with, and the usual one.
func (b *backlog) countAt(z Sizing, f flow, ready int32, service, usual float64) count {
	running := busy(z, f.concurrency, ready)
	waiting, rate := f.concurrency-running, max(b.rateWith(f), b.wake.rate(f))
	if waiting == 0 {
		return count{needed: f.concurrency, offered: f.concurrency}
	}
	start, drain := b.supply.startSeconds(), b.drain()
	if service >= drain {
		// Each needs a slot. If they are known to be long, so will those that join a queue which is still being fed.
		c := count{needed: f.concurrency, offered: f.concurrency}
		if usual >= drain {
			c.needed += min(waiting, min(f.rate, b.rate)*drain, f.concurrency*max(0, z.Capacity/z.Target-1))
		}
		return c
	}
	keepUp := rate * service
	// left is the work, in slot-seconds, that will be waiting when a pod ordered now is ready.
	left := waiting*service + (keepUp-running)*start - b.supply.headStart*float64(z.Slots)
	needed := max(running, keepUp+max(left, 0)/drain)
	if ready == 0 {
		needed = max(needed, insured)
	}
	offered := keepUp
	if b.age < windowSeconds(z) {
		offered *= rateMargin
	}
	return count{needed: min(needed, f.concurrency), offered: min(offered, f.concurrency)}
}

// stands reports whether a queue keeps its length although the slots seem to
// keep up with arrivals. Then either its callers send again as soon as they are
// answered, or they give up and are being taken for completions. Neither shows
// how many slots would do, so the whole queue counts.
func (b *backlog) stands(z Sizing, rate, running float64) bool {
	if b.level.seconds >= windowSeconds(z) {
		return true
	}
	if b.supply.starting > 0 && b.plateau.first > rate*patientSeconds {
		return false // Callers who stay for so long can wait for the pods that are on their way.
	}
	overloaded := rate*b.serviceTime.least() > rateMargin*running
	long := b.plateau.first > running/4 // A shorter one is the tail of a backlog, or chance.
	return !overloaded && (long && b.plateau.standing() || b.level.fixedSince(b.age))
}
