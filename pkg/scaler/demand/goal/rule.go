package goal

import (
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

// strategies is stored by index, so new ones go at the end.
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

// slots is what a strategy asks for at a step.
func (s *strategy) slots(o *outlook, step int, perPod float64) float64 {
	if s.fixed != nil {
		return s.fixed[step] * perPod
	}
	f := &o.forecasts[s.method]
	return f.load + f.spread*margins[step]
}

// Rule is an index of a strategy, and a step that may lie between two.
type Rule struct {
	Strategy int
	Step     float64
}

// firstRule is followed until there is evidence: the mean of the last 40 s, held for long.
//
// Its margin is a little more than independent arrivals would need. Spare slots
// clear a queue at spare / serviceTime a second, so the mean wait is at most the
// inverse of that, and one request in twenty waits three times as long.
func firstRule(g Goal, serviceTime float64, o *outlook) Rule {
	const strategy, widest = 5, 5.5
	spare := serviceTime / g.Wait.Seconds()
	if g.Percentile > 0 {
		spare *= math.Log(g.perLate())
	}
	step, _ := slices.BinarySearch(margins[:], spare/max(o.forecasts[strategies[strategy].method].spread, dust))
	return Rule{strategy, min(float64(step)+0.5, widest)}
}

func (r Rule) known() bool {
	return r.Strategy >= 0 && r.Strategy < len(strategies) && r.Step >= 0 && r.Step <= steps-1
}

func (r Rule) slots(o *outlook, perPod float64) float64 {
	s := &strategies[r.Strategy]
	step, part := math.Modf(r.Step)
	return s.slots(o, int(step), perPod)*(1-part) + s.slots(o, min(int(step)+1, steps-1), perPod)*part
}
