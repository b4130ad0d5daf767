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
	// However quickly pods start, a backlog gets leastDrain seconds, and a pod stays for leastHold.
	leastDrain, leastHold = 10, 15
)

// Tuner keeps one Revision within one Goal.
type Tuner struct {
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
	lateness  lateness
	// terms is what rule asks for, as of the last second. kept is pods that are to be held though it has not.
	terms    Tuning
	kept     int32
	delivery delivery
	// seconds and requests count from the last choice.
	seconds, requests float64
}

// New returns a Tuner that begins with what an earlier one learned, if that had the same goal.
func New(g Goal, learned Memory) *Tuner {
	u := &Tuner{goal: g, waits: g, left: 1, arrivals: newArrivals(g.Limit.Seconds()), account: newAccount(g)}
	u.keepAlive.idle = math.Inf(1)
	if learned.Goal == g {
		u.restore(learned)
	}
	return u
}

// Keep holds pods that were ordered elsewhere, as if the rule had just wanted them.
func (u *Tuner) Keep(pods int32) {
	if !u.keepAlive.asleep() {
		u.kept = max(u.kept, pods)
	}
}

// Waited takes in requests that have stopped waiting. More margin would not help those that were held back.
func (u *Tuner) Waited(requests, seconds float64) {
	u.account.charge(requests, u.answered(&u.account.open.waits, requests, seconds), u.delivery.heldBack() || u.defers())
}

// Idle reports whether seconds with no load may be given to Skip in place of Observe.
func (u *Tuner) Idle() bool { return u.keepAlive.asleep() && u.kept == 0 && u.terms.Pods == 0 }

// Skip takes in a time with no load.
func (u *Tuner) Skip(d time.Duration) {
	if u.account.age == 0 {
		return // Nothing has begun.
	}
	u.keepAlive.idle += d.Seconds()
	u.seconds += d.Seconds()
	u.account.pass(d.Seconds(), 0)
	if u.following {
		u.outlook.observe(0, d.Seconds(), 0)
	}
}

// Observe takes in a second.
func (u *Tuner) Observe(p Pod, s Second) {
	// 1. What came, and how did it fare?
	startTime := p.StartTime.Seconds()
	if s.Capacity > 0 && !u.slows && u.following {
		// The load so far was a pile on full pods, which says nothing of the slots that are needed.
		u.traffic, u.outlook, u.trial, u.stored, u.terms, u.following = traffic{}, outlook{}, trial{}, Memory{}, Tuning{}, false
	}
	if u.binds, u.slows = s.Binds, s.Capacity > 0; u.goal.Latency {
		u.governor.observe(u.goal, p, s)
		u.divide(&p, &s)
	}
	u.traffic.observe(s)
	u.arrivals.add(u.traffic.joined)
	u.keepAlive.observe(u.waits, s, startTime)
	u.account.pass(1, s.Arrivals)
	u.seconds, u.requests = u.seconds+1, u.requests+s.Arrivals
	if u.following {
		u.kept = 0 // The estimate's hold has them now.
	} else if !u.begin(p, s) {
		u.await(s, startTime)
		return
	}

	// 2. How would it have fared under each rule?
	u.outlook.observe(u.traffic.offered, 1, startTime)
	m := u.moment(p)
	u.trial.run(u.waits, &m, &u.traffic, &u.outlook, startTime, u.arrivals.within(u.waits.Limit.Seconds()+1)-m.recent)
	if u.seconds >= chooseEvery && !m.asleep {
		u.choose(startTime)
	}

	// 3. What does the best of them ask for?
	strategy := &strategies[u.rule.strategy]
	u.terms = Tuning{Set: true, Load: u.load(), Hold: int(m.holdOf(strategy)), Drain: u.drain(startTime), ServiceTime: 1 / u.traffic.rate}
	if u.terms.Late = u.lateness.observe(&m, strategy, s.Waiting); !m.asleep {
		u.terms.Pods = m.pods(max(u.rule.slots(&u.outlook, m.perPod), u.caution(startTime)))
	}
	u.delivery.observe(max(s.Wanted, s.Paced), s.Ready, startTime)
}

// drain is the seconds for the backlog that new pods will find: about twice as long as they took to start.
func (u *Tuner) drain(startTime float64) float64 {
	return max(leastDrain, 2*max(startTime, u.waits.Limit.Seconds()))
}

// await keeps pods until the trial begins: one, or with a stored rule those that it left.
func (u *Tuner) await(s Second, startTime float64) {
	if u.kept = max(1, u.kept, s.Ready); !u.stored.IsSet() {
		u.kept = 1
		u.keepAlive.choose(u.waits, startTime, u.allowed())
	}
	if u.keepAlive.asleep() {
		u.kept = 0
	}
}

// begin starts the trial once there is load and the service time is known, and a first backlog has mostly been served.
func (u *Tuner) begin(p Pod, s Second) bool {
	if s.InFlight == 0 {
		return false
	}
	evidence := float64(storedEvidence)
	switch {
	case u.stored.IsSet():
		u.outlook.observe(u.stored.Load, storedSeconds, 0)
		u.rule = u.stored.Rule.find(p.Slots)
	case s.ServiceTime == 0:
		return false
	default:
		serviceTime, rate := 1/u.traffic.rate, u.account.rate
		load := min(rate.value*serviceTime, u.traffic.highest)
		u.outlook.observe(load, rate.seconds, 0)
		u.traffic.offered = min(load, s.InFlight)
		u.rule, evidence = firstRule(u.waits, serviceTime, &u.outlook), firstEvidence
	}
	u.trial.begin(u.rule, evidence, &u.outlook, p.Slots, u.traffic.offered)
	u.following, u.slots, u.kept = true, p.Slots, max(u.kept, s.Ready)
	return true
}

func (u *Tuner) moment(p Pod) moment {
	startTime, perPod, wait := p.StartTime.Seconds(), p.Slots, u.waits.Limit.Seconds()
	hold := max(startTime, leastHold)
	return moment{
		perPod: perPod, most: max(1, podsFor(u.outlook.most(), perPod)), asleep: u.keepAlive.asleep(),
		// A model does not follow a backlog's growth while its pods start, and takes it to double.
		load: u.outlook.forecasts[0].load, drain: min(1, 2/u.traffic.rate/u.drain(startTime)),
		recent: u.arrivals.within(wait), joined: u.traffic.joined,
		hold: int32(hold), longHold: int32(3*hold + 90), patience: int32(max(60, 2*startTime)),
	}
}

// allowed is what the next waits may spend on average.
func (u *Tuner) allowed() float64 { return u.left * u.account.allowed() }

// defers reports whether a latency goal is not known to be within reach. It then buys no pods for the waits.
func (u *Tuner) defers() bool { return u.goal.Latency && u.governor.Reach != Within }

func (u *Tuner) choose(startTime float64) {
	u.trial.fade(u.seconds, u.requests)
	u.keepAlive.fade(u.seconds, u.requests)
	u.seconds, u.requests = 0, 0
	if u.stored.IsSet() && u.account.requests < provingRequests && u.trial.age < provingSeconds {
		return
	}
	u.rule = u.trial.best(u.rule, u.allowed())
	u.keepAlive.choose(u.waits, startTime, u.allowed())
}

// caution is the slots to keep in the first minutes, when the traffic may be in
// bursts that no rule has been tried on. It is needless if a pod can start in time.
func (u *Tuner) caution(startTime float64) float64 {
	if u.stored.IsSet() || u.waits.spent(startTime/2) <= 1 {
		return 0
	}
	passed := u.trial.age / (480 + 10*startTime)
	return 1.15 * u.outlook.peak * max(0, 1-passed*passed)
}

// Tuning is the terms of the demand estimate that keep a goal. The zero value leaves the default ones.
type Tuning struct {
	// Set is unset while requests have yet to be timed. Only Kept and the pressure then count.
	Set bool
	// Pods is for a level of Load and its margin. It is 0 once no request has come for the keep-alive.
	Pods int32
	Load float64
	// Kept is pods to hold, where they exist.
	Kept int32
	// Late is set while the backlog counts. Its requests take ServiceTime, and are to be served in Drain.
	Late               bool
	ServiceTime, Drain float64
	// Hold is for how many seconds pods stay after they were wanted.
	Hold int
	// Pressure is the most arrivals a second for each pod; 0 is any. Probing is set while that is a guess.
	Pressure float64
	Probing  bool
}

// Tuning returns the terms as of the last second.
func (u *Tuner) Tuning() (t Tuning) {
	if !u.defers() {
		t = u.terms
		t.Kept = u.kept
	}
	t.Pressure, t.Probing = u.governor.limit(), u.governor.probe.trying()
	return t
}

// load is what the rule in force goes by. A fixed fleet is compared with the last few minutes.
func (u *Tuner) load() float64 {
	if s := &strategies[u.rule.strategy]; s.fixed == nil {
		return u.outlook.forecasts[s.method].mean.value
	}
	return u.outlook.forecasts[2].mean.value
}
