package goal

import "math"

const (
	// The mean service time rests on about serviceMemory completions, and on at least serviceSeconds.
	serviceMemory  = 100
	serviceSeconds = 20
	// trusted is the completions that a service time needs.
	trusted = 8
	// dust is a load that counts as none.
	dust = 1e-4
)

// traffic turns reports into what a model fleet needs: how many requests came,
// and how fast a slot serves them. Counts are taken at the middle of a second.
type traffic struct {
	// joined arrived, and done ended, in the last second, while busy held slots.
	joined, done, busy float64
	// late is the arrivals of the second half of the last second.
	late, inFlight float64
	// completions and slotSeconds fade. Their ratio is rate, the requests that one slot completes in a second.
	completions, slotSeconds, rate float64
	// offered is the requests that would be in flight if none had to wait.
	offered float64
	// highest is the most that have really been in flight.
	highest float64
}

func (t *traffic) observe(s Second) {
	growth := s.InFlight - t.inFlight
	ended := t.late + s.Arrivals/2 - growth
	early := min(s.Arrivals/2+max(0, -ended), s.Arrivals)
	t.joined = max(t.late+early, growth)
	t.late, t.inFlight = s.Arrivals-early, s.InFlight
	t.done, t.busy = t.joined-growth, s.InFlight-s.Waiting
	if s.Ready == 0 {
		t.done = 0 // A request that leaves with no pod has given up, and says nothing of its length.
	} else {
		keep := 1 - min(t.done/serviceMemory, 1.0/serviceSeconds)
		t.completions, t.slotSeconds = t.completions*keep+ended, t.slotSeconds*keep+t.busy
	}
	t.rate = max(t.completions, dust) / max(t.slotSeconds, dust)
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
