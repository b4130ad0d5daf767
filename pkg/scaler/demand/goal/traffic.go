package goal

import "math"

// dust is a load that counts as none.
const dust = 1e-4

// traffic is the last second as a model fleet meets it.
type traffic struct {
	// joined arrived, and done ended, while busy held slots. inFlight were there at its end.
	joined, done, busy, inFlight float64
	// rate is the requests that one slot completes in a second; 0 is not known.
	rate float64
	// offered is the requests that would be in flight if none had to wait.
	offered float64
	// highest is the most that have really been in flight.
	highest float64
}

func (t *traffic) observe(s Second) {
	growth := s.InFlight - t.inFlight
	t.joined, t.inFlight = max(s.Joined, growth), s.InFlight
	t.done, t.busy = t.joined-growth, s.InFlight-s.Waiting
	if s.Ready == 0 {
		t.done = 0 // A request that leaves with no pod has given up.
	}
	if s.ServiceTime > 0 {
		t.rate = 1 / max(s.ServiceTime, dust)
	}
	t.offered, t.highest = min(t.serve(t.offered, math.Inf(1)), s.InFlight), max(t.highest, s.InFlight)
}

// serve returns the requests in flight, a second on, in a fleet of slots.
//
// As many slots as were really busy complete what really ended, so a model of
// the real fleet has the real queue. Any more work at the mean rate.
func (t *traffic) serve(inFlight, slots float64) float64 {
	total := inFlight + t.joined
	if total < dust {
		return 0
	}
	var left float64
	if beyond := total - t.busy - t.done; beyond >= 0 {
		left = t.busy + beyond/(1+t.rate)
	} else {
		left = total * t.busy / (t.busy + t.done)
	}
	switch {
	case slots == 0:
		return total
	case left <= slots:
		return left
	case slots < t.busy:
		return total - t.done*slots/t.busy
	}
	return total - t.done - t.rate*(slots-t.busy)
}

// arrivals remembers how many requests had come by each of the last seconds.
type arrivals struct {
	totals []float64
	newest int
}

func newArrivals(seconds float64) arrivals { return arrivals{totals: make([]float64, int(seconds)+3)} }

func (a *arrivals) add(joined float64) {
	total := a.totals[a.newest] + joined
	a.newest = (a.newest + 1) % len(a.totals)
	a.totals[a.newest] = total
}

// within is the requests that came in the last seconds.
func (a *arrivals) within(seconds float64) float64 {
	whole, part := math.Modf(seconds)
	ago := func(n int) float64 { return a.totals[(a.newest-n+len(a.totals))%len(a.totals)] }
	return ago(0) - ago(int(whole))*(1-part) - ago(int(whole)+1)*part
}
