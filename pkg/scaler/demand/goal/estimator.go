package goal

import (
	"math"
	"time"
)

const (
	// chooseEvery is the seconds between two choices of a rule.
	chooseEvery = 5
	// The first rule counts as having kept the goal for firstEvidence requests, and a remembered one for more.
	firstEvidence, storedEvidence = 150, 1000
	// storedSeconds is how long a remembered load counts as having lasted.
	storedSeconds = 60
	// A remembered rule stands until there have been this many requests, or seconds.
	provingRequests, provingSeconds = 200, 900
)

// Estimator keeps one Revision within one Goal.
type Estimator struct {
	// waits is the goal that the waits are held to, of which left is theirs to spend. For a wait goal, that is all of it.
	goal, waits Goal
	left        float64
	governor    governor
	// These are as of the last Second. slows is set if it had a Capacity.
	binds, slows bool

	traffic   traffic
	arrivals  arrivals
	outlook   outlook
	trial     trial
	keepAlive keepAlive
	account   account
	// stored is what it began with, if anything.
	stored Memory

	// following is set once rule decides the count, which needs a service time.
	following bool
	rule      rule
	slots     float64
	order     order
	// wanted is what the rule asks for now, with no hold.
	wanted   int32
	delivery delivery
	// seconds and requests count from the last choice.
	seconds, requests float64
}

// New returns an Estimator that begins with what an earlier one learned, if that had the same goal.
func New(g Goal, learned Memory) *Estimator {
	e := &Estimator{goal: g, waits: g, left: 1, arrivals: newArrivals(g.Limit.Seconds()), account: newAccount(g)}
	e.keepAlive.idle = math.Inf(1)
	if learned.Goal == g {
		e.restore(learned)
	}
	return e
}

// Keep holds pods that another Estimator ordered, as if the rule had just wanted them.
func (e *Estimator) Keep(pods int32) {
	if !e.keepAlive.asleep() && pods >= e.order.pods {
		e.order = order{pods: pods}
	}
}

// Waited takes in requests that have stopped waiting. More margin would not help those that were held back.
func (e *Estimator) Waited(requests, seconds float64) {
	e.account.charge(requests, e.answered(&e.account.open.waits, requests, seconds), e.delivery.heldBack() || e.defers())
}

// Idle reports whether seconds with no load may be given to Skip in place of Observe.
func (e *Estimator) Idle() bool { return e.keepAlive.asleep() && e.order.pods == 0 }

// Skip takes in a time with no load.
func (e *Estimator) Skip(d time.Duration) {
	if e.account.age == 0 {
		return // Nothing has begun.
	}
	e.keepAlive.idle += d.Seconds()
	e.seconds += d.Seconds()
	e.account.pass(d.Seconds(), 0)
	if e.following {
		e.outlook.observe(0, d.Seconds(), 0)
	}
}

// Observe takes in a second.
func (e *Estimator) Observe(p Pod, s Second) {
	// 1. What came, and how did it fare?
	startTime := p.StartTime.Seconds()
	if s.Capacity > 0 && !e.slows && e.following {
		// The load so far was a pile on full pods, which says nothing of the slots that are needed.
		e.traffic, e.outlook, e.trial, e.stored, e.order, e.following = traffic{}, outlook{}, trial{}, Memory{}, order{}, false
	}
	if e.binds, e.slows = s.Binds, s.Capacity > 0; e.goal.Latency {
		e.governor.observe(e.goal, p, s)
		e.divide(&p, &s)
	}
	e.traffic.observe(s)
	e.arrivals.add(e.traffic.joined)
	e.keepAlive.observe(e.waits, s, startTime)
	e.account.pass(1, s.Arrivals)
	e.seconds, e.requests = e.seconds+1, e.requests+s.Arrivals
	if !e.following && !e.begin(p, s) {
		e.await(s, startTime)
		return
	}

	// 2. How would it have fared under each rule?
	e.outlook.observe(e.traffic.offered, 1, startTime)
	m := e.moment(p)
	e.trial.run(e.waits, &m, &e.traffic, &e.outlook, startTime, e.arrivals.within(e.waits.Limit.Seconds()+1)-m.recent)
	if e.seconds >= chooseEvery && !m.asleep {
		e.choose(startTime)
	}

	// 3. What does the best of them ask for?
	slots := max(e.rule.slots(&e.outlook, m.perPod), e.caution(startTime))
	e.wanted = e.order.step(&m, &strategies[e.rule.strategy], slots, s.InFlight, s.Waiting)
	e.delivery.observe(max(e.wanted, s.Paced), s.Ready, startTime)
}

// await keeps pods until the trial begins: one, or with a stored rule those that it left.
func (e *Estimator) await(s Second, startTime float64) {
	if e.order.pods = max(1, e.order.pods, s.Ready); !e.stored.IsSet() {
		e.order.pods = 1
		e.keepAlive.choose(e.waits, startTime, e.allowed())
	}
	if e.keepAlive.asleep() {
		e.order.pods = 0
	}
}

// begin starts the trial once there is load and the service time is known, and a first backlog has mostly been served.
func (e *Estimator) begin(p Pod, s Second) bool {
	if s.InFlight == 0 {
		return false
	}
	evidence := float64(storedEvidence)
	switch {
	case e.stored.IsSet():
		e.outlook.observe(e.stored.Load, storedSeconds, 0)
		e.rule = e.stored.Rule.find(p.Slots)
	case e.traffic.completions < max(trusted, min(s.InFlight, serviceMemory/2)):
		return false
	default:
		serviceTime, rate := 1/e.traffic.rate, e.account.rate
		load := min(rate.value*serviceTime, e.traffic.highest)
		e.outlook.observe(load, rate.seconds, 0)
		e.traffic.offered = min(load, s.InFlight)
		e.rule, evidence = firstRule(e.waits, serviceTime, &e.outlook), firstEvidence
	}
	e.trial.begin(e.rule, evidence, &e.outlook, p.Slots, e.traffic.offered)
	e.following, e.slots, e.order.pods = true, p.Slots, max(e.order.pods, s.Ready)
	return true
}

func (e *Estimator) moment(p Pod) moment {
	startTime, perPod, wait := p.StartTime.Seconds(), p.Slots, e.waits.Limit.Seconds()
	hold := max(startTime, 15)
	return moment{
		perPod: perPod, most: max(1, podsFor(e.outlook.most(), perPod)), asleep: e.keepAlive.asleep(),
		// Pods that are bought for a backlog clear it in about the time that they took to start.
		load: e.outlook.forecasts[0].load, drain: min(1, 1/e.traffic.rate/max(5, startTime, wait)),
		recent: e.arrivals.within(wait), joined: e.traffic.joined,
		hold: int32(hold), longHold: int32(3*hold + 90), patience: int32(max(60, 2*startTime)),
	}
}

// allowed is what the next waits may spend on average.
func (e *Estimator) allowed() float64 { return e.left * e.account.allowed() }

// defers reports whether a latency goal is not known to be within reach. It then buys no pods for the waits.
func (e *Estimator) defers() bool { return e.goal.Latency && e.governor.Reach != Within }

func (e *Estimator) choose(startTime float64) {
	e.trial.fade(e.seconds, e.requests)
	e.keepAlive.fade(e.seconds, e.requests)
	e.seconds, e.requests = 0, 0
	if e.stored.IsSet() && e.account.requests < provingRequests && e.trial.age < provingSeconds {
		return
	}
	e.rule = e.trial.best(e.rule, e.allowed())
	e.keepAlive.choose(e.waits, startTime, e.allowed())
}

// caution is the slots to keep in the first minutes, when the traffic may be in
// bursts that no rule has been tried on. It is needless if a pod can start in time.
func (e *Estimator) caution(startTime float64) float64 {
	if e.stored.IsSet() || e.waits.spent(startTime/2) <= 1 {
		return 0
	}
	passed := e.trial.age / (480 + 10*startTime)
	return 1.15 * e.outlook.peak * max(0, 1-passed*passed)
}

// Estimate is the pods that keep the goal.
type Estimate struct {
	// Pods includes those that are held, and Wanted does not.
	Pods, Wanted int32
	// Load is the mean load that the rule in force goes by.
	Load float64
	// Learning is set while there is no service time. Pods is then only a floor.
	Learning bool
	// Pressure is the most arrivals a second for each pod; 0 is any. Probing is set while that is a guess.
	Pressure float64
	Probing  bool
}

// Estimate returns the count as of the last second.
func (e *Estimator) Estimate() Estimate {
	estimate := Estimate{Learning: true, Pressure: e.governor.limit(), Probing: e.governor.probe.trying()}
	if !e.defers() {
		estimate.Pods, estimate.Wanted, estimate.Load, estimate.Learning = e.order.pods, e.wanted, e.load(), !e.following && !e.stored.IsSet()
	}
	return estimate
}

// load is what the rule in force goes by. A fixed fleet is compared with the last few minutes.
func (e *Estimator) load() float64 {
	if s := &strategies[e.rule.strategy]; s.fixed == nil {
		return e.outlook.forecasts[s.method].mean.value
	}
	return e.outlook.forecasts[2].mean.value
}
