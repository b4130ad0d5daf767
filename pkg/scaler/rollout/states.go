package rollout

import "time"

// state is where a Revision stands in a rollout. Several together, joined by |, are a set.
type state uint16

const (
	// warming is new, and gets its pods before it is ready.
	warming state = 1 << iota
	// standby is new, and is failing or has been overtaken.
	standby
	// ramping is ready, and more traffic is due to it.
	ramping
	// switching has its traffic by the Route's word, while the load is still elsewhere.
	switching
	// settling has the load, and its own demand does not show all of it yet.
	settling
	// recovering has the load, and a queue that the surge limit made. The limit holds while its demand shows that.
	recovering
	// passing is switching or settling, while its traffic is due to yet another.
	passing
	// leaving has traffic that is due to another.
	leaving
	// draining has none by the Route's word, which the ingress has yet to follow.
	draining
	// replaced gets no more requests.
	replaced

	// steady has no part in a rollout.
	steady state = 0

	receiving = warming | ramping | switching | settling | recovering
	yielding  = passing | leaving | draining
)

func (s state) is(set state) bool { return s&set != 0 }

// anywhere stands for every state, steady included.
const anywhere = ^state(0)

// These two tables are the whole life of a rollout. In each step, a Revision takes the
// first that applies of those that the Route drives, and then any that follow from evidence.
var (
	byRoute = []transition{
		{anywhere, (*Rollout).overtaken, standby},
		{anywhere, (*Rollout).deployed, warming},
		{anywhere, (*Rollout).due, ramping},
		{switching | settling | passing, (*Rollout).outgoing, passing},
		{anywhere, (*Rollout).outgoing, leaving},
		{anywhere, (*Rollout).gained, switching},
		{passing, (*Rollout).nextInLine, passing},
		{anywhere, (*Rollout).lost, draining},
		{warming | standby | ramping | leaving, (*Rollout).calledOff, steady},
		{passing, (*Rollout).calledOff, switching},
	}
	byEvidence = []transition{
		{switching, (*Rollout).loadCame, settling},
		{recovering, (*Rollout).queueGone, settling},
		{settling, (*Rollout).queuedBySurge, recovering},
		{settling, (*Rollout).windowPassed, steady},
		{passing, (*Rollout).loadSettled, leaving},
		{draining, (*Rollout).ingressFollowed, replaced},
		{replaced, (*Rollout).reachable, steady},
	}
)

type transition struct {
	from state
	when func(r *Rollout, now time.Duration, m *Member) bool
	to   state
}

func (t *transition) applies(r *Rollout, now time.Duration, m *Member) bool {
	return (t.from == anywhere || m.state.is(t.from)) && t.when(r, now, m)
}

func (r *Rollout) advance(now time.Duration, m *Member) {
	for i := range byRoute {
		if t := &byRoute[i]; t.applies(r, now, m) {
			r.enter(now, m, t.to)
			break
		}
	}
	for i := range byEvidence {
		if t := &byEvidence[i]; t.applies(r, now, m) {
			r.enter(now, m, t.to)
		}
	}
	if m.percent = r.route.Present[m.Name]; m.present > 0 || !m.state.is(passing|draining) {
		m.carried = m.present
	}
}

func (r *Rollout) enter(now time.Duration, m *Member, next state) {
	if next == m.state {
		return
	}
	switch m.state = next; next {
	case warming, standby:
		// Pods for a later rise are ordered at once, but waiting for those too could go on for as long as it does.
		m.since, m.awaited = now, r.need.at(&m.Own.Sizing)
	case draining:
		m.since, m.hung = now-m.UnroutedFor, m.Own.Stalled
	case replaced:
		// It counts from when its traffic left.
	default:
		m.since, m.hung = now, false
	}
}

// overtaken is a new Revision that Serving would route to if it became ready, and that is not expected to be the one.
func (r *Rollout) overtaken(_ time.Duration, m *Member) bool {
	return !m.Own.Initialized && m != r.successor && r.route.candidate(m.Name)
}

func (r *Rollout) deployed(now time.Duration, m *Member) bool {
	return !m.Own.Initialized && r.due(now, m)
}

func (*Rollout) due(_ time.Duration, m *Member) bool { return m.coming > m.present }

func (*Rollout) outgoing(_ time.Duration, m *Member) bool { return m.final < m.present }

func (r *Rollout) gained(_ time.Duration, m *Member) bool { return r.route.Present[m.Name] > m.percent }

// nextInLine has lost traffic that a late ingress has yet to send it.
func (r *Rollout) nextInLine(_ time.Duration, m *Member) bool {
	return m.present == 0 && r.in(draining)
}

func (*Rollout) lost(_ time.Duration, m *Member) bool { return m.present == 0 && m.carried > 0 }

// calledOff is what is left when the Route asks for no move, and has made none.
func (*Rollout) calledOff(time.Duration, *Member) bool { return true }

// loadCame waits for requests that a late ingress sends elsewhere, and for connections that have yet to move.
func (r *Rollout) loadCame(now time.Duration, m *Member) bool {
	return now-m.since >= m.longestWait() || !r.some(func(other *Member) bool {
		switch other.state {
		case draining:
			return true
		case replaced:
			return other.Own.Work > 0 && !other.hung
		default:
			return other != m && other.present > 0 && !r.route.Settled && other.Own.Idle < RouteLag
		}
	})
}

func (r *Rollout) queuedBySurge(_ time.Duration, m *Member) bool {
	return r.policy.Surge.Limited && m.Own.Backlog && r.some(func(other *Member) bool { return other.state == replaced && other.Terminating > 0 })
}

func (*Rollout) queueGone(now time.Duration, m *Member) bool {
	return !m.Own.Backlog || now-m.since >= m.longestWait()
}

func (*Rollout) windowPassed(now time.Duration, m *Member) bool {
	return now-m.since >= m.Own.Sizing.Window
}

func (r *Rollout) loadSettled(now time.Duration, m *Member) bool {
	return r.loadCame(now, m) && r.windowPassed(now, m)
}

// ingressFollowed does not go by the Route alone, as that is unready for other reasons too.
func (r *Rollout) ingressFollowed(now time.Duration, m *Member) bool {
	since := now - m.since
	quiet := since >= RouteLag && (m.Own.Idle >= RouteLag || m.Own.Replicas == 0)
	return r.route.Settled || quiet || since >= m.longestWait()
}

func (r *Rollout) reachable(_ time.Duration, m *Member) bool { return r.route.Reaches(m.Name) }
