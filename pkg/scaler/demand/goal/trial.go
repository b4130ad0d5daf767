package goal

import "math"

const (
	// The trial remembers about the longer of these.
	trialSeconds  = 4 * 3600
	trialRequests = 8000
	// worstSpent bounds what a rule is charged for a request on average, so that one disaster is forgotten in time.
	worstSpent = 8
	// edge is how much cheaper another strategy must be to take over, so that noise does not move the fleet.
	edge = 0.98
)

// trial is the model fleets of all rules.
type trial struct {
	fleets [len(strategies)][steps]fleet
	// requests fades as the fleets' tallies do.
	requests float64
	// age is in seconds, and stage is how far starting pods are from their next stage.
	age, stage float64
}

// begin gives each rule its pods, and counts some requests as having shown that r just keeps the goal.
func (t *trial) begin(r rule, requests float64, o *outlook, perPod, inFlight float64) {
	t.requests = requests
	for i := range strategies {
		s := &strategies[i]
		for step := range steps {
			spent := 2.0 // Nothing is known of a fixed size.
			switch {
			case i == r.strategy, s.fixed == nil && strategies[r.strategy].fixed == nil:
				spent = min(worstSpent, math.Exp2(r.step-float64(step)))
			case s.fixed == nil:
				spent = min(worstSpent, math.Exp2(steps-3-float64(step)))
			}
			f := &t.fleets[i][step]
			f.begin(max(1, podsFor(min(s.slots(o, s.sizes()[step], perPod), o.most()), perPod)), inFlight)
			f.spent = float32(requests * spent)
		}
	}
}

// run plays one second. due is the requests whose time is up in it.
func (t *trial) run(g Goal, m *moment, tr *traffic, o *outlook, startTime, due float64) {
	moves := t.movesOn(startTime)
	// Until the fleets have found their own sizes, their waits tell of how they began.
	t.age++
	counts := t.age >= 30+2*startTime
	if counts {
		t.requests += tr.joined
	}
	// A queue varies within a second, so due requests turn late by degrees.
	blur, perWaiting, allLate := max(dust, min(due, math.Sqrt(due))), g.spent(1), due*g.perLate()
	for i := range strategies {
		s := &strategies[i]
		for step, size := range s.sizes() {
			f := &t.fleets[i][step]
			for range moves {
				f.nextStage()
			}
			switch waiting := f.run(m, tr, s, s.slots(o, size, m.perPod)); {
			case waiting == 0 || !counts:
			case g.Percentile == 0:
				f.spent += float32(waiting * perWaiting)
			case waiting > m.recent:
				f.spent += float32(allLate * min(1, (waiting-m.recent)/blur))
			}
		}
	}
}

// movesOn returns how many stages end in this second. An order falls in the middle of a stage, on average.
func (t *trial) movesOn(startTime float64) int {
	moves, rest := math.Modf(t.stage + (stages+0.5)/max(startTime, 1))
	t.stage = rest
	return int(moves)
}

// fade forgets as much as some seconds with some requests should.
func (t *trial) fade(seconds, requests float64) {
	keep := math.Exp(-min(seconds/trialSeconds, requests/trialRequests))
	t.requests *= keep
	worst := float32(worstSpent * max(t.requests, PeriodRequests))
	for i := range t.fleets {
		for step := range steps {
			f := &t.fleets[i][step]
			f.cost, f.spent = f.cost*float32(keep), min(f.spent*float32(keep), worst)
		}
	}
}

// unavoidable is what even the most generous rule has spent.
func (t *trial) unavoidable() float64 {
	least := math.Inf(1)
	for i := range t.fleets {
		least = min(least, float64(t.fleets[i][steps-1].spent))
	}
	return least
}

// best returns the cheapest rule whose requests spend at most allowed on average.
func (t *trial) best(present rule, allowed float64) rule {
	// What no rule avoided is no reason to buy more.
	limit := max(allowed*t.requests, 1.1*t.unavoidable()+0.1*t.requests)
	best, lowest := present, math.Inf(1)
	for i := range t.fleets {
		step, cost := cheapestStep(&t.fleets[i], limit)
		if i == present.strategy {
			cost *= edge
		}
		if cost < lowest {
			best, lowest = rule{i, step}, cost
		}
	}
	return best
}

// cheapestStep returns the least step from which every larger one spends
// within limit, and its cost. With none, the cost is infinite.
func cheapestStep(fleets *[steps]fleet, limit float64) (step, cost float64) {
	i := steps
	for i > 0 && float64(fleets[i-1].spent) <= limit {
		i--
	}
	switch i {
	case steps:
		return steps - 1, math.Inf(1)
	case 0:
		return 0, float64(fleets[0].cost)
	}
	// Between two steps, waits fall about geometrically.
	under, over := &fleets[i-1], &fleets[i]
	part := math.Log(float64(under.spent)/limit) / math.Log(float64(under.spent)/max(float64(over.spent), limit/8))
	return float64(i-1) + part, float64(under.cost) + part*float64(over.cost-under.cost)
}
