// Package capacity learns how many requests a second a pod can take, for an app that slows as it fills.
//
// Slow answers alone do not show that the pods are full: the time may go to a database. So each
// time of slow answers is a trial, and a capacity is believed only once more pods have ended one.
//
// It is pure. Its clock is the seconds that it is given.
package capacity

import "math"

// Learner follows one Revision. The zero value knows nothing.
type Learner struct {
	// previous is the second before, if heard is set. open is the seconds since the last spell.
	previous Second
	heard    bool
	open     spell

	pace pace
	calm calm
	// trial counts only while trying is set.
	trial  trial
	trying bool
	belief belief
	thrift thrift
	// futile is set from a failed trial until answers are no longer slow.
	futile bool
}

// Finding is what a Learner makes of the pods.
type Finding struct {
	// Capacity is the requests a second that a pod manages; 0 is no known limit.
	Capacity float64
	// Most is set while Capacity is only a guess. It is the most pods to try, of which Sure are known to be needed.
	Most, Sure int32
	// Futile is set while answers are slow, and more pods have not helped.
	Futile bool
}

// Believed is the Capacity, unless it is a guess.
func (f Finding) Believed() float64 {
	if f.Most > 0 {
		return 0
	}
	return f.Capacity
}

// Finding is for pods that are to run at a utilization, of which some are ready.
func (l *Learner) Finding(utilization float64, ready int32) Finding {
	f, t := Finding{Capacity: l.belief.Capacity, Futile: l.futile}, &l.trial
	switch {
	case !l.trying || !t.suspect:
	case t.futile:
		f.Futile = true
	case t.asks && !t.expected:
		whole := func(pods float64) int32 { return int32(min(math.Ceil(pods), math.MaxInt32)) }
		f = Finding{Capacity: t.guess(utilization), Most: max(ready, whole(t.most())), Sure: whole(t.pods())}
	}
	f.Futile = f.Futile || l.trying && t.suspect && t.unrelieved(ready, l.pace.quick)
	return f
}

// Quick is how many seconds an answer takes on a pod with room; 0 is not known.
func (l *Learner) Quick() float64 { return l.pace.quick }

// Skip takes in a second that says nothing of the pods: one with none ready, or with a source missing.
func (l *Learner) Skip() { l.heard, l.open = false, spell{} }

// Idle takes in that the load has ended.
func (l *Learner) Idle() {
	if l.trying {
		l.conclude(passed)
	}
	l.previous, l.heard, l.open, l.futile = Second{}, true, spell{}, false
}

// Observe takes in a second. startSeconds is how long a pod takes to start.
func (l *Learner) Observe(s Second, startSeconds float64) {
	previous, heard := l.previous, l.heard
	if l.previous, l.heard = s, true; !heard {
		return
	}
	if t := &l.trial; l.trying && !t.eased && t.hasGrown(float64(s.Ready)) {
		t.ease(l.open)
		l.open = spell{}
	}
	l.open.add(spellOf(s, previous))
	l.spend(s.Added, startSeconds)
	if closed := l.open; closed.enough(l.pace.quick) {
		l.open = spell{}
		l.judge(closed)
		l.pace.observe(closed)
	}
}

// spend counts the pods that are not yet borne out, and ends what has cost too much.
func (l *Learner) spend(added int32, startSeconds float64) {
	l.thrift.tick()
	switch t := &l.trial; {
	case l.trying && !t.expected:
		if l.thrift.spend(added, max(t.most(), t.settled.pods()), startSeconds) {
			l.conclude(passed)
		}
	case l.belief.unproven():
		if l.thrift.spend(added, l.belief.pods, startSeconds) {
			l.recant()
		}
	}
}

func (l *Learner) judge(s spell) {
	t, slow := &l.trial, l.pace.slow(s)
	l.futile = l.futile && s.shortest() > l.pace.limit()
	switch {
	case !l.trying && slow:
		l.calm.end()
		l.trying, l.trial = true, trial{expected: l.belief.expects(s), borne: l.calm.managed(0), doubts: l.thrift.failures}
		l.suffer(s)
	case !l.trying:
		l.reconsider(s)
	case t.abates(s):
		l.conclude(passed)
	case t.eased:
		l.conclude(t.recover(s, l.previous.Starting > 0))
	case t.passes(s, &l.pace):
		l.conclude(passed)
	case t.expected && !l.belief.expects(s):
		t.ease(s)
	default:
		l.suffer(s)
	}
	if l.trying && l.belief.refutedBy(t) {
		l.recant()
		t.asks, l.futile = false, true
	}
}

// suffer takes in a slow spell on a trial's first pods.
func (l *Learner) suffer(s spell) {
	t := &l.trial
	t.suffer(s, l.pace.limit())
	warranted := l.warranted()
	if t.asks = warranted && l.thrift.allows(); !warranted && t.course.steady {
		l.pace.raise(s)
		l.conclude(passed)
	}
}

// warranted reports whether the pods may be the cause of a trial's slow answers. If they have taken as many
// requests before, the requests have changed. That matters only if they fall behind: far, unless they are known to fill.
func (l *Learner) warranted() bool {
	t := &l.trial
	busier := full*t.leastPressure() > t.borne && t.before.fills(l.pace.quick)
	return busier || t.course.stuck || t.course.behind && l.belief.Capacity > 0
}

// reconsider holds the belief against a spell of answers that are not slow.
func (l *Learner) reconsider(s spell) {
	b, since := &l.belief, &l.calm.open
	b.credit(s)
	if recent, ok := l.calm.observe(s); ok && l.previous.Added > 0 {
		b.review(recent, l.pace.quick)
	}
	// The last of a trial's pile made answers look longer than they are, and unlike earlier ones.
	if b.established() || since.seconds < judgedSeconds {
		return
	}
	if l.calm.excuses(b.onset, since.longest()) {
		l.thrift.repay(b.pods)
		b.revert()
		return
	}
	b.Capacity = max(b.Capacity, l.calm.managed(since.longest()))
}

func (l *Learner) conclude(v verdict) {
	t := &l.trial
	switch l.trying = v == undecided; {
	case v == undecided:
	case v == useless && t.suspect:
		l.futile = true
		if t.doubts > 0 { // The first trial may have been too small.
			l.pace.concede(t.settled)
		}
		l.thrift.fail(t.pods(), t.asks)
		if !l.belief.established() {
			l.belief.revert()
		}
	case v == helped && !t.expected && !l.calm.excuses(t.onset, t.settled.longest()):
		l.belief.learn(t)
		l.pace.raise(t.settled)
		l.thrift.spent, l.futile = 0, false
	case !l.belief.unproven():
		l.thrift.repay(t.pods())
	}
}

// recant gives up a new belief.
func (l *Learner) recant() {
	l.thrift.fail(l.belief.pods, true)
	l.belief.revert()
}
