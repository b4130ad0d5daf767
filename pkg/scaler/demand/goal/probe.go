package goal

import "math"

const (
	// Each rung of a probe has growth times the pods. On the way back down, each has at most 1/retreat of them.
	growth, retreat = 1.7, 2
	// A reading takes leastRequests and leastSeconds, and goes on until it is clearSigmas from the goal, or has mostRequests or mostSeconds.
	leastRequests, leastSeconds, clearSigmas, mostRequests, mostSeconds = 50, 30, 6, 600, 600
	// trusted is the fewest answers that say anything.
	trusted = 8
	// settleSeconds is the least time for a change in the count to show.
	settleSeconds = 10
	// Two readings compare only if the later has steadyShare of the arrivals.
	steadyShare = 0.8
	// Answers that become relief times quicker are worth another rung, even if the goal is not yet in sight.
	relief = 1.25
	// After a probe that came to nothing, the next waits payback times as long as its pods ran. Each failure doubles that, up to longestRest.
	payback, longestRest = 10, 6 * 3600
)

type stage uint8

const (
	watching stage = iota
	// checking reads the answers afresh: those that raised the doubt were picked for being slow.
	checking
	// climbing adds pods, rung by rung, until the goal is met.
	climbing
	// confirming goes back down until it is missed again, as a backend may have recovered just as the pods came.
	confirming
)

// reading is the answers of some time, as a multiple of the goal, with its relative error. Of rate arrivals a second, served ended.
type reading struct{ figure, doubt, rate, served, pods, pressure float64 }

func (r reading) misses() bool { return r.figure > 1+2*r.doubt }

// probe finds out whether more pods bring answers within the goal.
type probe struct {
	stage stage
	// first is the rung that it began on, missed the last that missed the goal, and met the last that met it.
	first, missed, met reading
	// seconds is how long the present reading has lasted, and inFlight the load as it began.
	seconds, inFlight float64
	// staffed is set once the pods of the present rung are there.
	staffed bool
	// spent is how long it has had more pods.
	spent, rest float64
	failures    int
}

func (p *probe) running() bool { return p.stage != watching }
func (p *probe) trying() bool  { return p.stage >= climbing }

// enter begins a stage, or its next rung.
func (v *governor) enter(next stage, s Second) {
	v.probe.stage, v.probe.staffed = next, next == checking
	v.reread(s)
}

func (v *governor) reread(s Second) {
	v.probe.seconds, v.probe.inFlight = 0, s.InFlight
	v.answers.clear()
}

// judge moves the probe on by a second.
func (v *governor) judge(g Goal, pod Pod, s Second) {
	p, a := &v.probe, &v.answers
	if p.seconds, p.rest = p.seconds+1, max(0, p.rest-1); p.trying() && s.Binds {
		p.spent++
	}
	now := reading{max(a.figure(g), dust), a.doubt(g), a.rate(), a.rate() - (s.InFlight-p.inFlight)/p.seconds, a.pods(), a.pressure()}
	drained := p.inFlight-s.InFlight > max(a.arrived/10, 4*math.Sqrt(p.inFlight))
	switch {
	case p.stage == watching:
		v.watch(g, s, now)
	case !p.staffed && p.seconds >= max(settleSeconds, 2*a.mean()) && (p.stage == confirming || s.Ready >= s.Paced):
		p.staffed = true
		v.reread(s)
	case drained:
		v.reread(s) // These answers were of an earlier pile.
	case p.trying() && p.seconds > PeriodSeconds:
		v.drop(v.Reach)
	case !v.enough(g, now):
	case p.stage == checking:
		v.check(g, pod, s, now)
	case p.stage == confirming:
		v.confirm(s, now)
	case p.staffed && now.pressure <= steadyShare*p.missed.pressure:
		v.climb(g, pod, s, now)
	case now.misses():
		v.reread(s) // The pods are held back, or the arrivals have taken them up.
	default:
		p.stage = watching
	}
}

func (v *governor) enough(g Goal, now reading) bool {
	evidence, seconds := v.answers.evidence(g), v.probe.seconds
	if evidence < leastRequests || seconds < max(leastSeconds, 3*v.answers.mean()) {
		return false
	}
	return evidence >= mostRequests || seconds >= mostSeconds || math.Abs(math.Log(now.figure)) >= clearSigmas*now.doubt
}

func (v *governor) watch(g Goal, s Second, now reading) {
	switch p := &v.probe; {
	case v.answers.evidence(g) < trusted || p.seconds < v.answers.mean():
	case now.figure*(1+now.doubt) <= 1:
		v.Reach = Within
	case now.misses() && v.Limit <= v.Floor && p.rest == 0:
		p.spent = 0
		v.enter(checking, s)
	}
}

// check takes a reading on the first pods.
func (v *governor) check(g Goal, pod Pod, s Second, now reading) {
	switch p := &v.probe; {
	case !now.misses():
		p.stage = watching
	case s.Futile || v.answers.hopeless(g, pod):
		v.drop(Beyond)
	default:
		p.first, p.missed = now, now
		v.enter(climbing, s)
	}
}

// climb sets the answers on a rung against those on the one below.
//
// Their speed falls about in a line with the pressure, so two readings give the speed on an idle pod.
func (v *governor) climb(g Goal, pod Pod, s Second, now reading) {
	p, below := &v.probe, v.probe.missed
	gain := below.figure / now.figure
	idleSpeed := (below.pressure/now.figure - now.pressure/below.figure) / (below.pressure - now.pressure)
	quicker := gain > 1+math.Hypot(below.doubt, now.doubt) && (idleSpeed >= 1 || gain >= relief)
	// Behind a pile that grew, answers stay slow for long, and only the throughput tells.
	busier := below.served < steadyShare*below.rate && now.served >= relief*below.served
	switch {
	case now.figure <= 1 && s.Capacity > 0:
		p.met = now
		v.adopt()
	case now.figure <= 1:
		p.met = now
		v.enter(confirming, s)
	case busier || quicker && !v.answers.hopeless(g, pod):
		p.missed = now
		v.enter(climbing, s)
	default:
		v.drop(Beyond)
	}
}

func (v *governor) confirm(s Second, now reading) {
	p := &v.probe
	slower := now.figure > max(1, p.met.figure*(1+math.Hypot(p.met.doubt, now.doubt)))
	switch {
	case steadyShare*now.pressure < p.met.pressure:
		v.drop(v.Reach) // Something else keeps the pods.
	case slower && p.met.rate*(1+p.met.doubt) >= min(now.rate, p.missed.rate):
		p.missed = now
		v.adopt()
	case now.figure <= 1 && now.pressure < steadyShare*p.first.pressure && now.pods > 1:
		p.met = now
		v.enter(confirming, s)
	default:
		v.drop(v.Reach)
	}
}

// adopt sets the limit between the two rungs.
func (v *governor) adopt() {
	met, missed := v.probe.met, v.probe.missed
	part := (1/met.figure - 1/meanAim) / (1/met.figure - 1/missed.figure)
	v.Pressure = Pressure{Limit: met.pressure + max(0, part)*(missed.pressure-met.pressure), Floor: met.pressure / reach, Reach: Within}
	v.probe.stage = watching
}

// drop ends a probe that has shown no use for more pods, and gives back those of any earlier one.
func (v *governor) drop(r Reach) {
	p := &v.probe
	v.Pressure = Pressure{Reach: r}
	p.stage, p.rest = watching, max(answerSeconds, min(math.Ldexp(payback*p.spent, p.failures), longestRest))
	if p.spent > 0 {
		p.failures++
	}
}
