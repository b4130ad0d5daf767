package load

import "math"

const (
	// A backlog is given drainSeconds to be served, plus drainPerSecond for each
	// second that it has lasted, up to maxDrainAge. A long backlog means slow
	// pods, and a little more waiting then matters less than more of those pods.
	drainSeconds   = 2.0
	drainPerSecond = 1.0 / 3
	maxDrainAge    = 60.0
	// rateSeconds is the time constant of the arrival rate.
	rateSeconds = 60.0
	// stallFactor is how many times slower than usual the requests that block a
	// backlog must be for the service time to be in doubt.
	stallFactor = 5.0
	// fixedClients is how many seconds, and arrivals, show that a constant load
	// is a fixed number of clients, each sending again when it is answered.
	fixedClients = 5
)

// backlog decides how much of the load needs a slot of its own.
//
// Take 100 requests of 0.1 s that wait for a first pod. The KPA buys 100 slots,
// though 5 would serve them all in 2 s. Requests of a minute do need a slot each.
type backlog struct {
	service service
	level   level
	// rate is the recent arrivals per second.
	rate float64
	// age is for how many seconds requests have been waiting.
	age float64
}

// busy is how many of the requests in flight hold a slot.
func busy(z Sizing, inFlight float64, ready int32) float64 {
	if z.Slots == 0 && ready > 0 {
		return inFlight
	}
	return min(inFlight, float64(ready)*float64(z.Slots))
}

// observe takes in a second, and counts it as it counted while it was the newest.
func (b *backlog) observe(z Sizing, s second) (counted, weighted flow) {
	running := busy(z, s.concurrency, s.ready)
	b.service.observe(s, running)
	counted, weighted = b.count(z, s.flow, s.ready)
	if s.complete {
		b.level.observe(z.Metric, s)
		b.rate = b.rateWith(s.flow)
		if b.age++; s.concurrency <= running {
			b.age = 0
		}
	}
	return counted, weighted
}

func (b *backlog) rateWith(newest flow) float64 { return b.rate + (newest.rate-b.rate)/rateSeconds }

// count returns the load that needs a slot, and the same with its shortfall
// weighted. running <= counted <= weighted <= f, in concurrency.
func (b *backlog) count(z Sizing, f flow, ready int32) (counted, weighted flow) {
	running := busy(z, f.concurrency, ready)
	service := b.serviceSeconds()
	share := service / (drainSeconds + drainPerSecond*min(b.age, maxDrainAge))
	if share >= 1 || ready > 0 && b.level.standing(windowSeconds(z)) {
		return f, f
	}
	// Slots to keep up with arrivals, plus slots to serve the backlog in time.
	keepUp := max(b.rateWith(f)*service, running*share)
	need := max(running, keepUp+(f.concurrency-running)*share)
	counted = f.atMost(flow{need, f.rate})
	return counted, f.atMost(flow{running + (need-running)*shortfallWeight, f.rate})
}

// serviceSeconds is how long a request is expected to hold a slot; +Inf in doubt.
func (b *backlog) serviceSeconds() float64 {
	usual, stalled := b.service.usual(), b.service.stalled()
	if b.age >= 2 && stalled > stallFactor*usual {
		return math.Inf(1)
	}
	return max(usual, stalled)
}

// level is how long load has been constant.
type level struct {
	load     float64
	seconds  int
	arrivals float64
	// quiet is set if the level is no load by either measure.
	quiet bool
}

func (l *level) observe(m Metric, s second) {
	// The tolerance is far below the chance variation of a queue of independent arrivals.
	load, quiet := s.in(m), s.flow == flow{}
	if math.Abs(load-l.load) > min(l.load/100, 0.5) || quiet != l.quiet {
		*l = level{load: load, quiet: quiet}
	} else {
		l.arrivals += s.arrivals
	}
	l.seconds++
}

// standing reports whether the load will not drain, however fast it is served.
func (l *level) standing(window int) bool {
	return l.seconds >= window || l.seconds >= fixedClients && l.arrivals >= fixedClients
}
