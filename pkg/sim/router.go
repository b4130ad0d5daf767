package sim

import (
	"math/rand/v2"
	"time"
)

// packedSlots is the highest concurrency at which the activator fills the
// first pod with room. Above it, pods take turns.
const packedSlots = 3

// router gives requests to pods: as one activator does or, for direct
// requests, as kube-proxy does, at random and with no regard to free slots.
type router struct {
	slots  int32
	limits Limits
	fleet  *fleet
	// sharing is nil unless the App slows.
	sharing *sharing
	random  *rand.Rand

	// queue is the activator's, oldest first.
	queue []*request
	// free holds the pods that may have a free slot, first choice first.
	free heap[*pod]
	turn int64
	// ends holds running requests by when they end or, with sharing, by when their callers go.
	ends heap[*request]
	// expiring is the requests that had to wait and may fail for it, oldest first.
	expiring []*request

	inFlight, waiting int32
	// arrived and coldStarts count since from.
	from                time.Duration
	arrived, coldStarts int
	// longestWait and longestLatency are of those that have ended since the last Row.
	longestWait, longestLatency time.Duration
}

func newRouter(s *Scenario, f *fleet, shared *sharing) router {
	r := router{slots: s.Slots, limits: s.Limits, from: s.From, fleet: f, random: rand.New(rand.NewPCG(2, 2))} //nolint:gosec // Runs must repeat.
	if shared.app.Slows() {
		r.sharing = shared
	}
	return r
}

func (r *router) nextEnd() time.Duration {
	for r.sharing != nil && len(r.ends) > 0 && r.ends.first().left {
		r.ends.pop()
	}
	return time.Duration(r.ends.firstKey())
}

// ended returns the request of nextEnd.
func (r *router) ended() (*request, outcome) {
	req := r.ends.pop()
	if req.abandoned {
		return req, gaveUp
	}
	return req, answered
}

func (r *router) hasRoom(p *pod) bool { return r.slots == 0 || p.running < r.slots }

// offer tells the activator of a pod that may have room.
func (r *router) offer(p *pod) {
	if p.offered || p.deleted() || !r.hasRoom(p) {
		return
	}
	p.offered = true
	r.turn++
	if r.slots > 0 && r.slots <= packedSlots {
		r.free.push(int64(p.address), p)
	} else {
		r.free.push(r.turn, p)
	}
}

func (r *router) admit(now time.Duration, req *request) {
	if now >= r.from {
		if r.arrived++; len(r.fleet.ready) == 0 && r.waiting == 0 && req.retries == 0 {
			r.coldStarts++
		}
	}
	r.inFlight++
	r.waiting++
	if !req.direct {
		r.queue = append(r.queue, req)
		r.dispatch(now)
		return
	}
	p := r.fleet.ready[r.random.IntN(len(r.fleet.ready))]
	if r.hasRoom(p) {
		r.start(now, req, p)
		return
	}
	req.pod, p.queue = p, append(p.queue, req)
	p.queued++
}

// dispatch starts the activator's waiting requests while a pod has room.
func (r *router) dispatch(now time.Duration) {
	for len(r.queue) > 0 && len(r.free) > 0 {
		if r.queue[0].left {
			r.queue = r.queue[1:]
			continue
		}
		p := r.free.pop()
		p.offered = false
		if !p.deleted() && r.hasRoom(p) {
			r.start(now, r.queue[0], r.balance(p))
			r.queue = r.queue[1:]
			r.offer(p)
		}
	}
}

// balance returns the pod that serves in place of the one whose turn it is. With
// no concurrency limit the activator takes the less busy of two random pods.
// Turns stand in for that where a pod's load does not slow its requests.
func (r *router) balance(turn *pod) *pod {
	ready := r.fleet.ready
	if r.slots > 0 || r.sharing == nil || len(ready) < 2 {
		return turn
	}
	i := r.random.IntN(len(ready))
	a, b := ready[i], ready[(i+1+r.random.IntN(len(ready)-1))%len(ready)]
	if b.running < a.running {
		return b
	}
	return a
}

func (r *router) start(now time.Duration, req *request, p *pod) {
	r.stopWaiting(now, req)
	req.pod, req.running, req.started = p, true, now
	p.running++
	if req.duration == never {
		return
	}
	end := now + req.duration
	if r.sharing != nil {
		end = never
		r.sharing.start(now, req)
	}
	if limit := r.limits.ClientTimeout; limit > 0 && end > req.arrival+limit {
		end, req.abandoned = req.arrival+limit, true
	}
	if end != never {
		r.ends.push(int64(end), req)
	}
}

func (r *router) stopWaiting(now time.Duration, req *request) {
	r.waiting--
	if req.waited += now - req.arrival; req.began >= r.from {
		r.longestWait = max(r.longestWait, req.waited)
	}
}

// takeLongest returns, in milliseconds, the longest wait and latency that have ended since it was last called.
func (r *router) takeLongest() (wait, latency int32) {
	millis := func(d time.Duration) int32 { return int32(min(d, 14*24*time.Hour).Milliseconds()) } //nolint:gosec // Two weeks fit.
	wait, latency = millis(r.longestWait), millis(r.longestLatency)
	r.longestWait, r.longestLatency = 0, 0
	return wait, latency
}

// release ends a request, running or not, and passes on its slot.
func (r *router) release(now time.Duration, req *request) {
	r.inFlight--
	if req.left = true; req.began >= r.from {
		r.longestLatency = max(r.longestLatency, now-req.began)
	}
	p := req.pod
	if !req.running {
		r.stopWaiting(now, req)
		if p != nil {
			p.queued--
		}
		return
	}
	if r.sharing != nil && req.duration != never {
		r.sharing.stop(now, req)
	}
	p.running--
	for ; len(p.queue) > 0 && r.hasRoom(p); p.queue = p.queue[1:] {
		if next := p.queue[0]; !next.left {
			p.queued--
			r.start(now, next, p)
		}
	}
	r.fleet.retire(now, p)
	r.offer(p)
	r.dispatch(now)
}
