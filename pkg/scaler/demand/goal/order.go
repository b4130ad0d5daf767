package goal

import "math"

// moment is what every rule, followed or only tried, sees of one second.
type moment struct {
	// perPod is a pod's slots, and most the pods that a forecast may ask for.
	perPod float64
	most   int32
	// asleep is set once no request has come for the keep-alive.
	asleep bool
	// load is that of the last few seconds, and drain the slots that a waiting request is worth.
	load, drain float64
	// recent requests came within the goal's wait. If more than that wait, the oldest are late.
	// joined came in this second.
	recent, joined float64
	// These are in seconds.
	hold, longHold, patience int32
}

// order turns the slots that a rule asks for into a count of pods.
type order struct {
	pods int32
	// highest is the most that was wanted in the last age seconds, in all of which that was less than pods.
	highest, age int32
	// overdue is for how many seconds some request has been late.
	overdue int32
	// queued is the requests that have come since none waited.
	queued float32
}

// byChance reports whether a queue could have formed although the pods keep up. Arrivals and completions
// each vary by the square root of their number, and this allows two standard deviations of their difference.
func (o *order) byChance(waiting float64) bool { return waiting <= 2*math.Sqrt(2*float64(o.queued)) }

// step returns the pods that are wanted now. The count grows to that at once, and shrinks after a hold.
func (o *order) step(m *moment, s *strategy, slots, inFlight, waiting float64) int32 {
	if m.asleep {
		*o = order{}
		return 0
	}
	want := min(max(1, podsFor(slots, m.perPod)), m.most)
	if o.queued += float32(m.joined); waiting == 0 {
		o.queued = 0
	}
	if o.overdue++; waiting <= m.recent+0.5 {
		o.overdue = 0
	} else if !s.patient || o.overdue > m.patience || !o.byChance(waiting) {
		want = max(want, podsFor(min(m.load+waiting*m.drain, inFlight), m.perPod))
	}
	if want >= o.pods {
		o.pods, o.highest, o.age = want, 0, 0
		return want
	}

	hold := m.hold
	if s.holdsLong {
		hold = m.longHold
	}
	o.highest = max(o.highest, want)
	if o.age++; o.age < hold {
		return want
	}
	// No pod goes that a request holds, or waits for.
	if keep := max(o.highest, podsFor(inFlight, m.perPod)); keep < o.pods {
		o.pods, o.highest, o.age = keep, 0, 0
	} else if o.age >= 2*hold {
		o.highest, o.age = want, hold/2
	}
	return want
}

func podsFor(slots, perPod float64) int32 {
	if pods := math.Ceil(slots/perPod - dust); pods < math.MaxInt32 {
		return int32(pods)
	}
	return math.MaxInt32
}
