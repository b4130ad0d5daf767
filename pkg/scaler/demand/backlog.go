package demand

const (
	// rateMargin covers the lag and the chance error of the arrival rate, while a queue is young.
	rateMargin = 1.3
	// insured is how many of the requests that wait for a first pod get a slot
	// each, whatever is believed of them. A second cold start costs far more.
	insured = 10
)

// count is what the load of one moment asks for, in slots.
type count struct {
	// needed is what to have when a pod ordered now is ready. offered is what a
	// fleet with no queue would have in use, and is never above the load.
	needed, offered float64
}

// countAt is keep up + backlog / drain. It goes by a service time to plan with, and the usual one.
//
// Take 20 requests a second, of 0.1 s each, that wait 30 s for a first pod. The KPA
// buys a slot for each of the 600. But 2 slots keep up with arrivals, and 4 more
// serve the backlog in 16 s. Requests of a minute do need a slot each.
func (e *estimator) countAt(z Sizing, f flow, ready int32, service, usual float64) count {
	running := busy(z, f.concurrency, ready)
	waiting, rate := f.concurrency-running, max(e.rateWith(f), e.wake.rate(f))
	if waiting == 0 {
		return count{needed: f.concurrency, offered: f.concurrency}
	}
	start, drain := e.supply.startSeconds(), e.drain()
	if service >= drain {
		// Each needs a slot. If they are known to be long, so will those that join a queue which is still being fed.
		c := count{needed: f.concurrency, offered: f.concurrency}
		if usual >= drain {
			c.needed += min(waiting, min(f.rate, e.rate)*drain, f.concurrency*max(0, z.Capacity/z.Target-1))
		}
		return c
	}
	keepUp := rate * service
	// left is the work, in slot-seconds, that will be waiting when a pod ordered now is ready.
	left := waiting*service + (keepUp-running)*start - e.supply.headStart*float64(z.Slots)
	needed := max(running, keepUp+max(left, 0)/drain)
	if ready == 0 {
		needed = max(needed, insured)
	}
	offered := keepUp
	if e.age < windowSeconds(z) {
		offered *= rateMargin
	}
	return count{needed: min(needed, f.concurrency), offered: min(offered, f.concurrency)}
}
