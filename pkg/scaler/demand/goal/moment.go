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

// lateness tells a backlog that is worth pods from one that the goal allows.
type lateness struct {
	// overdue is for how many seconds some request has been late.
	overdue int32
	// queued is the requests that have come since none waited.
	queued float32
}

// observe takes in a second in which some requests wait, and reports whether a strategy buys pods for them.
func (l *lateness) observe(m *moment, s *strategy, waiting float64) bool {
	if l.queued += float32(m.joined); waiting == 0 {
		l.queued = 0
	}
	if l.overdue++; waiting <= m.recent+0.5 {
		l.overdue = 0
		return false
	}
	return !s.patient || l.overdue > m.patience || !l.byChance(waiting)
}

// byChance reports whether a queue could have formed although the pods keep up. Arrivals and completions
// each vary by the square root of their number, and this allows two standard deviations of their difference.
func (l *lateness) byChance(waiting float64) bool { return waiting <= 2*math.Sqrt(2*float64(l.queued)) }

// pods is those for the slots of a rule's level and margin.
func (m *moment) pods(slots float64) int32 { return min(max(1, podsFor(slots, m.perPod)), m.most) }

// holdOf is the seconds for which a strategy keeps pods.
func (m *moment) holdOf(s *strategy) int32 {
	if s.holdsLong {
		return m.longHold
	}
	return m.hold
}

func podsFor(slots, perPod float64) int32 {
	if pods := math.Ceil(slots/perPod - dust); pods < math.MaxInt32 {
		return int32(pods)
	}
	return math.MaxInt32
}
