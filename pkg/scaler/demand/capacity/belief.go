package capacity

import (
	"math"
	"time"
)

const (
	// full is the share of its capacity from which a pod is expected to be slow.
	full = 0.9
	// A belief is proven once it has kept answers quick for provenSeconds at the rate that made them slow,
	// and established after establishedSeconds. Until then, one failure ends it.
	provenSeconds, establishedSeconds = 60, 600
	// Answers within a factor of alike are taken to be of the same work. Beyond strain times the quickest, pods are filling.
	alike, strain = 1.5, 1.1
	// A capacity that shows no strain is raised by testStep after testSeconds. Each further lesson makes that four times as long.
	testStep, testSeconds, longestTest = 1.25, 1800, 24 * 3600
)

// Memory is what is worth keeping of a belief. The zero value is none.
type Memory struct {
	// Capacity is the requests a second that a pod manages, of a kind that takes Answer on a pod with room.
	Capacity float64
	Answer   time.Duration
}

// belief is a capacity, and the evidence for it.
type belief struct {
	Memory
	// earlier is the established one that it replaced.
	earlier Memory
	// rate was too much for the pods of a trial, from onset for each. Answers were quick again on pods.
	rate, onset, pods float64
	// held is the seconds of quick answers at that rate.
	held float64
	// lessons is how often a capacity has had to be learned, and untested the seconds since it last changed.
	lessons  int
	untested float64
	// timed is set once Answer is from after the last of the trial's pile.
	timed bool
}

func toDuration(seconds float64) time.Duration {
	return time.Duration(min(seconds, longestTest) * float64(time.Second))
}

func (b *belief) learn(t *trial) {
	if b.established() {
		b.earlier = b.Memory
	}
	*b = belief{
		Memory: Memory{t.capacity(), toDuration(t.settled.longest())}, earlier: b.earlier, lessons: b.lessons + 1,
		rate: t.before.rate(), onset: t.onset, pods: t.settled.pods(),
	}
	b.credit(t.settled)
}

func (b *belief) adopt(m Memory) {
	*b = belief{Memory: m, held: establishedSeconds, lessons: b.lessons, timed: true}
}

func (b *belief) revert() { b.adopt(b.earlier) }

func (b *belief) credit(s spell) {
	if s.rate() >= full*b.rate {
		b.held += s.seconds
	}
}

func (b *belief) unproven() bool       { return b.Capacity > 0 && b.held < provenSeconds }
func (b *belief) established() bool    { return b.Capacity == 0 || b.held >= establishedSeconds }
func (b *belief) expects(s spell) bool { return b.Capacity > 0 && s.pressure() >= full*b.Capacity }

// refutedBy reports whether a new belief's pods are slow again, at a rate that they were thought to have made quick.
// If they fall far behind, the work may have become heavier. A proven belief then stays until a trial has failed.
func (b *belief) refutedBy(t *trial) bool {
	behind := !b.unproven() && gain*t.before.ended < t.before.arrived
	return !b.established() && !behind && t.suspect && !t.expected && t.before.pressure() <= gain*b.rate/b.pods
}

// review raises the capacity of pods that can do more, after a calm time in which it cost pods.
func (b *belief) review(s spell, quick float64) {
	if b.untested += s.seconds; !b.timed {
		b.Answer, b.timed = min(b.Answer, toDuration(quick)), true
	}
	switch lighter := b.Answer.Seconds() / s.longest(); {
	case lighter >= alike:
		lighter = min(lighter, 2) // Errors are quick too, and may pass.
		b.Capacity, b.Answer, b.untested = b.Capacity*lighter, time.Duration(float64(b.Answer)/lighter), 0
	case lighter*strain >= 1 && b.untested >= min(math.Ldexp(testSeconds, 2*max(0, b.lessons-1)), longestTest):
		b.Capacity, b.untested = b.Capacity*testStep, 0
	}
}

// Memory returns the belief, once it is proven.
func (l *Learner) Memory() Memory {
	if l.belief.unproven() {
		return l.belief.earlier
	}
	return l.belief.Memory
}

// Restore takes what another Learner believed in place of its own.
func (l *Learner) Restore(m Memory) {
	if !m.Like(l.Memory()) {
		l.belief.adopt(m)
		if l.pace.quick == 0 {
			l.pace.quick = m.Answer.Seconds()
		}
	}
}

// Like reports whether two would ask for about the same pods.
func (m Memory) Like(o Memory) bool { return near(m.Capacity, o.Capacity, 1.1) }
