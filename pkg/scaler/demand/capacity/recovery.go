package capacity

type verdict uint8

const (
	undecided verdict = iota
	// helped is answers that more pods made quick, and useless ones that they did not.
	helped
	useless
	// passed is slow answers that ended, with no telling why.
	passed
)

// recovery is the part of a trial that has more pods.
//
// The pile that was there stays on the first pods, and may take minutes to go. Until then
// answers look slow whatever the new pods do, and only the throughput tells.
type recovery struct {
	// after is its seconds so far.
	after float64
	// answer is how long answers took when they last halved, drained is when, and settled the time since.
	answer, drained float64
	settled         spell
	// round is the time since the last look at the pile, and patience how much longer that may stay.
	round    spell
	patience float64
	// futile is set once the pile has gone on growing, with no more throughput.
	futile bool
}

// ease begins the wait for quicker answers. rest is the seconds since the last spell.
func (t *trial) ease(rest spell) {
	t.before.add(rest)
	t.whole.add(rest)
	t.eased = true
	t.await(t.last)
}

// await gives the pile of a spell twice the time that its throughput would need.
func (t *trial) await(s spell) { t.last, t.answer, t.patience = s, s.shortest(), 2*s.longest() }

// recover takes in a spell on more pods. starting is set if yet more are on their way.
func (t *trial) recover(s spell, starting bool) verdict {
	t.after, t.patience = t.after+s.seconds, t.patience-s.seconds
	t.whole.add(s)
	t.round.add(s)
	t.served = max(t.served, t.whole.throughput())
	if t.settled.add(s); relief*s.longest() <= t.answer {
		// The pods that did this must stay until it is settled, whoever asked for them.
		t.answer, t.drained, t.settled = s.longest(), t.after, spell{}
		t.suspect, t.asks, t.futile = true, true, t.futile && !t.helping(t.round)
	}
	quicker := t.drained > 0 && relief*t.settled.longest() <= t.last.shortest()
	if quicker && !t.settled.draining() && t.settled.seconds >= max(judgedSeconds*t.doubt(), min(t.drained/2, 2*t.settled.longest())) {
		return t.whyQuicker()
	}

	if t.round.seconds < max(judgedSeconds, min(t.last.shortest(), t.round.shortest())) {
		return undecided
	}
	round := t.round
	t.round, t.futile = spell{}, (t.futile || round.piling()) && !t.helping(round)
	switch {
	case round.draining():
		t.settled = spell{}
	case round.piling():
		t.await(round)
	case t.patience <= 0 && !quicker && (!starting || !t.gained(round)):
		return useless
	}
	return undecided
}

// unrelieved reports whether answers are still slow on far more pods than a trial asks for, although the first
// pods have had the time to answer their pile one by one. The work may have become heavier, so that is no verdict.
func (t *trial) unrelieved(ready int32, quick float64) bool {
	pile := t.last.busy / t.last.podSeconds
	return t.eased && t.drained == 0 && quick > 0 && t.after >= pile*quick && float64(ready) >= growth*t.most() && !t.settled.draining() && !t.settled.piling()
}

// whyQuicker tells the pods' part from that of a fall in the arrivals, which relieves a full database too.
func (t *trial) whyQuicker() verdict {
	switch {
	case t.futile:
		return useless
	case t.settled.pressure() >= t.before.pressure(), !t.before.fills(t.settled.longest()):
		// The first pods were slow from an earlier pile, and were not full.
	case t.settled.reaches(t.before.rate()), t.doubts == 0 && t.gained(t.whole):
		return helped
	}
	return passed
}
