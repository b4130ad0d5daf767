package capacity

import "math"

const (
	// Pods are suspected of being full once answers have been slow for suspectSeconds, and their
	// delay comes to suspectRequests slow answers. A queue's chance excursions are smaller.
	suspectSeconds, suspectRequests = 8, 100
	// A trial asks for growth times the pods, or more if their throughput calls for it.
	// It is judged once there are judgedGrowth times as many, for whatever reason.
	growth, judgedGrowth = 2, 1.4
	// judgedSeconds is the least on which a verdict rests.
	judgedSeconds = 20
	// Pods have helped if answers are relief times quicker. They are helping if throughput is gain times higher.
	relief, gain = 2, 1.3
	// mostDoubts bounds how far earlier failures make a trial larger and longer.
	mostDoubts = 3
)

// trial follows one time of slow answers, to see whether more pods end it.
type trial struct {
	// expected is set if more arrived than the pods were believed to manage.
	expected bool
	// asks is set if it may add pods, and suspect once it is worth doing so.
	asks, suspect bool
	// borne is the highest pressure that the pods have taken without turning slow.
	borne float64
	// doubts is how many trials have failed before it.
	doubts int

	// before is the time on the first pods, and last the latest spell of a growing pile.
	before, last, whole spell
	course              course
	// onset is the least that the pressure was as answers turned slow, and delay the request-seconds beyond slow answers.
	onset, delay float64
	// served is what a full pod was seen to answer in a second.
	served float64

	// eased is set once there are more pods for the load.
	eased bool
	recovery
}

func (t *trial) pods() float64  { return t.before.pods() }
func (t *trial) most() float64  { return growth * (t.pods() + 1) }
func (t *trial) doubt() float64 { return float64(1 + min(t.doubts, mostDoubts)) }

// suffer takes in a spell on the first pods. limit is the time from which an answer is slow; 0 is not known.
func (t *trial) suffer(s spell, limit float64) {
	b := &t.before
	if s.pods() < t.last.pods() {
		*b = spell{}
	}
	b.add(s)
	t.whole.add(s)
	t.last, t.served = s, s.throughput()
	t.delay += s.busy - limit*max(s.entered, s.ended)
	t.course.observe(s)
	if !t.suspect {
		t.onset = t.leastPressure()
		t.suspect = limit == 0 && t.course.stuck || limit > 0 && b.seconds >= suspectSeconds && t.delay >= suspectRequests*limit
	}
}

// leastPressure is the lowest that the pressure on the first pods is likely to have been.
func (t *trial) leastPressure() float64 {
	return t.before.pressure() - deviations*math.Sqrt(t.before.arrived)/t.before.podSeconds
}

// abates reports whether a spell has far fewer arrivals than the first pods had. Any pods would then recover.
func (t *trial) abates(s spell) bool {
	expected := t.before.arrived / t.before.seconds * s.seconds / relief
	return s.arrived < expected-deviations*math.Sqrt(expected)
}

// passes reports whether a spell shows the slow answers to be ending with no help.
func (t *trial) passes(s spell, p *pace) bool {
	if !t.suspect && p.quick > 0 && !p.slow(s) {
		return true
	}
	return relief*s.shortest() <= p.limit() && !t.before.piling() || relief*s.shortest() < t.before.shortest()
}

func (t *trial) hasGrown(pods float64) bool { return pods >= judgedGrowth*t.pods() }

// helping reports whether a spell's gain can be put down to more pods. Callers who begin to give up look like one too.
func (t *trial) helping(s spell) bool { return t.gained(s) && t.hasGrown(s.pods()) }

// gained reports whether the pods of a spell, taken together, answered clearly more than the first ones.
func (t *trial) gained(s spell) bool {
	return s.ended*t.before.seconds >= gain*t.before.ended*s.seconds
}

// guess is the capacity to try, at a utilization. Callers who give up look like answers,
// and hide how far the pods are from enough. So a trial that follows a failure is larger.
func (t *trial) guess(utilization float64) float64 {
	perPod := func(pods float64) float64 { return max(t.last.rate(), t.before.rate()/2) / (pods * utilization) }
	return min(max(t.served, perPod(growth*t.most())), perPod(growth*t.doubt()*t.pods()))
}

// capacity is what the first pods managed.
//
// Requests that share a pod all end late, so its throughput under a growing pile is too low a figure.
// But the pile stays on those pods, and they are full until they have answered it.
func (t *trial) capacity() float64 {
	drained := t.before.entered / (t.pods() * (t.before.seconds + t.drained))
	return min(max(t.served, t.before.throughput(), drained), t.before.pressure())
}
