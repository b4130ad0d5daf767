package goal

import (
	"cmp"
	"math"
	"slices"
)

// steps is how many sizes each strategy is tried in.
const steps = 13

var (
	// margins are in spreads above a forecast.
	margins = [steps]float64{-0.4, 0, 0.35, 0.7, 1.1, 1.6, 2.2, 3, 4.3, 6.3, 9.5, 14, 22}
	// A fixed fleet suits bursts that are over before a pod could start.
	smallFleets = [steps]float64{1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25, 32}
	largeFleets = [steps]float64{16, 20, 25, 32, 40, 50, 64, 80, 105, 140, 190, 260, 360}
)

// strategy is a way to choose a count, but for its size.
type strategy struct {
	// fixed is the pods at each step. If it is nil, the count follows the forecast of a method.
	fixed  *[steps]float64
	method int
	// holdsLong keeps pods for minutes after they were wanted; patient lets a backlog that chance explains last before buying for it.
	holdsLong, patient bool
}

var strategies = func() (all [4 + 4*len(methods)]strategy) {
	list := all[:0]
	for _, patient := range []bool{false, true} {
		list = append(list, strategy{fixed: &smallFleets, patient: patient}, strategy{fixed: &largeFleets, patient: patient})
		for m := range methods {
			list = append(list, strategy{method: m, patient: patient}, strategy{method: m, patient: patient, holdsLong: true})
		}
	}
	return all
}()

// sizes is the pods, or the margins, at each step.
func (s *strategy) sizes() *[steps]float64 { return cmp.Or(s.fixed, &margins) }

// slots is what a strategy asks for at a size.
func (s *strategy) slots(o *outlook, size, perPod float64) float64 {
	if s.fixed != nil {
		return size * perPod
	}
	f := &o.forecasts[s.method]
	return f.load + f.spread*size
}

// rule is an index of a strategy, and a step that may lie between two.
type rule struct {
	strategy int
	step     float64
}

// firstRule is followed until there is evidence: the mean of the last 40 s, held for long.
//
// Its margin is a little more than independent arrivals would need. Spare slots
// clear a queue at spare / serviceTime a second, so the mean wait is at most the
// inverse of that, and one request in twenty waits three times as long.
func firstRule(g Goal, serviceTime float64, o *outlook) rule {
	const strategy, widest = 5, 5.5
	spare := serviceTime / g.Limit.Seconds()
	if g.Percentile > 0 {
		spare *= math.Log(g.perLate())
	}
	step, _ := slices.BinarySearch(margins[:], spare/max(o.forecasts[strategies[strategy].method].spread, dust))
	return rule{strategy, min(float64(step)+0.5, widest)}
}

func (r rule) size() float64 {
	sizes := strategies[r.strategy].sizes()
	step, part := math.Modf(r.step)
	return sizes[int(step)]*(1-part) + sizes[min(int(step)+1, steps-1)]*part
}

func (r rule) slots(o *outlook, perPod float64) float64 {
	return strategies[r.strategy].slots(o, r.size(), perPod)
}

// Rule is a rule in its own terms, which hold for any set of strategies and any size of pod.
type Rule struct {
	// Span is the seconds that its forecast looks back, and Margin the spreads above that.
	Span, Margin float64
	Trend        bool
	// With no Span, it is a fixed fleet of Pods that have Slots each. 0 slots are those of the Revision that it was stored with.
	Pods, Slots float64

	HoldsLong, Patient bool
}

func (r rule) describe(slots float64) Rule {
	s, size := &strategies[r.strategy], r.size()
	if s.fixed != nil {
		return Rule{Pods: size, Slots: slots, Patient: s.patient}
	}
	m := methods[s.method]
	return Rule{Span: m.span, Margin: size, Trend: m.trend, HoldsLong: s.holdsLong, Patient: s.patient}
}

// find returns the nearest rule, for pods of some slots.
func (r Rule) find(slots float64) (found rule) {
	size := r.Margin
	if r.Span == 0 {
		size = r.Pods * cmp.Or(r.Slots, slots) / slots
	}
	nearest := math.Inf(1)
	for i := range strategies {
		s, distance := &strategies[i], 0.0
		switch m := methods[s.method]; {
		case s.patient != r.Patient || (s.fixed != nil) != (r.Span == 0):
			continue
		case s.fixed != nil:
			distance = max(s.fixed[0]-size, size-s.fixed[steps-1], 0)
		case s.holdsLong != r.HoldsLong || m.trend != r.Trend:
			continue
		default:
			distance = math.Abs(math.Log(m.span / r.Span))
		}
		if distance < nearest {
			found.strategy, nearest = i, distance
		}
	}
	sizes := strategies[found.strategy].sizes()
	above, _ := slices.BinarySearch(sizes[1:steps-1], size)
	found.step = min(max(float64(above)+(size-sizes[above])/(sizes[above+1]-sizes[above]), 0), steps-1)
	return found
}
